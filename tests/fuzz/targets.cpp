#include "tests/fuzz/targets.hpp"

#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <stdexcept>

#include "predictor/domain/descriptor.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/engine/controller_log.hpp"

namespace ueguard::test {
namespace {

constexpr Time kFuzzNow = from_epoch(1'798'761'600);

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

ReadOptions fuzz_options() {
  static const Zone zone("Europe/Madrid");
  ReadOptions options;
  options.set_node("n1");
  options.set_year("2026");
  options.zone = zone;
  return options;
}

// A file is read or refused with an InputError, and nothing else.
void check_file(std::string_view target, std::string_view input) {
  const Descriptor file(::memfd_create("log", 0));
  require(::write(file.get(), input.data(), input.size()) >= 0, "the input is written");
  ReadOptions options = fuzz_options();
  if (target == "any") {
    options.year.reset();
  } else {
    options.set_format(target);
  }
  EventLines sink;
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  try {
    read_log(path, options, sink);
  } catch (const InputError& error) {
    require(starts_with(error.what(), path), "a refusal names the file");
  }
}

// A restart after every line changes nothing, and no line throws.
void check_following(std::string_view input) {
  const std::string text = std::string(input) + "\n";
  EventLines whole;
  LineReader reader("log", fuzz_options());
  reader.feed(text, kFuzzNow, whole);
  reader.flush(whole);
  EventLines restarted;
  std::string state;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    LineReader again("log", fuzz_options(), state);
    again.feed(line, kFuzzNow, restarted);
    state = again.save();
  }
  LineReader("log", fuzz_options(), state).flush(restarted);
  require(whole.text() == restarted.text(), "restarts change no record");
}

void check_saved_state(std::string_view input) {
  EventLines sink;
  LineReader reader("log", fuzz_options(), input);
  reader.feed("Mar  1 10:00:00 n1 last message repeated 2 times\n", kFuzzNow, sink);
  reader.save();
}

// Appends slurmctld's log in pieces of that size, and reads it after each.
LogReading follow_controller_log(std::string_view input, std::size_t piece) {
  const Descriptor file(::memfd_create("log", 0));
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  ControllerLog log;
  LogReading reading;
  log.read(path, reading);
  for (std::size_t at = 0; at < input.size(); at += piece) {
    const std::string_view text = input.substr(at, piece);
    require(::write(file.get(), text.data(), text.size()) >= 0, "the input is written");
    require(log.read(path, reading), "a short log is read at once");
  }
  return reading;
}

void check_controller_log(std::string_view input) {
  const LogReading whole = follow_controller_log(input, input.size());
  const LogReading pieces = follow_controller_log(input, 37);
  require(whole.failed_epilogs == pieces.failed_epilogs && whole.offset == pieces.offset,
          "half-written lines change nothing");
  require(whole.failed_epilogs.size() <= input.size(), "no range of nodes is expanded");
  require(!whole.tells_of("n1") || contains(input, "n"), "only a node that is named is told of");
}

void check_time(std::string_view input) {
  const auto stamp = parse_stamp(input);
  if (!stamp) return;
  const Time time = fuzz_options().zone.to_utc(*stamp);
  const auto again = parse_stamp(format_time(time));
  const int year = year_of(time.time_since_epoch());
  require(year < 1970 || year > 2199 || (again && Time(again->reading) == time),
          "a time reads back as written");
}

}  // namespace

void EventLines::add(const Record& record) {
  require(record.count >= 1 && !record.node.empty(), "a record has a count and a node");
  require(record.address != 0U, "address 0 is no address");
  std::string line = fmt::format("{},{},{},{},{}", format_time(record.time), record.node,
                                 name_of(record.kind), record.count, record.dimm);
  const Location& at = record.location;
  for (const Coordinate part : {at.rank, at.bank, at.row, at.column}) {
    line += part.known() ? fmt::format(",{}", part.value()) : ",";
  }
  lines.push_back(line + "\n");
  records.push_back(record);
  causes += record.cause.empty() ? "" : fmt::format("{};", record.cause);
  records.back().node = records.back().dimm = records.back().cause = {};
}

void EventLines::inventory(std::string_view, std::optional<Time>,
                           const std::vector<InventoryEntry>& entries) {
  slots = entries;
}

void EventLines::alive(std::string_view node, Time time, Sign sign) {
  signs += fmt::format("{} {} {}\n", node, format_time(time),
                       sign == Sign::heartbeat ? "heartbeat" : "kernel");
}

void EventLines::not_understood(std::size_t line, std::string_view cause) {
  require(cause == printable(cause), "a cause is safe on a terminal");
  complaints += fmt::format("{}: {}\n", line, cause);
}

std::string EventLines::text() const {
  std::vector<std::string> sorted = lines;
  std::sort(sorted.begin(), sorted.end());
  return fmt::format("{}", fmt::join(sorted, ""));
}

void check_input(std::string_view target, std::string_view input) {
  if (target == "follow") return check_following(input);
  if (target == "state") return check_saved_state(input);
  if (target == "slurmctld") return check_controller_log(input);
  if (target == "time") return check_time(input);
  check_file(target, input);
}

}  // namespace ueguard::test

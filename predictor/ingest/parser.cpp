#include "predictor/ingest/parser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predictor/ingest/scan.hpp"

namespace ueguard::ingest {

Reading::Reading(std::string file_name, ReadOptions read_options, RecordSink* record_sink)
    : name(std::move(file_name)), options(std::move(read_options)), sink(record_sink) {}

Record Reading::record(std::string_view node, Time time, Reporter reporter, Kind kind,
                       std::uint64_t count) const {
  Record made;
  made.time = time;
  made.node = node;
  made.kind = kind;
  // A record that the kernel makes up from a firmware report shows 0 for a real error.
  made.count = std::clamp<std::uint64_t>(count, 1, UINT32_MAX);
  made.reporter = reporter;
  made.channel = channel;
  return made;
}

void Reading::reject(std::string_view cause) {
  not_understood(cause);
  if (rejected_++ > 0) return;
  first_rejected_ = line;
  first_cause_ = cause;
}

void Reading::report_rejected() const {
  if (rejected_ == 0) return;
  throw InputError(name, first_rejected_,
                   fmt::format("{} ({} {} left out; the rest was read)", first_cause_, rejected_,
                               rejected_ == 1 ? "line" : "lines"));
}

void Reading::refuse(std::string_view cause) const { throw InputError(name, 0, cause); }

const std::string& Reading::node() const {
  if (options.node.empty()) refuse("this format names no host; give it with --node NAME");
  return options.node;
}

std::string_view with_plain_spaces(std::string_view text, std::string& room) {
  if (!contains(text, "\u00a0")) return text;
  while (!text.empty())
    room += take(text, "\u00a0") ? ' ' : std::exchange(text, text.substr(1)).front();
  return room;
}

void Parser::feed(std::string_view lines) {
  std::string plain;
  lines = with_plain_spaces(lines, plain);
  for (skip_idle_lines(lines); !lines.empty(); skip_idle_lines(lines)) {
    if (lines.front() == '\n') {
      const std::size_t blank = std::min(lines.find_first_not_of('\n'), lines.size());
      reading_.line += blank;
      lines.remove_prefix(blank);
      continue;
    }
    std::string_view line = ueguard::take_line(lines);
    ++reading_.line;
    // A crash leaves NULs before a line, and joining files leaves BOMs.
    while (!line.empty() && line.front() == '\0') line.remove_prefix(1);
    if (line.size() >= 3 && line[0] == '\xef' && line.substr(0, 3) == "\ufeff")
      line.remove_prefix(3);
    if (line.size() > kLongestLine) {
      reading_.reject(fmt::format("the line is longer than {} MiB", kLongestLine >> 20));
    } else if (!trim(line).empty()) {
      take_line(line);
    }
  }
}

}  // namespace ueguard::ingest

#include "predictor/engine/controller_log.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/text/host_list.hpp"

namespace ueguard {
namespace {

constexpr std::uint64_t kLogBytesAtOnce = 16 << 20;

// The nodes that a message names after `before` and up to `after`, at its end.
std::string_view nodes_between(std::string_view message, std::string_view before,
                               std::string_view after) {
  const std::size_t at = message.find(before);
  if (at == std::string_view::npos || !ends_with(message, after)) return {};
  message.remove_suffix(after.size());
  return message.substr(std::min(at + before.size(), message.size()));
}

// LogTimeFormat may leave the stamp out, or put a thread's name such as "worker[3]" into it.
std::string_view after_stamp(std::string_view line) {
  if (!starts_with(line, "[")) return line;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '[') ++depth;
    if (line[at] == ']' && --depth == 0) return trim(line.substr(at + 1));
  }
  return {};
}

void add_epilog_failure(std::string_view line, std::set<std::string>& nodes) {
  constexpr std::string_view kLevel = "error: ";
  line = after_stamp(trim(line));
  if (!starts_with(line, kLevel)) return;
  line.remove_prefix(kLevel.size());
  std::string_view list;
  if (starts_with(line, "job_epilog_complete: ")) {
    list = nodes_between(line, " epilog error on ", ", draining the node");
  } else if (starts_with(line, "Prolog/Epilog failure")) {
    list = nodes_between(line, " on nodes ", ", set to state DRAIN");
  }
  for (const std::string_view item : host_list_items(list)) {
    if (HostRange::parse(item)) nodes.emplace(item);
  }
}

}  // namespace

bool LogReading::tells_of(std::string_view node) const {
  return std::any_of(failed_epilogs.begin(), failed_epilogs.end(), [&](const std::string& item) {
    const auto range = HostRange::parse(item);
    return range && range->holds(node);
  });
}

bool is_kept_log(const std::string& path) {
  // /dev/stdout would be our own output, which may well be a file.
  if (path.empty() || starts_with(path, "/dev/std")) return false;
  struct stat status {};
  return ::stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode);
}

bool ControllerLog::read(const std::string& path, LogReading& reading) {
  if (!is_kept_log(path)) return true;
  if (file_) {
    // slurmctld writes to the old file until it has opened the new one.
    struct stat named {};
    const bool moved_on =
        ::stat(path.c_str(), &named) == 0 && named.st_ino != reading.inode && named.st_size > 0;
    if (!read_open_file(path, reading)) return false;
    if (!moved_on) return true;
  }
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // slurmctld has yet to make it after a rotation.
  if (!file && errno == ENOENT) return true;
  if (!file) throw system_failure("SlurmctldLogFile " + path);
  file_ = std::move(file);
  return read_open_file(path, reading);
}

bool ControllerLog::read_open_file(const std::string& path, LogReading& reading) {
  struct stat status {};
  if (::fstat(file_.get(), &status) != 0) throw system_failure("SlurmctldLogFile " + path);
  const std::uint64_t size = status.st_size;
  if (reading.inode != status.st_ino || reading.offset > size) {
    reading.offset = reading.inode == 0 ? size : 0;
    reading.inode = status.st_ino;
  }
  const bool to_end = size - reading.offset <= kLogBytesAtOnce;
  std::string text(to_end ? size - reading.offset : kLogBytesAtOnce, '\0');
  const ssize_t got = ::pread(file_.get(), text.data(), text.size(), reading.offset);
  if (got < 0) throw system_failure("SlurmctldLogFile " + path);
  text.resize(got);
  // The last line may be half written.
  const std::size_t last = text.rfind('\n');
  if (to_end || last != std::string::npos) text.resize(last + 1);
  for (const std::string_view line : split(text, '\n'))
    add_epilog_failure(line, reading.failed_epilogs);
  reading.offset += text.size();
  return to_end;
}

}  // namespace ueguard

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

// The stamp's format is the site's choice. Users' text comes only later in a message.
void add_epilog_failure(std::string_view line, std::set<std::string>& nodes) {
  constexpr std::string_view kAfterStamp = "] error: ";
  line.remove_prefix(std::min(line.find(']'), line.size()));
  if (!starts_with(line, kAfterStamp)) return;
  line.remove_prefix(kAfterStamp.size());
  std::string_view list;
  if (starts_with(line, "job_epilog_complete: ")) {
    list = nodes_between(line, " epilog error on ", ", draining the node");
  } else if (starts_with(line, "Prolog/Epilog failure")) {
    list = nodes_between(line, " on nodes ", ", set to state DRAIN");
  }
  for (const std::string_view item : host_list_items(list)) {
    constexpr double kMostNodes = 1e6;
    const auto range = HostRange::parse(item);
    if (!range || range->size() > kMostNodes) continue;
    for (std::string& name : range->names()) nodes.insert(std::move(name));
  }
}

}  // namespace

bool is_kept_log(const std::string& path) {
  struct stat status {};
  return !path.empty() && (::stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode));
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

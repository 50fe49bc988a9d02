// Follows slurmctld's log, which alone tells of an epilog that fails on a drained node.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "predictor/domain/descriptor.hpp"

namespace ueguard {

// How far the log has been read, and what it told that no review has taken in yet.
struct LogReading {
  // 0 until the log has been seen.
  std::uint64_t inode = 0;
  std::uint64_t offset = 0;
  // Nodes, or ranges of them such as "n[1-4]". Those stay short, since a user can write any.
  std::set<std::string> failed_epilogs;

  bool tells_of(std::string_view node) const;
};

// It keeps the file open, so that a rotation loses no line.
class ControllerLog {
 public:
  // Reads the next part, and returns whether that reached the end. A log that was never seen is
  // read from its end. Throws if the log cannot be read.
  bool read(const std::string& path, LogReading& reading);

 private:
  bool read_open_file(const std::string& path, LogReading& reading);

  Descriptor file_;
};

// Whether `path` can hold a log that is read back, unlike /dev/stdout or no path at all.
bool is_kept_log(const std::string& path);

}  // namespace ueguard

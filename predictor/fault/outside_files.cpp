#include "predictor/fault/outside_files.hpp"

#include <sys/stat.h>

#include <cstring>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {

ChangeTimes outside_files(const Run& run) {
  ChangeTimes times;
  for (const auto& [rank, reports] : run.reports) {
    for (const fault_report& report : reports) {
      if (report.news != FAULT_OUTPUT) continue;
      const std::string path(report.path, ::strnlen(report.path, sizeof report.path));
      if (starts_with(path, "/proc/") || starts_with(path, "/sys/")) continue;
      // Not the time of modification, which xz and `cp -p` set.
      struct stat file {};
      if (::stat(path.c_str(), &file) == 0)
        times[path] = {file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    }
  }
  return times;
}

void require_unchanged(const ChangeTimes& after_first, const ChangeTimes& after_second) {
  for (const auto& [path, time] : after_second) {
    const auto before = after_first.find(path);
    if (before != after_first.end() && before->second == time) continue;
    throw Error("the program writes " + path +
                ", which trials would leave with faulty contents; have it write in the working "
                "folder, by a relative path and not through a link");
  }
}

}  // namespace ueguard

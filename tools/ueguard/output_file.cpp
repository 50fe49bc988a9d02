#include "tools/ueguard/output_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <fstream>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/sys/small_file.hpp"

namespace ueguard {
namespace {

using FileStatus = struct stat;

bool would_overwrite(const std::string& output, const std::string& other) {
  FileStatus written{};
  FileStatus kept{};
  if (::stat(output.c_str(), &written) != 0) return !output.empty() && output == other;
  return S_ISREG(written.st_mode) && ::stat(other.c_str(), &kept) == 0 &&
         written.st_dev == kept.st_dev && written.st_ino == kept.st_ino;
}

}  // namespace

void refuse_to_overwrite(std::string_view option, const std::string& output,
                         const std::vector<std::string>& others) {
  for (const std::string& other : others) {
    if (!would_overwrite(output, other)) continue;
    throw UsageError(fmt::format("{} would overwrite {}; name another file", option, quote(other)));
  }
}

void write_output(const std::string& path, std::string_view content) {
  FileStatus status{};
  if (::lstat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode)) {
    return replace_file(path, content);
  }
  write_in_place(path, content);
}

void write_in_place(const std::string& path, std::string_view content) {
  if (!(std::ofstream(path, std::ios::binary) << content << std::flush)) throw system_failure(path);
}

}  // namespace ueguard

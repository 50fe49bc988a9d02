#include "predictor/engine/switches.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "predictor/domain/error.hpp"
#include "predictor/engine/small_file.hpp"

namespace ueguard {
namespace {

// A switch is an empty file, which a full disk still has room for; its time is the file's.
std::optional<Time> thrown_at(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0) return from_epoch(status.st_mtime);
  if (errno != ENOENT) throw system_failure(path);
  return std::nullopt;
}

void reset_switch(const std::string& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw system_failure(path);
}

}  // namespace

Switches read_switches(const std::string& database) {
  return {thrown_at(database + ".paused"), thrown_at(database + ".breaker"),
          thrown_at(database + ".resumed")};
}

void pause_engine(const std::string& database) { replace_file(database + ".paused", ""); }

void trip_breaker(const std::string& database) { replace_file(database + ".breaker", ""); }

void resume_engine(const std::string& database) {
  if (read_switches(database).breaker) replace_file(database + ".resumed", "");
  reset_switch(database + ".breaker");
  reset_switch(database + ".paused");
}

}  // namespace ueguard

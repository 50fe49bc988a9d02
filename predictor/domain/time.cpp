#include "predictor/domain/time.hpp"

#include <fmt/chrono.h>

namespace ueguard {

Time current_time() { return std::chrono::floor<Seconds>(std::chrono::system_clock::now()); }

std::string format_time(Time time) {
  const std::tm t = fmt::gmtime(to_epoch(time));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", t.tm_year + 1900, t.tm_mon + 1,
                     t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec);
}

std::string format_local_time(Time time) {
  return fmt::format("{:%FT%T}", fmt::localtime(to_epoch(time)));
}

}  // namespace ueguard

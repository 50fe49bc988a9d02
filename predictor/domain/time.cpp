#include "predictor/domain/time.hpp"

#include <fmt/core.h>

#include <ctime>

#include "predictor/domain/error.hpp"

namespace ueguard {
namespace {

std::string format_in_zone(Time time, std::tm* (*to_fields)(const std::time_t*, std::tm*),
                           std::string_view zone) {
  const std::time_t seconds = to_epoch(time);
  std::tm t{};
  if (to_fields(&seconds, &t) == nullptr) throw Error("a time is out of range");
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}", t.tm_year + 1900, t.tm_mon + 1,
                     t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec, zone);
}

}  // namespace

Time current_time() { return std::chrono::floor<Seconds>(std::chrono::system_clock::now()); }

std::string format_time(Time time) { return format_in_zone(time, ::gmtime_r, "Z"); }

std::string format_local_time(Time time) { return format_in_zone(time, ::localtime_r, ""); }

}  // namespace ueguard

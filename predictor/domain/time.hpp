// Moments and durations, and how people write them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ueguard {

using namespace std::chrono_literals;

using Seconds = std::chrono::seconds;
using Days = std::chrono::duration<std::int64_t, std::ratio<86400>>;
using Duration = std::chrono::duration<double>;
// UTC in whole seconds, which is what logs and Slurm give.
using Time = std::chrono::time_point<std::chrono::system_clock, Seconds>;

constexpr Time from_epoch(std::int64_t seconds) { return Time(Seconds(seconds)); }
constexpr std::int64_t to_epoch(Time time) { return time.time_since_epoch().count(); }
constexpr double to_hours(Duration duration) { return duration.count() / 3600; }
constexpr Seconds whole_seconds(Duration duration) { return std::chrono::ceil<Seconds>(duration); }

Time current_time();

// "2027-03-01T10:00:02Z".
std::string format_time(Time time);

// "2027-03-01T10:00:02" in the local zone, as scontrol prints times.
std::string format_local_time(Time time);

// A number with the unit ms, s, min, h, d or w ("90s", "1.5 h", "1h30min"), or one of Slurm's
// forms: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S. At most 100 years.
std::optional<Duration> parse_duration(std::string_view text);

// parse_duration(), or a UsageError that lists the forms.
Duration require_duration(std::string_view text);

// Exact to the millisecond, in the largest unit that divides it: "2min", "90s".
std::string format_duration(Duration duration);

// Rounded, for people: "3.2h".
std::string format_roughly(Duration duration);

}  // namespace ueguard

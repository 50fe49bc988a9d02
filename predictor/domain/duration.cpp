// Durations as text. The SPANK plugin links these, and not the dates, which bring locales along.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/domain/time.hpp"

namespace ueguard {
namespace {

struct Unit {
  std::string_view name;
  std::string_view other_names;
  std::int64_t milliseconds;
};

constexpr Unit kWeek{"w", " week weeks ", 604'800'000};
constexpr std::array<Unit, 5> kUnits{{{"d", " day days ", 86'400'000},
                                      {"h", " hr hrs hour hours ", 3'600'000},
                                      {"min", " m mins minute minutes ", 60'000},
                                      {"s", " sec secs second seconds ", 1000},
                                      {"ms", " msec ", 1}}};

std::optional<double> seconds_in(std::string_view name) {
  const std::string spaced = " " + std::string(name) + " ";
  const auto matches = [&](const Unit& unit) {
    return name == unit.name || contains(unit.other_names, spaced);
  };
  if (matches(kWeek)) return kWeek.milliseconds / 1000.0;
  const auto* unit = std::find_if(kUnits.begin(), kUnits.end(), matches);
  if (unit == kUnits.end()) return std::nullopt;
  return unit->milliseconds / 1000.0;
}

std::optional<double> seconds_with_units(std::string_view text) {
  constexpr std::string_view kNumeric = "0123456789.";
  double total = 0;
  while (!text.empty()) {
    const std::size_t unit_at = text.find_first_not_of(kNumeric);
    if (unit_at == std::string_view::npos) return std::nullopt;
    const std::size_t next = std::min(text.find_first_of(kNumeric, unit_at), text.size());
    const auto number = parse_number(text.substr(0, unit_at));
    const auto unit = seconds_in(trim(text.substr(unit_at, next - unit_at)));
    if (!number || !unit) return std::nullopt;
    total += *number * *unit;
    text.remove_prefix(next);
  }
  return total;
}

std::optional<double> seconds_in_slurm_form(std::string_view text) {
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const auto days = has_days ? parse_integer<std::uint32_t>(text.substr(0, dash)) : 0U;
  const auto fields = split(has_days ? text.substr(dash + 1) : text, ':');
  if (!days || fields.empty() || fields.size() > 3) return std::nullopt;
  double total = *days * 86400.0;
  double unit = has_days || fields.size() == 3 ? 3600 : 60;
  for (const std::string_view field : fields) {
    const auto number = parse_integer<std::uint32_t>(field);
    if (!number) return std::nullopt;
    total += *number * unit;
    unit /= 60;
  }
  return total;
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  const std::string lower = lowercase(trim(text));
  if (lower.empty()) return std::nullopt;
  const bool has_unit = lower.back() >= 'a' && lower.back() <= 'z';
  const auto seconds = has_unit ? seconds_with_units(lower) : seconds_in_slurm_form(lower);
  if (!seconds || Duration(*seconds) > Days(36525)) return std::nullopt;
  return Duration(*seconds);
}

Duration require_duration(std::string_view text) {
  if (const auto duration = parse_duration(text)) return *duration;
  throw UsageError(quote(text) + " is not a duration; write 90s, 2min, 1.5h, 7d or 00:02:00");
}

std::string format_duration(Duration duration) {
  const std::int64_t milliseconds = std::llround(duration.count() * 1000);
  if (milliseconds == 0) return "0s";
  const auto* unit = std::find_if(kUnits.begin(), kUnits.end(), [&](const Unit& candidate) {
    return milliseconds % candidate.milliseconds == 0;
  });
  return std::to_string(milliseconds / unit->milliseconds).append(unit->name);
}

std::string format_roughly(Duration duration) {
  const double milliseconds = duration.count() * 1000;
  for (const Unit& unit : kUnits) {
    if (std::abs(milliseconds) < 0.995 * unit.milliseconds) continue;
    return fmt::format("{}{}", format_number(milliseconds / unit.milliseconds), unit.name);
  }
  return "0s";
}

}  // namespace ueguard

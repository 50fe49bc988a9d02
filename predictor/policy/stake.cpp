#include "predictor/policy/stake.hpp"

namespace ueguard {
namespace {

std::int64_t day_number(Time time) {
  return std::chrono::floor<Days>(time.time_since_epoch()).count();
}

}  // namespace

Stake::Day& Stake::day_of(Time when) {
  const std::int64_t number = day_number(when);
  Day& day = days_[static_cast<std::size_t>(number) % days_.size()];
  if (day.number != number) day = {number};
  return day;
}

void Stake::add_capacity(Time when, NodeHours capacity) { day_of(when).capacity += capacity.value; }

void Stake::add_use(Time when, NodeHours used, NodeHours exposure) {
  day_of(when).exposure_sum += used.value * exposure.value;
}

NodeHours Stake::mean(Time now) const {
  Day total;
  for (const Day& day : days_) {
    if (day_number(now) - day.number >= static_cast<std::int64_t>(days_.size())) continue;
    total.capacity += day.capacity;
    total.exposure_sum += day.exposure_sum;
  }
  return {total.capacity > 0 ? total.exposure_sum / total.capacity : 0};
}

}  // namespace ueguard

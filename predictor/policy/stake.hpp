// What a UE on a partition's node costs on average: the stake of a drain.
#pragma once

#include <array>
#include <cstdint>

#include "predictor/domain/units.hpp"

namespace ueguard {

// The mean exposure over a partition's node-hours of the last four weeks. Idle node-hours, and
// those of jobs that steering would have moved, count as zero. It may be stored as its bytes.
class Stake {
 public:
  // The partition had these node-hours, busy or idle.
  void add_capacity(Time when, NodeHours capacity);
  // A job that steering would not have moved used these, with this mean exposure.
  void add_use(Time when, NodeHours used, NodeHours exposure);

  NodeHours mean(Time now) const;

 private:
  struct Day {
    std::int64_t number = 0;
    double capacity = 0;
    double exposure_sum = 0;
  };

  Day& day_of(Time when);

  std::array<Day, 28> days_;
};

}  // namespace ueguard

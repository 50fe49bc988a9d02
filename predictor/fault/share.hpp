// A count out of a total, with its uncertainty.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace ueguard {

struct Share {
  // For Wilson's 95% interval.
  static constexpr double kZ = 1.96;

  std::size_t count = 0;
  std::size_t total = 0;

  void add(bool counts) {
    count += counts ? 1 : 0;
    ++total;
  }

  double value() const {
    return total == 0 ? 0 : static_cast<double>(count) / static_cast<double>(total);
  }
  double low() const { return std::max(0.0, bound(-kZ)); }
  double high() const { return std::min(1.0, bound(kZ)); }

  // The smallest total whose interval can start at `share`, which is below 1.
  static std::size_t total_to_show(double share) {
    return static_cast<std::size_t>(std::ceil(kZ * kZ * share / (1 - share)));
  }

 private:
  double bound(double z) const {
    const auto hits = static_cast<double>(count), all = static_cast<double>(total);
    return (hits + z * z / 2 + z * std::sqrt(hits * (1 - value()) + z * z / 4)) / (all + z * z);
  }
};

}  // namespace ueguard

// Rows with no unknown value, laid out for measuring the distance from one point to them all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "predictor/learn/dataset.hpp"

namespace ueguard {

class Points {
 public:
  // The first `count` rows.
  Points(const Dataset& data, std::size_t count);

  std::vector<float> squared_distances(const float* from) const;
  // Up to `count` of them, nearest first, and the earlier of equals.
  std::vector<std::uint32_t> nearest(const float* from, std::size_t count) const;

 private:
  std::size_t width_;
  std::size_t count_;
  // In groups of points, each with one feature after another.
  std::vector<float> values_;
};

}  // namespace ueguard

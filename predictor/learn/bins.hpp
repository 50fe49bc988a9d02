// A dataset with each value replaced by one of 256 bins, which is all that the tree grower sees.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "predictor/learn/dataset.hpp"

namespace ueguard {

// For each of `count` values that lie `stride` apart, the number of the ascending `cuts` that it
// is not below. That is all of them for an unknown value. There must be a cut.
void rank_values(const std::vector<float>& cuts, const float* values, std::size_t stride,
                 std::size_t count, std::uint32_t* ranks);

class Bins {
 public:
  static constexpr std::size_t kMost = 256;

  Bins(const Dataset& data, std::size_t threads);

  std::size_t width() const { return cuts_.size(); }
  const std::uint8_t* row(std::size_t index) const { return bins_.data() + index * width(); }
  // Cut i parts bin i from bin i + 1. The last is infinite, so the last bin is for the unknown.
  const std::vector<float>& cuts(std::size_t feature) const { return cuts_[feature]; }

 private:
  std::vector<std::vector<float>> cuts_;
  std::vector<std::uint8_t> bins_;
};

}  // namespace ueguard

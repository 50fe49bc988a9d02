#include "predictor/learn/bins.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "predictor/learn/parallel.hpp"

namespace ueguard {
namespace {

// The cuts of a feature are chosen from about so many of its values.
constexpr std::size_t kValuesSampled = 2048;
// So many rows stay in the cache while each of their features is binned.
constexpr std::size_t kRowsBinnedTogether = 256;

// Binary searches in step and with no branch, so that the processor overlaps them.
template <std::size_t kCount>
void rank_together(const std::vector<float>& cuts, const float* values, std::size_t stride,
                   std::uint32_t* ranks) {
  float value[kCount];
  std::size_t low[kCount] = {};
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kCount; ++i) value[i] = values[i * stride];
  for (std::size_t left = cuts.size(); left > 1; left -= left / 2) {
    const std::size_t half = left / 2;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kCount; ++i) {
      low[i] = value[i] < cuts[low[i] + half] ? low[i] : low[i] + half;
    }
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kCount; ++i) ranks[i] = low[i] + (value[i] < cuts[low[i]] ? 0 : 1);
}

// Zeros are set aside before sampling, so that a feature that is seldom set keeps its values.
std::vector<float> distinct_values(const Dataset& data, std::size_t feature) {
  std::vector<float> values(data.size() + 1);
  std::size_t count = 0;
  for (std::size_t i = 0; i < data.size(); ++i) {
    const float value = values[count] = data.row(i)[feature];
    count += static_cast<int>(value != 0) & static_cast<int>(std::isfinite(value));
  }
  const std::size_t kept = std::min(count, kValuesSampled);
  for (std::size_t i = 0; i < kept; ++i) values[i] = values[i * count / kept];
  values.resize(kept);
  values.push_back(0);
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::vector<float> choose_cuts(const std::vector<float>& values) {
  // Room is kept for a cut on each side of zero, and for the infinite one.
  constexpr std::size_t kShares = Bins::kMost - 3;
  const auto share = [&](std::size_t i) { return i * kShares / values.size(); };
  std::vector<float> cuts;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const float below = values[i - 1], above = values[i];
    if (share(i - 1) == share(i) && below != 0 && above != 0) continue;
    const float middle = below / 2 + above / 2;
    cuts.push_back(middle > below ? middle : above);
  }
  cuts.push_back(std::numeric_limits<float>::infinity());
  return cuts;
}

}  // namespace

void rank_values(const std::vector<float>& cuts, const float* values, std::size_t stride,
                 std::size_t count, std::uint32_t* ranks) {
  std::size_t i = 0;
  for (; i + 8 <= count; i += 8) rank_together<8>(cuts, values + i * stride, stride, ranks + i);
  for (; i < count; ++i) rank_together<1>(cuts, values + i * stride, stride, ranks + i);
}

Bins::Bins(const Dataset& data, std::size_t threads)
    : cuts_(data.width()),
      rows_(data.size()),
      by_row_(rows_ * data.width()),
      by_column_(by_row_.size()) {
  const std::size_t width = data.width();
  parallel_for(width, threads, [&](std::size_t feature) {
    cuts_[feature] = choose_cuts(distinct_values(data, feature));
  });
  const std::size_t groups = (data.size() + kRowsBinnedTogether - 1) / kRowsBinnedTogether;
  parallel_for(groups, threads, [&](std::size_t group) {
    const std::size_t first = group * kRowsBinnedTogether;
    const std::size_t count = std::min(kRowsBinnedTogether, data.size() - first);
    std::array<std::uint32_t, kRowsBinnedTogether> ranks;
    for (std::size_t feature = 0; feature < width; ++feature) {
      rank_values(cuts_[feature], data.row(first) + feature, width, count, ranks.data());
      std::uint8_t* across = &by_row_[first * width + feature];
      std::uint8_t* down = &by_column_[feature * rows_ + first];
      for (std::size_t i = 0; i < count; ++i) across[i * width] = down[i] = ranks[i];
    }
  });
}

}  // namespace ueguard

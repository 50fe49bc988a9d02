#include "predictor/learn/bins.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "predictor/learn/parallel.hpp"
#include "predictor/learn/row_sets.hpp"

namespace ueguard {
namespace {

// The cuts of a feature are chosen from about so many of its values.
constexpr std::size_t kValuesSampled = 2048;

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

Bins::Bins(const Dataset& data, std::size_t threads)
    : cuts_(data.width()),
      rows_(data.size()),
      by_row_(rows_ * data.width()),
      by_column_(by_row_.size()) {
  const std::size_t width = data.width();
  parallel_for(width, threads, [&](std::size_t feature) {
    cuts_[feature] = choose_cuts(distinct_values(data, feature));
  });
  const std::size_t groups = (data.size() + RowSet::kRows - 1) / RowSet::kRows;
  parallel_for(groups, threads, [&](std::size_t group) {
    const std::size_t first = group * RowSet::kRows;
    const std::size_t count = std::min(RowSet::kRows, data.size() - first);
    rank_rows(cuts_, data.row(first), count, [&](std::size_t feature, const Ranks& ranks) {
      std::uint8_t* across = &by_row_[first * width + feature];
      std::uint8_t* down = &by_column_[feature * rows_ + first];
      for (std::size_t i = 0; i < count; ++i) across[i * width] = down[i] = ranks[i];
    });
  });
}

}  // namespace ueguard

// The feature row: what the forest is told of one DIMM at one moment. Unknown is NaN.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/domain/time.hpp"

namespace ueguard {

// Features see time by the minute: an event counts from the end of the minute that holds it.
using Minute = std::chrono::time_point<std::chrono::system_clock, std::chrono::minutes>;
constexpr Minute minute_of(Time time) { return std::chrono::ceil<std::chrono::minutes>(time); }

inline constexpr std::array<std::chrono::minutes, 3> kLags = {1min, 1h, 24h};

// Where each feature lies in the row. Stored models depend on this order.
namespace feature {

// Of one DIMM. Ranks, banks, rows and columns each have three: how many have CEs, and the mean and
// standard deviation of the CEs in those.
enum : std::size_t { kCes, kUes, kWarnings, kPlaces };
enum : std::size_t { kRows = kPlaces + 6, kColumns = kRows + 3, kTallyWidth = kColumns + 3 };
// Of a socket or node: the DIMMs with CEs, UEs and warnings, then the sum of each.
enum : std::size_t { kDimmsWith = 0, kSums = 3, kTotalsWidth = 6 };

enum : std::size_t {
  kDimm = 0,
  kSocket = kDimm + kTallyWidth,
  kNode = kSocket + kTotalsWidth,
  kCountsWidth = kNode + kTotalsWidth,
  // All of the above again for each lag, divided by their values so much earlier.
  kVariation = kCountsWidth,
  kBoots = kVariation + kLags.size() * kCountsWidth,
  kInstalled = kBoots + kLags.size(),
  kMoves,
  kMakers,
  kSize = kMakers + 4,
  kChipSize,
  kDataWidth,
  // For each lag, the rows and columns that had their first CE within it.
  kNewLines,
  kCount = kNewLines + kLags.size(),
};

}  // namespace feature

using FeatureRow = std::array<float, feature::kCount>;

struct FeatureName {
  std::string name;
  std::string_view group;
};

// In the order of the row.
const std::vector<FeatureName>& feature_names();

// Makes the DIMM's traits unknown, and for some values of `platform` its socket or its errors'
// places too. A model that learns from such rows also works on platforms whose logs say less.
void blank_for_other_sites(FeatureRow& row, std::size_t platform);

}  // namespace ueguard

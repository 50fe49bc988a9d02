// Seeded rows for the learners' tests.
#pragma once

#include <cmath>
#include <vector>

#include "predictor/learn/dataset.hpp"
#include "predictor/learn/random.hpp"

namespace ueguard::test {

constexpr std::size_t kRowWidth = 12;

// Measures, counts, and counts that may be unknown, in turn. The label is noisy, and depends on
// the first three alone. A lower `bias` makes positives rarer.
inline Dataset noisy_rows(std::size_t count, std::uint64_t seed, double bias = -1) {
  Random random(seed);
  Dataset data(kRowWidth);
  std::vector<float> row(kRowWidth);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < kRowWidth; ++j) {
      row[j] = static_cast<float>(j % 3 == 0 ? random.normal() : std::floor(random.exponential(2)));
      if (j % 3 == 2 && random.chance(0.3)) row[j] = kUnknownValue;
    }
    const double odds = bias + 2 * row[0] + (row[1] > 2 ? 2 : 0) + (std::isnan(row[2]) ? 1.5 : 0);
    data.add(row.data(), random.chance(1 / (1 + std::exp(-odds))));
  }
  return data;
}

}  // namespace ueguard::test

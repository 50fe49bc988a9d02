#include "predictor/learn/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "predictor/learn/bootstrap.hpp"
#include "predictor/learn/parallel.hpp"
#include "predictor/learn/points.hpp"
#include "predictor/learn/standardizer.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kSmoteNeighbours = 5;
// Neighbours are sought among so many rows at most, or the search would be quadratic.
constexpr std::size_t kMostCandidates = 2000;

// The class that has less than its share of the rows, and how far each class is from its share if
// the other stays as it is.
struct Imbalance {
  Imbalance(const Dataset& data, double positive_share)
      : scarce_label(static_cast<double>(data.positives()) <=
                     positive_share * static_cast<double>(data.size())) {
    Classes classes = classes_of(data);
    scarce = std::move(classes[scarce_label]);
    plenty = std::move(classes[!scarce_label]);
    if (scarce.empty()) return;
    const double share = scarce_label ? positive_share : 1 - positive_share;
    const auto rows_for = [](std::size_t others, double odds) {
      return static_cast<std::size_t>(
          std::max(1.0, std::round(static_cast<double>(others) * odds)));
    };
    shortfall = rows_for(plenty.size(), share / (1 - share)) - scarce.size();
    excess = plenty.size() - rows_for(scarce.size(), (1 - share) / share);
  }

  bool scarce_label;
  std::vector<std::uint32_t> scarce, plenty;
  std::size_t shortfall = 0, excess = 0;
};

// For each row, its nearest among the first rows; itself if it is alone.
std::vector<std::vector<std::uint32_t>> nearest_rows(const Dataset& data, std::size_t threads) {
  const Dataset inputs = Standardizer(data).apply(data);
  const Points candidates(inputs, std::min(data.size(), kMostCandidates));
  std::vector<std::vector<std::uint32_t>> nearest(data.size());
  parallel_for(data.size(), threads, [&](std::size_t row) {
    std::vector<std::uint32_t>& rows = nearest[row] =
        candidates.nearest(inputs.row(row), kSmoteNeighbours + 1);
    const auto itself = std::find(rows.begin(), rows.end() - 1, row);
    if (rows.size() > 1) rows.erase(itself);
  });
  return nearest;
}

}  // namespace

Dataset repeat_rows(const Dataset& data, const std::vector<std::uint32_t>& draws) {
  Dataset result(data.width());
  result.reserve(std::accumulate(draws.begin(), draws.end(), std::size_t{0}));
  for (std::size_t row = 0; row < data.size(); ++row) {
    for (std::uint32_t i = 0; i < draws[row]; ++i) {
      result.add(data.row(row), data.label(row), data.weight(row));
    }
  }
  return result;
}

Dataset under_sample(const Dataset& data, double positive_share, Random& random) {
  Imbalance imbalance(data, positive_share);
  random.shuffle(imbalance.plenty);
  std::vector<std::uint32_t> draws(data.size(), 1);
  for (std::size_t i = 0; i < imbalance.excess; ++i) draws[imbalance.plenty[i]] = 0;
  return repeat_rows(data, draws);
}

Dataset over_sample(const Dataset& data, double positive_share, Random& random) {
  const Imbalance imbalance(data, positive_share);
  std::vector<std::uint32_t> draws(data.size(), 1);
  for (std::size_t i = 0; i < imbalance.shortfall; ++i) {
    ++draws[imbalance.scarce[random.below(imbalance.scarce.size())]];
  }
  return repeat_rows(data, draws);
}

Dataset smote(const Dataset& data, Random& random, std::size_t threads) {
  Imbalance imbalance(data, 0.5);
  if (imbalance.shortfall == 0) return data;
  random.shuffle(imbalance.scarce);
  Dataset rare(data.width());
  for (const std::uint32_t row : imbalance.scarce)
    rare.add(data.row(row), data.label(row), data.weight(row));
  const std::vector<std::vector<std::uint32_t>> nearest = nearest_rows(rare, threads);

  Dataset result = data;
  result.reserve(data.size() + imbalance.shortfall);
  std::vector<float> between(data.width());
  for (std::size_t i = 0; i < imbalance.shortfall; ++i) {
    const std::size_t row = random.below(rare.size());
    const float* from = rare.row(row);
    const float* to = rare.row(nearest[row][random.below(nearest[row].size())]);
    const auto way = static_cast<float>(random.uniform());
    for (std::size_t j = 0; j < between.size(); ++j) {
      // Nothing lies between the known and the unknown, so there the nearer end's value is taken.
      const float value = from[j] + way * (to[j] - from[j]);
      between[j] = std::isfinite(value) ? value : way < 0.5F ? from[j] : to[j];
    }
    result.add(between.data(), imbalance.scarce_label, rare.weight(row));
  }
  return result;
}

Dataset level_weights(const Dataset& data) {
  if (data.positives() == 0 || data.negatives() == 0) return data;
  const std::array<double, 2> weights = class_weights(data);
  const double half = (weights[0] + weights[1]) / 2;
  Dataset result(data.width());
  result.reserve(data.size());
  for (std::size_t row = 0; row < data.size(); ++row) {
    const bool label = data.label(row);
    result.add(data.row(row), label, static_cast<float>(data.weight(row) * half / weights[label]));
  }
  return result;
}

}  // namespace ueguard

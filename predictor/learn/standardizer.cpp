#include "predictor/learn/standardizer.hpp"

#include <cmath>

namespace ueguard {
namespace {

// Not finite if the feature is unknown and this input is its value.
double raw_input(float value, bool says_unknown) {
  if (says_unknown) return std::isfinite(value) ? 0 : 1;
  return std::copysign(std::log1p(std::fabs(value)), value);
}

// Welford's running mean and sum of squared deviations, which is exactly 0 for a constant.
struct RunningSpread {
  double count = 0, mean = 0, squares = 0;

  void add(double value) {
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
};

}  // namespace

Standardizer::Standardizer(const Dataset& data) {
  std::vector<RunningSpread> spreads(2 * data.width());
  for (std::size_t row = 0; row < data.size(); ++row) {
    for (std::size_t i = 0; i < spreads.size(); ++i) {
      const double value = raw_input(data.row(row)[i / 2], i % 2 == 1);
      if (std::isfinite(value)) spreads[i].add(value);
    }
  }
  for (std::size_t i = 0; i < spreads.size(); ++i) {
    const RunningSpread& spread = spreads[i];
    if (spread.squares == 0) continue;
    inputs_.push_back({i / 2, i % 2 == 1, spread.mean, std::sqrt(spread.squares / spread.count)});
  }
}

std::vector<float> Standardizer::apply(const float* row) const {
  std::vector<float> values;
  values.reserve(inputs_.size());
  for (const Input& input : inputs_) {
    const double value = raw_input(row[input.feature], input.says_unknown);
    values.push_back(std::isfinite(value) ? (value - input.mean) / input.deviation : 0);
  }
  return values;
}

Dataset Standardizer::apply(const Dataset& data) const {
  Dataset result(inputs_.size());
  result.reserve(data.size());
  for (std::size_t row = 0; row < data.size(); ++row) {
    result.add(apply(data.row(row)).data(), data.label(row), data.weight(row));
  }
  return result;
}

}  // namespace ueguard

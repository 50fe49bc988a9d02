// Gaussian naive Bayes.
#include <cmath>

#include "predictor/learn/bootstrap.hpp"
#include "predictor/learn/log_odds.hpp"

namespace ueguard {
namespace {

// Added to each variance, so that an input that is constant in one class does not decide alone.
constexpr double kVarianceFloor = 0.01;

struct Gaussian {
  double mean = 0;
  double variance = kVarianceFloor;
};

}  // namespace

LogOdds fit_naive_bayes(const Dataset& data) {
  const std::array<double, 2> weights = class_weights(data);
  std::vector<std::array<Gaussian, 2>> inputs(data.width());
  const auto each_value = [&](const auto& take) {
    for (std::size_t row = 0; row < data.size(); ++row) {
      const bool label = data.label(row);
      const double share = data.weight(row) / weights[label];
      for (std::size_t i = 0; i < inputs.size(); ++i)
        take(inputs[i][label], data.row(row)[i], share);
    }
  };
  each_value([](Gaussian& fit, double value, double share) { fit.mean += share * value; });
  each_value([](Gaussian& fit, double value, double share) {
    fit.variance += share * std::pow(value - fit.mean, 2);
  });

  double base = std::log(weights[1] / weights[0]);
  for (const auto& [no, yes] : inputs) base += std::log(no.variance / yes.variance) / 2;
  return [base, inputs = std::move(inputs)](const float* row) {
    double sum = base;
    for (const auto& [no, yes] : inputs) {
      const double value = *row++;
      sum += (std::pow(value - no.mean, 2) / no.variance -
              std::pow(value - yes.mean, 2) / yes.variance) /
             2;
    }
    return sum;
  };
}

}  // namespace ueguard

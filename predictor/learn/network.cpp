// A neural network with one hidden layer, and logistic regression, which is one with none.
// Dlib's perceptron seeds itself from the clock, and its optimisers need BLAS.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "predictor/learn/bootstrap.hpp"
#include "predictor/learn/log_odds.hpp"
#include "predictor/learn/scorer.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kHiddenUnits = 16;
constexpr std::size_t kDescentSteps = 1500;
constexpr std::size_t kRowsAStep = 32;

// The output is a bias, plus a weighted sum of the inputs and of the rectified hidden units. The
// parameters are each unit's bias and weights, then the output's, then its weights for the units.
struct Network {
  std::size_t width;
  std::size_t units;
  std::vector<double> parameters = std::vector<double>((units + 1) * (width + 1) + units);

  std::size_t sum_start(std::size_t unit) const { return unit * (width + 1); }
  std::size_t outlet(std::size_t unit) const { return sum_start(units + 1) + unit; }

  double sum(std::size_t unit, const float* row) const {
    const double* bias = &parameters[sum_start(unit)];
    return std::transform_reduce(row, row + width, bias + 1, *bias);
  }

  double output(const float* row, std::array<double, kHiddenUnits>& hidden) const {
    double total = sum(units, row);
    for (std::size_t unit = 0; unit < units; ++unit) {
      hidden[unit] = std::max(0.0, sum(unit, row));
      total += parameters[outlet(unit)] * hidden[unit];
    }
    return total;
  }

  void add_gradient(const float* row, bool label, double weight,
                    std::vector<double>& gradient) const {
    std::array<double, kHiddenUnits> hidden;
    const double error = weight * (chance_from_log_odds(output(row, hidden)) - (label ? 1 : 0));
    const auto blame = [&](std::size_t unit, double amount) {
      double* bias = &gradient[sum_start(unit)];
      *bias += amount;
      for (std::size_t i = 0; i < width; ++i) bias[i + 1] += amount * row[i];
    };
    blame(units, error);
    for (std::size_t unit = 0; unit < units; ++unit) {
      gradient[outlet(unit)] += error * hidden[unit];
      if (hidden[unit] > 0) blame(unit, error * parameters[outlet(unit)]);
    }
  }
};

// Kingma and Ba's optimiser, with a rate that falls to nothing over the steps.
class Adam {
 public:
  explicit Adam(std::size_t size) : means_(size), squares_(size) {}

  void step(std::vector<double>& parameters, const std::vector<double>& gradient) {
    const double left = 1 - steps_++ / kDescentSteps;
    const double rate =
        0.02 * left * std::sqrt(1 - std::pow(0.999, steps_)) / (1 - std::pow(0.9, steps_));
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      means_[i] += 0.1 * (gradient[i] - means_[i]);
      squares_[i] += 0.001 * (gradient[i] * gradient[i] - squares_[i]);
      parameters[i] -= rate * means_[i] / (std::sqrt(squares_[i]) + 1e-12);
    }
  }

 private:
  std::vector<double> means_, squares_;
  double steps_ = 0;
};

// It lowers the mean loss plus `penalty` over 2 times the sum of the squared weights. Each step
// draws from the classes in turn, and weighs the rows to make up for that.
LogOdds descend(const Dataset& data, std::size_t units, double penalty, Random& random) {
  const Classes classes = classes_of(data);
  const std::array<double, 2> weights = class_weights(data);
  Network network{data.width(), units};
  for (std::size_t i = 0; i < network.sum_start(units); ++i) {
    network.parameters[i] = random.normal() / std::sqrt(data.width() + 1);
  }
  const std::size_t bias = network.sum_start(units);
  network.parameters[bias] = std::log(weights[1] / weights[0]);

  const double per_draw = 2 / (weights[0] + weights[1]) / kRowsAStep;
  Adam adam(network.parameters.size());
  std::vector<double> gradient(network.parameters.size());
  for (std::size_t step = 0; step < kDescentSteps; ++step) {
    for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] = penalty * network.parameters[i];
    gradient[bias] = 0;
    for (std::size_t draw = 0; draw < kRowsAStep; ++draw) {
      const std::vector<std::uint32_t>& members = classes[draw % 2];
      const std::size_t row = members[random.below(members.size())];
      const double weight = per_draw * static_cast<double>(members.size()) * data.weight(row);
      network.add_gradient(data.row(row), data.label(row), weight, gradient);
    }
    adam.step(network.parameters, gradient);
  }
  return [network = std::move(network)](const float* row) {
    std::array<double, kHiddenUnits> hidden;
    return network.output(row, hidden);
  };
}

}  // namespace

LogOdds fit_logistic(const Dataset& data, Random& random) {
  return descend(data, 0, 1 / static_cast<double>(data.size()), random);
}

LogOdds fit_network(const Dataset& data, Random& random) {
  return descend(data, kHiddenUnits, 5 / static_cast<double>(data.size()), random);
}

}  // namespace ueguard

// Dlib's support vector machines: a linear one, whose margin Platt's method turns into odds, and a
// one-class one with a Gaussian kernel.
#include <dlib/svm/svm_c_linear_dcd_trainer.h>
#include <dlib/svm/svm_one_class_trainer.h>

#include <numeric>

#include "predictor/learn/bootstrap.hpp"
#include "predictor/learn/log_odds.hpp"
#include "predictor/learn/points.hpp"

namespace ueguard {
namespace {

// Dlib's dense vectors would need BLAS.
using SvmRow = std::vector<std::pair<std::uint32_t, float>>;

constexpr double kSvmCost = 0.1;
constexpr unsigned long kMostSvmPasses = 200;
// A larger class is thinned to about this many, and its rows weigh the more.
constexpr double kMostSvmRows = 5000;
constexpr std::size_t kMostOneClassRows = 1000;
// The share of the positives that the one-class machine may leave outside.
constexpr double kOutsideShare = 0.1;

struct GaussianKernel {
  using scalar_type = double;
  using sample_type = const float*;
  using mem_manager_type = dlib::default_memory_manager;

  double operator()(const float* a, const float* b) const {
    const auto squared_gap = [](float x, float y) { return (x - y) * (x - y); };
    return at(std::transform_reduce(a, a + width, b, 0.0F, std::plus<>(), squared_gap));
  }
  float at(float squared_distance) const {
    return std::exp(-squared_distance / static_cast<float>(width));
  }

  std::size_t width = 1;
};

}  // namespace

LogOdds fit_svm(const Dataset& data, Random& random) {
  const std::array<std::size_t, 2> sizes = {data.negatives(), data.positives()};
  std::array<double, 2> kept{};
  std::vector<SvmRow> rows;
  std::vector<float> signs;
  for (std::size_t row = 0; row < data.size(); ++row) {
    const bool label = data.label(row);
    if (!random.chance(kMostSvmRows / static_cast<double>(sizes[label]))) continue;
    SvmRow& values = rows.emplace_back();
    for (std::uint32_t i = 0; i < data.width(); ++i) values.emplace_back(i, data.row(row)[i]);
    signs.push_back(label ? 1 : -1);
    ++kept[label];
  }

  // Dlib weighs classes, not rows.
  const std::array<double, 2> weights = class_weights(data);
  const double cost = kSvmCost * (kept[0] + kept[1]) / (weights[0] + weights[1]);
  dlib::svm_c_linear_dcd_trainer<dlib::sparse_linear_kernel<SvmRow>> trainer;
  trainer.set_c_class1(cost * weights[1] / kept[1]);
  trainer.set_c_class2(cost * weights[0] / kept[0]);
  trainer.set_max_iterations(kMostSvmPasses);
  // The plain hinge loss finds no direction at all when one class is rare.
  trainer.solve_svm_l2_problem(true);
  const auto plane = trainer.train(rows, signs);

  std::vector<float> normal(data.width());
  for (const auto& [input, value] : plane.basis_vectors(0)) normal[input] = value;
  const auto margin = [normal = std::move(normal), offset = -plane.b](const float* row) {
    return std::inner_product(normal.begin(), normal.end(), row, offset);
  };
  Dataset margins(1);
  for (std::size_t row = 0; row < data.size(); ++row) {
    const float value = margin(data.row(row));
    margins.add(&value, data.label(row), data.weight(row));
  }
  return [margin, platt = fit_logistic(margins, random)](const float* row) {
    const float value = margin(row);
    return platt(&value);
  };
}

LogOdds fit_one_class_svm(const Dataset& data, Random& random) {
  std::vector<const float*> rows;
  for (std::size_t row = 0; row < data.size(); ++row) {
    if (data.label(row)) rows.push_back(data.row(row));
  }
  random.shuffle(rows);
  rows.resize(std::min(rows.size(), kMostOneClassRows));
  const GaussianKernel kernel{data.width()};
  const auto boundary =
      dlib::svm_one_class_trainer<GaussianKernel>(kernel, kOutsideShare).train(rows);

  Dataset support(data.width());
  for (long i = 0; i < boundary.alpha.size(); ++i) {
    support.add(boundary.basis_vectors(i), true, static_cast<float>(boundary.alpha(i)));
  }
  return [kernel, edge = boundary.b, points = Points(support, support.size()),
          support](const float* row) {
    const std::vector<float> distances = points.squared_distances(row);
    double likeness = 0;
    for (std::size_t i = 0; i < support.size(); ++i)
      likeness += support.weight(i) * kernel.at(distances[i]);
    return std::log(likeness / edge);
  };
}

}  // namespace ueguard

#include "predictor/learn/boosting.hpp"

#include <algorithm>
#include <cmath>

#include "predictor/learn/bootstrap.hpp"
#include "predictor/learn/grower.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kBoostingDepth = 3;
constexpr float kBoostingRate = 0.1F;
// A Newton step overshoots without bound on rows whose chance was put near 0 or 1.
constexpr float kLongestStep = 10;
constexpr double kLeastChance = 1e-9;

// The loss's slope as each row's target, and its curvature as the weight.
std::vector<DrawnRow> gradients(const Dataset& data, const std::vector<std::uint32_t>& draws,
                                const std::vector<double>& log_odds) {
  std::vector<DrawnRow> rows;
  for (std::uint32_t row = 0; row < data.size(); ++row) {
    if (draws[row] == 0) continue;
    const double weight = static_cast<double>(data.weight(row)) * draws[row];
    const double chance =
        std::clamp(chance_from_log_odds(log_odds[row]), kLeastChance, 1 - kLeastChance);
    rows.push_back({static_cast<float>(weight * chance * (1 - chance)),
                    static_cast<float>(weight * (data.labels()[row] - chance)), row});
  }
  return rows;
}

// Each round's tree learns from the rows that `round_rows` makes of the draws and the log odds so
// far. `finish` turns its leaves into steps of the log odds.
template <class RoundRows, class Finish>
std::vector<Tree> boost(const Dataset& data, const ForestOptions& options, std::size_t usual_depth,
                        double prior, RoundRows round_rows, Finish finish) {
  const Bins bins(data, options.threads);
  const Classes classes = classes_of(data);
  const Growth growth{options.depth == 0 ? usual_depth : options.depth, options.smallest_split,
                      data.width()};
  Random random(options.seed);
  std::vector<double> log_odds(data.size(), prior);
  std::vector<std::uint32_t> draws(data.size(), 1);
  std::vector<Tree> trees = {{{}, {static_cast<float>(prior)}, {1}}};
  for (std::size_t round = 0; round < options.trees; ++round) {
    if (options.balanced) draws = draw_level(classes, random);
    Tree& tree =
        trees.emplace_back(grow_tree(bins, round_rows(data, draws, log_odds), growth, random));
    finish(tree);
    for (std::size_t row = 0; row < data.size(); ++row)
      log_odds[row] += tree.value_for(data.row(row));
  }
  return trees;
}

// A row weighs the more, the more wrongly the trees so far vote on it.
std::vector<DrawnRow> reweighed(const Dataset& data, const std::vector<std::uint32_t>& draws,
                                const std::vector<double>& log_odds) {
  std::vector<DrawnRow> rows;
  for (std::uint32_t row = 0; row < data.size(); ++row) {
    if (draws[row] == 0) continue;
    const float wrongness = (data.label(row) ? -log_odds[row] : log_odds[row]) / 2;
    const float weight = data.weight(row) * static_cast<float>(draws[row]) *
                         std::exp(std::clamp(wrongness, -40.0F, 40.0F));
    rows.push_back({weight, data.label(row) ? weight : 0, row});
  }
  return rows;
}

// Each leaf votes for its majority, with a say that follows from the tree's weighted error.
void make_votes(Tree& tree) {
  double wrong = 0, all = 0;
  for (std::size_t leaf = 0; leaf < tree.leaves.size(); ++leaf) {
    wrong += tree.leaf_weights[leaf] * std::min(tree.leaves[leaf], 1 - tree.leaves[leaf]);
    all += tree.leaf_weights[leaf];
  }
  const float say = std::log((all - wrong) / std::max(wrong, all * kLeastChance));
  for (float& leaf : tree.leaves) leaf = leaf > 0.5F ? say : -say;
}

}  // namespace

std::vector<Tree> fit_boosting(const Dataset& data, const ForestOptions& options) {
  const std::array<double, 2> weights = class_weights(data);
  const double drawn_odds = options.balanced ? static_cast<double>(data.negatives()) /
                                                   static_cast<double>(data.positives())
                                             : 1;
  const double prior = std::log(drawn_odds * weights[1] / weights[0]);
  return boost(data, options, kBoostingDepth, prior, gradients, [](Tree& tree) {
    for (float& leaf : tree.leaves)
      leaf = kBoostingRate * std::clamp(leaf, -kLongestStep, kLongestStep);
  });
}

std::vector<Tree> fit_adaboost(const Dataset& data, const ForestOptions& options) {
  return boost(data, options, 1, 0, reweighed, make_votes);
}

}  // namespace ueguard

// Boosted trees, whose values add up to the logarithm of the odds that a row is positive. They need
// rows of both classes. The first tree is one leaf, with the odds before any round.
#pragma once

#include <vector>

#include "predictor/learn/forest.hpp"
#include "predictor/learn/tree.hpp"

namespace ueguard {

// Gradient boosting on the logistic loss, with a Newton step in each leaf. Its trees are 3 deep
// unless the options set a depth.
std::vector<Tree> fit_boosting(const Dataset& data, const ForestOptions& options);

// Discrete AdaBoost. Its trees have one split unless the options set a depth.
std::vector<Tree> fit_adaboost(const Dataset& data, const ForestOptions& options);

}  // namespace ueguard

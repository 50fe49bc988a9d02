// The learners that are no trees. Each takes rows of both classes from a Standardizer, and gives a
// function from such a row to the logarithm of the odds that it is positive.
#pragma once

#include <functional>

#include "predictor/learn/dataset.hpp"
#include "predictor/learn/random.hpp"

namespace ueguard {

using LogOdds = std::function<double(const float* row)>;

LogOdds fit_naive_bayes(const Dataset& data);
LogOdds fit_logistic(const Dataset& data, Random& random);
LogOdds fit_network(const Dataset& data, Random& random);
LogOdds fit_svm(const Dataset& data, Random& random);
LogOdds fit_neighbours(const Dataset& data);
// It ranks rows by their likeness to the positives; even odds are at the edge of those.
LogOdds fit_one_class_svm(const Dataset& data, Random& random);

}  // namespace ueguard

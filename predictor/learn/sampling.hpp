// Ways to give a rare class an equal say. Data with one class comes back as it is.
#pragma once

#include <cstdint>
#include <vector>

#include "predictor/learn/dataset.hpp"
#include "predictor/learn/random.hpp"

namespace ueguard {

// Drops random rows of the class that has too many, until positives have that share, which lies
// between 0 and 1.
Dataset under_sample(const Dataset& data, double positive_share, Random& random);

// Repeats random rows of the class that has too few, likewise.
Dataset over_sample(const Dataset& data, double positive_share, Random& random);

// Levels the classes with new rows, each between a row of the smaller and one of its five nearest.
Dataset smote(const Dataset& data, Random& random, std::size_t threads);

// Reweighs the classes so that each has half the total weight.
Dataset level_weights(const Dataset& data);

// Each row as many times as `draws` says.
Dataset repeat_rows(const Dataset& data, const std::vector<std::uint32_t>& draws);

}  // namespace ueguard

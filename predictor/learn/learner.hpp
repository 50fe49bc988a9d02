// The learners and the ways of handling imbalance that can be compared.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "predictor/learn/dataset.hpp"
#include "predictor/learn/forest.hpp"
#include "predictor/learn/scorer.hpp"

namespace ueguard {

enum class Learner : std::uint8_t {
  forest,
  boosting,
  bayes,
  logistic,
  svm,
  neural,
  knn,
  adaboost,
  bagged_svm,
  extra_trees,
  one_class_svm,  // it learns from the positives alone
};
inline constexpr std::array<std::string_view, 11> kEveryLearnerName = {
    "forest", "boosting", "bayes",      "logistic",    "svm",          "neural",
    "knn",    "adaboost", "bagged-svm", "extra-trees", "one-class-svm"};
// The first six, which a backtest offers.
inline constexpr std::array<std::string_view, 6> kLearnerNames = {
    kEveryLearnerName[0], kEveryLearnerName[1], kEveryLearnerName[2],
    kEveryLearnerName[3], kEveryLearnerName[4], kEveryLearnerName[5]};

enum class Sampling : std::uint8_t {
  under,     // drop rows of the larger class until the two are level
  over,      // repeat rows of the smaller class
  smote,     // make up rows of the smaller class, between near neighbours
  balanced,  // each member of an ensemble draws its own level sample
  weights,   // the two classes weigh the same
  none,
};
inline constexpr std::array<std::string_view, 6> kSamplingNames = {"under",    "over",    "smote",
                                                                   "balanced", "weights", "none"};

std::string_view name_of(Learner learner);
std::string_view name_of(Sampling sampling);

// Every learner takes its seed and threads from `options`; the rest is for the trees. With
// Learner::forest the scorer is a Forest. Throws an Error if there are no rows.
std::unique_ptr<Scorer> train_scorer(const Dataset& data, Learner learner, Sampling sampling,
                                     const ForestOptions& options = {});

}  // namespace ueguard

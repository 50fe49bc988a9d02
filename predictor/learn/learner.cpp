#include "predictor/learn/learner.hpp"

#include "predictor/learn/boosting.hpp"
#include "predictor/learn/bootstrap.hpp"
#include "predictor/learn/log_odds.hpp"
#include "predictor/learn/parallel.hpp"
#include "predictor/learn/sampling.hpp"
#include "predictor/learn/standardizer.hpp"

namespace ueguard {
namespace {

// Learners that are no ensemble themselves are balanced, or bagged, by averaging so many.
constexpr std::size_t kBaggedMembers = 10;
// Streams of random numbers that no tree has.
constexpr std::uint64_t kSamplingStream = UINT64_MAX, kMemberStreams = UINT64_MAX / 2;

class BoostedScorer final : public Scorer {
 public:
  BoostedScorer(std::size_t width, std::vector<Tree> trees)
      : width_(width), trees_(std::move(trees)) {}

  std::size_t width() const override { return width_; }
  const std::vector<Tree>* summed_trees() const override { return &trees_; }

  double score(const float* row) const override {
    double sum = 0;
    for (const Tree& tree : trees_) sum += tree.value_for(row);
    return chance_from_log_odds(sum);
  }

 private:
  std::size_t width_;
  std::vector<Tree> trees_;
};

LogOdds fit_standardized(const Dataset& inputs, Learner learner, Random& random) {
  // With no input that varies there are only the prior odds, which naive Bayes gives.
  switch (inputs.width() == 0 ? Learner::bayes : learner) {
    case Learner::bayes:
      return fit_naive_bayes(inputs);
    case Learner::logistic:
      return fit_logistic(inputs, random);
    case Learner::neural:
      return fit_network(inputs, random);
    case Learner::knn:
      return fit_neighbours(inputs);
    case Learner::one_class_svm:
      return fit_one_class_svm(inputs, random);
    default:
      return fit_svm(inputs, random);
  }
}

class StandardizedScorer final : public Scorer {
 public:
  StandardizedScorer(const Dataset& data, Learner learner, const ForestOptions& options)
      : width_(data.width()), standardizer_(data) {
    const Dataset inputs = standardizer_.apply(data);
    const Classes classes = classes_of(data);
    const bool bagged = options.balanced || learner == Learner::bagged_svm;
    members_.resize(bagged ? kBaggedMembers : 1);
    parallel_for(members_.size(), options.threads, [&](std::size_t member) {
      Random random(options.seed, kMemberStreams + member);
      const auto draw = options.balanced ? draw_level : draw_each_class;
      members_[member] =
          bagged ? fit_standardized(repeat_rows(inputs, draw(classes, random)), learner, random)
                 : fit_standardized(inputs, learner, random);
    });
  }

  std::size_t width() const override { return width_; }

  double score(const float* row) const override {
    const std::vector<float> inputs = standardizer_.apply(row);
    double sum = 0;
    for (const LogOdds& member : members_) sum += chance_from_log_odds(member(inputs.data()));
    return sum / static_cast<double>(members_.size());
  }

 private:
  std::size_t width_;
  Standardizer standardizer_;
  std::vector<LogOdds> members_;
};

std::unique_ptr<Scorer> fit_scorer(const Dataset& data, Learner learner, ForestOptions options) {
  // From one class, every learner can learn only that class, as the forest does.
  if (data.positives() == 0 || data.negatives() == 0) learner = Learner::forest;
  switch (learner) {
    case Learner::extra_trees:
      options.extra = true;
      [[fallthrough]];
    case Learner::forest:
      return std::make_unique<Forest>(Forest::train(data, options));
    case Learner::boosting:
      return std::make_unique<BoostedScorer>(data.width(), fit_boosting(data, options));
    case Learner::adaboost:
      return std::make_unique<BoostedScorer>(data.width(), fit_adaboost(data, options));
    default:
      return std::make_unique<StandardizedScorer>(data, learner, options);
  }
}

}  // namespace

std::string_view name_of(Learner learner) {
  return kEveryLearnerName[static_cast<std::size_t>(learner)];
}

std::string_view name_of(Sampling sampling) {
  return kSamplingNames[static_cast<std::size_t>(sampling)];
}

std::unique_ptr<Scorer> train_scorer(const Dataset& data, Learner learner, Sampling sampling,
                                     const ForestOptions& options) {
  Random random(options.seed, kSamplingStream);
  ForestOptions chosen = options;
  chosen.balanced = options.balanced || sampling == Sampling::balanced;
  switch (sampling) {
    case Sampling::under:
      return fit_scorer(under_sample(data, 0.5, random), learner, chosen);
    case Sampling::over:
      return fit_scorer(over_sample(data, 0.5, random), learner, chosen);
    case Sampling::smote:
      return fit_scorer(smote(data, random, options.threads), learner, chosen);
    case Sampling::weights:
      return fit_scorer(level_weights(data), learner, chosen);
    default:
      return fit_scorer(data, learner, chosen);
  }
}

}  // namespace ueguard

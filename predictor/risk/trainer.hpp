// Keeps a bounded, uniform sample of the examples so far, and trains a tuned model on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "predictor/features/row.hpp"
#include "predictor/learn/learner.hpp"
#include "predictor/learn/random.hpp"
#include "predictor/risk/outcomes.hpp"

namespace ueguard {

struct Example {
  FeatureRow row;
  Time time;
  Aftermath outcome;
  // By a model that had not trained on it.
  float score = 0;
};

// Some examples, with the number of predictions that each stands for.
struct Examples {
  Dataset data{feature::kCount};
  std::vector<const Example*> sources;
  std::vector<double> stands_for;
  std::vector<double> held_out_scores;
};

class Trainer {
 public:
  explicit Trainer(const WalkOptions& options);

  // In order of time. Returns where the example is kept, until another takes its place, or null.
  Example* offer(const FeatureRow& row, Time time, Aftermath outcome);
  Examples examples(TimeRange range = {}) const;
  // The UEs that a positive has preceded.
  std::size_t announced_ues() const { return first_warnings_.size(); }
  // The time from which the latest third of those were announced.
  Time latest_third() const;

  // Null until there are both positives and negatives.
  std::shared_ptr<const Scorer> train();
  const ForestOptions& tuned() const { return tuned_; }

  // The node-hours that acting on `scores` saves, at their best threshold.
  NodeHours saving(const Examples& examples, const std::vector<double>& scores) const;

 private:
  struct Reservoir {
    std::size_t room = 0;
    Random random;
    std::uint64_t offered = 0;
    std::deque<Example> kept{};
  };

  Dataset training_set(Time until) const;
  void tune();

  WalkOptions options_;
  Reservoir positives_;
  Reservoir negatives_;
  std::vector<bool> announced_;  // by UE
  std::vector<Time> first_warnings_;
  ForestOptions tuned_;
  std::size_t next_tuning_;
  // Null once an example has been kept that it did not train on.
  std::shared_ptr<const Scorer> latest_;
};

}  // namespace ueguard

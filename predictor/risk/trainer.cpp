#include "predictor/risk/trainer.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_set>

namespace ueguard {
namespace {

constexpr std::size_t kMostPositives = 2'000;
constexpr std::size_t kMostNegatives = 16'000;
constexpr std::size_t kOneBlankedIn = 3;
// The forest is tuned at so many announced UEs, and again whenever their number has doubled.
constexpr std::size_t kFirstTuning = 6;
constexpr std::array<std::size_t, 5> kTunedDepths = {0, 10, 30, 50, 100};
constexpr std::array<std::size_t, 4> kTunedSplits = {2, 10, 50, 100};

}  // namespace

Trainer::Trainer(const WalkOptions& options)
    : options_(options),
      positives_{kMostPositives, Random(options.seed, 1)},
      negatives_{kMostNegatives, Random(options.seed, 2)},
      next_tuning_(kFirstTuning) {
  tuned_.seed = options.seed;
  tuned_.threads = options.threads;
}

Example* Trainer::offer(const FeatureRow& row, Time time, Aftermath outcome) {
  if (outcome.label == Label::censored) return nullptr;
  const bool positive = outcome.label == Label::positive;
  if (positive) {
    const std::size_t ue = outcome.ue;
    announced_.resize(std::max(announced_.size(), ue + 1));
    if (!announced_[ue]) first_warnings_.push_back(time);
    announced_[ue] = true;
  }
  Reservoir& reservoir = positive ? positives_ : negatives_;
  const bool full = ++reservoir.offered > reservoir.room;
  const std::size_t place =
      full ? reservoir.random.below(reservoir.offered) : reservoir.kept.size();
  if (place >= reservoir.room) return nullptr;
  latest_ = nullptr;
  const Example example{row, time, outcome};
  return full ? &(reservoir.kept[place] = example) : &reservoir.kept.emplace_back(example);
}

Examples Trainer::examples(TimeRange range) const {
  Examples chosen;
  chosen.data.reserve(positives_.kept.size() + negatives_.kept.size());
  for (const Reservoir* reservoir : {&positives_, &negatives_}) {
    for (const Example& example : reservoir->kept) {
      if (example.time < range.from || example.time >= range.to) continue;
      chosen.data.add(example.row.data(), reservoir == &positives_);
      chosen.sources.push_back(&example);
      chosen.held_out_scores.push_back(example.score);
      chosen.stands_for.push_back(static_cast<double>(reservoir->offered) / reservoir->kept.size());
    }
  }
  return chosen;
}

// An unknown value takes the high side of a split. So that the forest does not take a node with no
// inventory, socket or rows for an extreme one, it sees some examples of both classes without them.
Dataset Trainer::training_set(Time until) const {
  Dataset data(feature::kCount);
  data.reserve(positives_.kept.size() + negatives_.kept.size());
  for (const Reservoir* reservoir : {&positives_, &negatives_}) {
    for (const Example& example : reservoir->kept) {
      if (example.time >= until) continue;
      FeatureRow row = example.row;
      if (!options_.portable && data.size() % kOneBlankedIn == 1) {
        blank_for_other_sites(row, data.size() / kOneBlankedIn);
      }
      data.add(row.data(), reservoir == &positives_);
    }
  }
  return data;
}

Time Trainer::latest_third() const { return first_warnings_.at(announced_ues() * 2 / 3); }

std::shared_ptr<const Scorer> Trainer::train() {
  if (latest_ || positives_.kept.empty() || negatives_.kept.empty()) return latest_;
  if (options_.learner == Learner::forest && announced_ues() >= next_tuning_) {
    tune();
    next_tuning_ = 2 * announced_ues();
  }
  latest_ = train_scorer(training_set(Time::max()), options_.learner, options_.sampling, tuned_);
  return latest_;
}

void Trainer::tune() {
  const Dataset earlier = training_set(latest_third() - options_.window);
  const Examples held_out = examples({latest_third(), Time::max()});
  if (earlier.positives() == 0 || earlier.negatives() == 0) return;

  NodeHours best{-1};
  ForestOptions trial = tuned_;
  for (const std::size_t smallest_split : kTunedSplits) {
    std::vector<double> unlimited;
    for (const std::size_t depth : kTunedDepths) {
      trial.smallest_split = smallest_split;
      trial.depth = depth;
      const std::vector<double> scores =
          train_scorer(earlier, Learner::forest, options_.sampling, trial)
              ->score_all(held_out.data);
      // No tree reached this depth, so none would reach the next.
      if (scores == unlimited) break;
      if (depth == 0) unlimited = scores;
      if (const NodeHours saved = saving(held_out, scores); saved > best) {
        best = saved;
        tuned_ = trial;
      }
    }
  }
}

NodeHours Trainer::saving(const Examples& examples, const std::vector<double>& scores) const {
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return scores[a] > scores[b]; });
  std::unordered_set<std::uint32_t> predicted;
  double mitigations = 0;
  NodeHours best;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const Aftermath& outcome = examples.sources[order[i]]->outcome;
    mitigations += examples.stands_for[order[i]];
    if (outcome.timely) predicted.insert(outcome.ue);
    if (i + 1 < order.size() && scores[order[i + 1]] == scores[order[i]]) continue;
    best = std::max(best,
                    options_.ue_cost * predicted.size() - options_.mitigation_cost * mitigations);
  }
  return best;
}

}  // namespace ueguard

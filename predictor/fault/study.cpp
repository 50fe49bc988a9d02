#include "predictor/fault/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

#include "predictor/domain/error.hpp"
#include "predictor/fault/appraisal.hpp"
#include "predictor/fault/tally.hpp"
#include "predictor/learn/parallel.hpp"
#include "predictor/learn/sampling.hpp"

namespace ueguard {
namespace {

constexpr std::array kTreeLearners = {Learner::forest, Learner::extra_trees, Learner::boosting,
                                      Learner::adaboost};
constexpr std::array kOtherLearners = {Learner::svm, Learner::bagged_svm, Learner::knn};
constexpr std::array kErrorPercents = {80, 70, 60};
// Decks are dealt among so many folds at most; the trials of a lone deck are, likewise.
constexpr std::size_t kFolds = FAULT_MOST_MEMBERS;

bool makes_trees(Learner learner) {
  return std::count(kTreeLearners.begin(), kTreeLearners.end(), learner) > 0;
}

std::vector<Candidate> every_candidate() {
  std::vector<Candidate> candidates;
  const auto add_mixes = [&](Learner learner) {
    for (const Sampling sampling : {Sampling::under, Sampling::over}) {
      for (const int percent : kErrorPercents) {
        candidates.emplace_back().recipe = {learner, sampling, percent};
      }
    }
  };
  std::for_each(kTreeLearners.begin(), kTreeLearners.end(), add_mixes);
  std::for_each(kOtherLearners.begin(), kOtherLearners.end(), add_mixes);
  // It learns from the errors alone, so it has no mix.
  candidates.emplace_back().recipe = {Learner::one_class_svm, Sampling::none, 100};
  return candidates;
}

std::unique_ptr<Scorer> follow_recipe(const Recipe& recipe, Dataset data, std::uint64_t seed) {
  Random random(seed);
  const double share = recipe.error_percent / 100.0;
  if (recipe.sampling == Sampling::under) data = under_sample(data, share, random);
  if (recipe.sampling == Sampling::over) data = over_sample(data, share, random);
  // To a tree that draws no rows, a heavier row is the same as a repeated one.
  if (makes_trees(recipe.learner) && recipe.learner != Learner::forest) {
    data = merge_identical_rows(data);
  }
  ForestOptions options;
  options.seed = seed;
  return train_scorer(data, recipe.learner, Sampling::none, options);
}

struct Fold {
  Dataset training;
  RowTally left_out;
  // The trials left out that a model of the others would not judge, and so never pass.
  ScoredRow unjudged;
};

Fold make_fold(const FaultEvidence& evidence, fault_features features,
               const std::vector<Trial>& kept, const std::vector<Trial>& left_out) {
  const auto pair_of = [](const Trial& trial) {
    return std::pair(trial.signature.structure, trial.signature.instruction);
  };
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  for (const Trial& trial : kept) {
    if (evidence.is_passable(trial)) seen.insert(pair_of(trial));
  }
  std::vector<Trial> judged;
  ScoredRow unjudged{HUGE_VAL};
  for (const Trial& trial : left_out) {
    if (!evidence.is_unmodified() || seen.count(pair_of(trial)) > 0) {
      judged.push_back(trial);
    } else {
      ++(trial.is_error() ? unjudged.errors : unjudged.innocuous);
    }
  }
  const fault_columns columns = evidence.columns(features);
  return {RowTally(kept, columns).each_trial(), RowTally(judged, columns), unjudged};
}

std::vector<Fold> make_folds(const FaultEvidence& evidence, fault_features features) {
  const std::size_t decks = evidence.deck_names(false).size();
  const std::size_t count = decks == 1 ? kFolds : std::min(decks, kFolds);
  std::vector<Fold> folds;
  for (std::size_t fold = 0; fold < count; ++fold) {
    std::vector<Trial> kept, left_out;
    std::size_t turn = 0;
    for (const DeckTrials& part : evidence.decks) {
      if (part.held_out) continue;
      for (const Trial& trial : part.trials) {
        ((decks == 1 ? turn++ : turn) % count == fold ? left_out : kept).push_back(trial);
      }
      ++turn;
    }
    folds.push_back(make_fold(evidence, features, kept, left_out));
  }
  return folds;
}

void cross_validate(Candidate& candidate, const std::vector<Fold>& folds,
                    const StudyOptions& options) {
  std::vector<ScoredRow> rows;
  for (const Fold& fold : folds) {
    candidate.members.push_back(follow_recipe(candidate.recipe, fold.training, options.seed));
    const auto scored = fold.left_out.score({candidate.members.back()});
    rows.insert(rows.end(), scored.begin(), scored.end());
    rows.push_back(fold.unjudged);
  }
  candidate.threshold = choose_threshold(rows, options.catch_rate);
  for (const ScoredRow& row : rows) {
    candidate.passed_in_training.total += row.innocuous;
    if (row.score < candidate.threshold) candidate.passed_in_training.count += row.innocuous;
  }
}

void require_errors(const FaultEvidence& evidence, double catch_rate) {
  const auto errors_in = [&](bool held_out) {
    const std::vector<Trial> trials = evidence.trials(held_out);
    return static_cast<std::size_t>(
        std::count_if(trials.begin(), trials.end(), [](const Trial& t) { return t.is_error(); }));
  };
  const std::size_t errors = errors_in(false), needed = Share::total_to_show(catch_rate);
  if (errors < std::max(needed, kFolds)) {
    throw Error(
        fmt::format("too few errors: the training decks have {}, and it takes {} to show "
                    "that {:g}% are caught; inject with more --trials, or lower --catch",
                    errors, std::max(needed, kFolds), 100 * catch_rate));
  }
  if (errors_in(true) == 0) {
    throw Error("too few errors: the held-out decks have none; inject with more --trials");
  }
}

bool passed_fewer(const Candidate& a, const Candidate& b) {
  return a.passed_in_training.count < b.passed_in_training.count;
}

std::vector<Candidate> best_mix_of_each(const std::vector<Candidate>& candidates) {
  std::vector<Candidate> best;
  for (const Candidate& candidate : candidates) {
    if (best.empty() || best.back().recipe.learner != candidate.recipe.learner) {
      best.push_back(candidate);
    } else if (passed_fewer(best.back(), candidate)) {
      best.back() = candidate;
    }
  }
  return best;
}

void measure_candidates(Study& study, const FaultEvidence& evidence, const StudyOptions& options) {
  const std::vector<Trial> held_out = evidence.trials(true);
  const RowTally tally(held_out, evidence.columns(options.features));
  std::vector<std::vector<ScoredRow>> scores(study.candidates.size());
  parallel_for(scores.size(), options.threads,
               [&](std::size_t i) { scores[i] = tally.score(study.candidates[i].members); });
  for (std::size_t trial = 0; trial < held_out.size(); ++trial) {
    const bool trained = study.model->is_trained_for(held_out[trial].signature);
    study.untrained.add(!trained);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      Candidate& candidate = study.candidates[i];
      const bool passes = trained && scores[i][tally.row_of(trial)].score < candidate.threshold;
      held_out[trial].is_error() ? candidate.caught.add(!passes) : candidate.passed.add(passes);
    }
  }
}

}  // namespace

std::string Recipe::mix() const { return fmt::format("{}-{}", 100 - error_percent, error_percent); }

Study study_faults(const FaultEvidence& evidence, const StudyOptions& options,
                   const std::function<void(double)>& show) {
  require_errors(evidence, options.catch_rate);
  const std::vector<Fold> folds = make_folds(evidence, options.features);
  Study study;
  std::vector<Candidate>& candidates = study.candidates = every_candidate();
  std::mutex showing;
  double done = 0;
  parallel_for(candidates.size(), options.threads, [&](std::size_t i) {
    cross_validate(candidates[i], folds, options);
    const std::lock_guard lock(showing);
    if (show) show(++done / static_cast<double>(candidates.size() + 1));
  });
  if (!options.every_mix) candidates = best_mix_of_each(candidates);
  const auto others = std::partition_point(
      candidates.begin(), candidates.end(),
      [](const Candidate& candidate) { return makes_trees(candidate.recipe.learner); });
  study.chosen = std::max_element(candidates.begin(), others, passed_fewer) - candidates.begin();
  const Candidate& chosen = candidates[study.chosen];
  std::vector<std::vector<Tree>> trees;
  trees.reserve(chosen.members.size());
  for (const auto& member : chosen.members) trees.push_back(*member->summed_trees());
  study.model = std::make_unique<FaultModel>(evidence, options.features, trees, chosen.threshold);
  measure_candidates(study, evidence, options);
  study.importances = shuffled_importances(evidence, chosen.members, options);
  for (const DeckTrials& part : evidence.decks)
    study.untouched += part.held_out ? part.untouched : 0;
  study.survival = survival_of(evidence, *study.model);
  study.model->set_passed_share(study.survival.passed_of_touched());
  return study;
}

}  // namespace ueguard

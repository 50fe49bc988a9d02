#include "predictor/fault/appraisal.hpp"

#include <algorithm>

#include "predictor/fault/tally.hpp"
#include "predictor/learn/random.hpp"

namespace ueguard {
namespace {

using SwapFeature = std::function<void(fault_signature&, fault_signature&)>;

std::vector<std::pair<std::string, SwapFeature>> swappable_features(const FaultEvidence& evidence,
                                                                    fault_features features) {
  std::vector<std::pair<std::string, SwapFeature>> all;
  const auto add = [&](const char* name, auto field) {
    all.emplace_back(name, [field](auto& a, auto& b) { std::swap(a.*field, b.*field); });
  };
  add("structure", &fault_signature::structure);
  if (evidence.is_unmodified()) {
    add("instruction", &fault_signature::instruction);
    add("read or write", &fault_signature::wrote);
    if (features == FAULT_PAPER) {
      add("bits", &fault_signature::flipped);
      add("value", &fault_signature::word);
    } else {
      add("CPU time", &fault_signature::seconds);
      add("place of the page", &fault_signature::place);
      add("first byte touched", &fault_signature::first_byte);
    }
    return all;
  }
  add("progress bucket", &fault_signature::stage);
  if (features == FAULT_PAPER) {
    add("bit bucket", &fault_signature::bits);
    add("kind of element", &fault_signature::element);
  } else {
    add("place of the page", &fault_signature::place);
  }
  for (std::size_t i = 0; i < evidence.features.size(); ++i) {
    all.emplace_back(evidence.features[i],
                     [i](auto& a, auto& b) { std::swap(a.own[i], b.own[i]); });
  }
  return all;
}

double auc_on(const std::vector<Trial>& trials, const RowTally& tally, const Committee& members) {
  const std::vector<ScoredRow> rows = tally.score(members);
  std::vector<double> scores(trials.size());
  std::vector<std::uint8_t> labels(trials.size());
  for (std::size_t i = 0; i < trials.size(); ++i) {
    scores[i] = rows[tally.row_of(i)].score;
    labels[i] = trials[i].is_error() ? 1 : 0;
  }
  return auc(scores, labels).value_or(0);
}

Survival survival_by_count(const DeckTrials& part, const FaultModel& model) {
  const auto all = static_cast<double>(part.trials.size() + part.untouched + part.untried);
  Survival survival{1, static_cast<double>(part.untouched) / all};
  for (const Trial& trial : part.trials) {
    if (!trial.is_error() && model.passes(trial.signature)) survival.passed += 1 / all;
  }
  return survival;
}

Survival survival_by_exposure(const FaultEvidence& evidence, const DeckTrials& part,
                              const FaultModel& model) {
  std::vector<std::array<Share, FAULT_STAGES>> untouched(evidence.structures.size());
  auto passed = untouched;
  for (const Trial& trial : part.trials) {
    const fault_signature& at = trial.signature;
    untouched[at.structure][at.stage].add(!trial.touched);
    passed[at.structure][at.stage].add(trial.touched && !trial.is_error() && model.passes(at));
  }
  Survival survival;
  for (const DeckStructure& structure : part.deck.structures) {
    const std::size_t place = place_among(evidence.structures, structure.name);
    for (std::size_t stage = 0; stage < FAULT_STAGES; ++stage) {
      survival.covered += structure.exposure[stage];
      survival.untouched += structure.exposure[stage] * untouched[place][stage].value();
      survival.passed += structure.exposure[stage] * passed[place][stage].value();
    }
  }
  return survival;
}

}  // namespace

std::vector<Importance> shuffled_importances(const FaultEvidence& evidence,
                                             const Committee& members,
                                             const StudyOptions& options) {
  const auto auc_of = [&](const std::vector<Trial>& trials) {
    return auc_on(trials, {trials, evidence.columns(options.features)}, members);
  };
  const std::vector<Trial> held_out = evidence.trials(true);
  const double whole = auc_of(held_out);
  std::vector<Importance> importances;
  double lost = 0;
  for (const auto& [name, swap] : swappable_features(evidence, options.features)) {
    std::vector<Trial> shuffled = held_out;
    Random random(options.seed);
    for (std::size_t left = shuffled.size(); left > 1; --left) {
      swap(shuffled[left - 1].signature, shuffled[random.below(left)].signature);
    }
    importances.push_back({name, std::max(0.0, whole - auc_of(shuffled))});
    lost += importances.back().share;
  }
  for (Importance& importance : importances) importance.share /= lost > 0 ? lost : 1;
  std::stable_sort(importances.begin(), importances.end(),
                   [](const Importance& a, const Importance& b) { return a.share > b.share; });
  return importances;
}

Survival survival_of(const FaultEvidence& evidence, const FaultModel& model) {
  const auto decks = static_cast<double>(evidence.deck_names(true).size());
  Survival survival;
  for (const DeckTrials& part : evidence.decks) {
    if (!part.held_out) continue;
    const Survival own = evidence.is_unmodified() ? survival_by_count(part, model)
                                                  : survival_by_exposure(evidence, part, model);
    survival.covered += own.covered / decks;
    survival.untouched += own.untouched / decks;
    survival.passed += own.passed / decks;
  }
  return survival;
}

}  // namespace ueguard

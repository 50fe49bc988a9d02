#include "predictor/fault/evidence.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {

FaultEvidence FaultEvidence::load(CampaignFile& file) {
  FaultEvidence evidence;
  std::set<std::string> structures;
  for (Deck& deck : file.decks()) {
    if (evidence.decks.empty()) evidence.features = deck.features;
    if (deck.features != evidence.features) {
      throw InputError(
          file.path(), 0,
          fmt::format("decks {} and {} set different features; keep one program in a file",
                      quote(evidence.decks[0].deck.name), quote(deck.name)));
    }
    for (const DeckStructure& structure : deck.structures) structures.insert(structure.name);
    evidence.decks.push_back({std::move(deck), {}});
  }
  if (structures.size() > FAULT_MOST_STRUCTURES) {
    throw InputError(file.path(), 0, "its decks name more than 64 structures between them");
  }
  evidence.structures.assign(structures.begin(), structures.end());
  for (DeckTrials& part : evidence.decks) {
    for (Trial& trial : file.trials(part.deck.name)) {
      std::uint32_t& structure = trial.signature.structure;
      structure = place_among(evidence.structures, part.deck.structures[structure].name);
      if (trial.outcome != Outcome::missed) part.trials.push_back(trial);
    }
  }
  return evidence;
}

bool FaultEvidence::has(fault_kind kind) const {
  return std::any_of(decks.begin(), decks.end(), [kind](const DeckTrials& part) {
    return std::any_of(part.trials.begin(), part.trials.end(),
                       [kind](const Trial& trial) { return trial.kind == kind; });
  });
}

FaultEvidence FaultEvidence::of_kind(fault_kind kind) const {
  FaultEvidence chosen{structures, features, {}};
  for (const DeckTrials& part : decks) {
    DeckTrials kept{part.deck, {}, part.held_out};
    std::copy_if(part.trials.begin(), part.trials.end(), std::back_inserter(kept.trials),
                 [kind](const Trial& trial) { return trial.kind == kind; });
    if (!kept.trials.empty()) chosen.decks.push_back(std::move(kept));
  }
  return chosen;
}

void FaultEvidence::hold_out(const std::vector<std::string>& names) {
  if (decks.size() < 2) {
    throw Error(
        "a model is tested on a deck that it has not seen, so inject these faults into at "
        "least two decks, and better five");
  }
  for (std::size_t i = 0; i < decks.size(); ++i) {
    decks[i].held_out = names.empty()
                            ? i == 1 || (i % 2 == 1 && i + 1 < decks.size())
                            : std::count(names.begin(), names.end(), decks[i].deck.name) > 0;
  }
  const std::vector<std::string> held = deck_names(true), trained = deck_names(false);
  for (const std::string& name : names) {
    if (std::count(held.begin(), held.end(), name) > 0) continue;
    throw UsageError(fmt::format("--hold-out: no deck with such trials is named {}; there is {}",
                                 quote(name), fmt::join(trained, ", ")));
  }
  if (trained.empty()) throw UsageError("--hold-out: leave a deck to train on");
}

std::vector<Trial> FaultEvidence::trials(bool held_out) const {
  std::vector<Trial> all;
  for (const DeckTrials& part : decks) {
    if (part.held_out == held_out) all.insert(all.end(), part.trials.begin(), part.trials.end());
  }
  return all;
}

std::vector<std::string> FaultEvidence::deck_names(bool held_out) const {
  std::vector<std::string> names;
  for (const DeckTrials& part : decks) {
    if (part.held_out == held_out) names.push_back(part.deck.name);
  }
  return names;
}

}  // namespace ueguard

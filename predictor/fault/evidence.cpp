#include "predictor/fault/evidence.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/fault/bytes.hpp"

namespace ueguard {
namespace {

// Sorted.
std::vector<std::string> most_struck(const std::vector<DeckTrials>& decks) {
  std::map<std::string, std::size_t> counts;
  for (const DeckTrials& part : decks) {
    for (const Trial& trial : part.trials) {
      if (trial.instruction[0] != '\0') ++counts[trial.structure];
    }
  }
  std::vector<std::string> names;
  names.reserve(counts.size());
  for (const auto& [name, count] : counts) names.push_back(name);
  std::stable_sort(names.begin(), names.end(),
                   [&](const auto& a, const auto& b) { return counts[a] > counts[b]; });
  names.resize(std::min<std::size_t>(names.size(), FAULT_MOST_STRUCTURES));
  std::sort(names.begin(), names.end());
  return names;
}

// Sorted, so that neighbours in the code have neighbouring numbers.
std::vector<std::string> instructions_in(const std::vector<DeckTrials>& decks) {
  std::set<std::string> names;
  for (const DeckTrials& part : decks) {
    for (const Trial& trial : part.trials) names.insert(trial.instruction);
  }
  names.erase("");
  return {names.begin(), names.end()};
}

DeckTrials trials_to_judge(const DeckTrials& part, fault_kind kind) {
  DeckTrials kept{part.deck, {}, part.held_out};
  for (const Trial& trial : part.trials) {
    if (trial.kind != kind) continue;
    if (trial.outcome == Outcome::untried) {
      ++kept.untried;
    } else if (!trial.touched && part.deck.program != 0) {
      ++kept.untouched;
    } else {
      kept.trials.push_back(trial);
    }
  }
  return kept;
}

}  // namespace

FaultEvidence FaultEvidence::load(CampaignFile& file) {
  FaultEvidence evidence;
  std::set<std::string> structures;
  for (Deck& deck : file.decks()) {
    if (evidence.decks.empty()) evidence.features = deck.features;
    const Deck& first = evidence.decks.empty() ? deck : evidence.decks[0].deck;
    if (deck.features != first.features || deck.program != first.program ||
        bytes_of(deck.arena) != bytes_of(first.arena)) {
      throw InputError(file.path(), 0,
                       fmt::format("decks {} and {} set different features, or had different "
                                   "programs or arenas; keep one program in a file",
                                   quote(first.name), quote(deck.name)));
    }
    for (const DeckStructure& structure : deck.structures) structures.insert(structure.name);
    evidence.decks.push_back({std::move(deck), {}});
  }
  if (structures.size() > FAULT_MOST_STRUCTURES) {
    throw InputError(file.path(), 0, "its decks name more than 64 structures between them");
  }
  evidence.structures.assign(structures.begin(), structures.end());
  evidence.sources = file.sources();
  for (DeckTrials& part : evidence.decks) {
    for (const Trial& trial : file.trials(part.deck.name)) {
      if (trial.outcome != Outcome::missed) part.trials.push_back(trial);
    }
  }
  return evidence;
}

fault_columns FaultEvidence::columns(fault_features set) const {
  return {static_cast<std::uint32_t>(structures.size()), set, is_unmodified()};
}

bool FaultEvidence::is_passable(const Trial& trial) const {
  return trial.signature.structure < structures.size() &&
         (!is_unmodified() || trial.signature.instruction < instructions.size());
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
    DeckTrials kept = trials_to_judge(part, kind);
    if (!kept.trials.empty()) chosen.decks.push_back(std::move(kept));
  }
  if (is_unmodified()) chosen.structures = most_struck(chosen.decks);
  chosen.instructions = instructions_in(chosen.decks);
  for (DeckTrials& part : chosen.decks) {
    for (Trial& trial : part.trials) {
      trial.signature.structure = place_among(chosen.structures, trial.structure);
      trial.signature.instruction = place_among(chosen.instructions, trial.instruction);
    }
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

// A campaign's struck trials, with structures numbered alike across its decks, ready to learn from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "predictor/fault/campaign_file.hpp"

namespace ueguard {

struct DeckTrials {
  Deck deck;
  std::vector<Trial> trials;
  bool held_out = false;
};

struct FaultEvidence {
  std::vector<std::string> structures;
  std::vector<std::string> features;
  std::vector<DeckTrials> decks;

  // Throws if the decks are not of one program.
  static FaultEvidence load(CampaignFile& file);

  bool has(fault_kind kind) const;
  // Only the trials of this kind, and the decks that have any.
  FaultEvidence of_kind(fault_kind kind) const;
  // Holds out the named decks or, with none, every second one but the last of three or more.
  // Throws unless some deck is held out and some is not.
  void hold_out(const std::vector<std::string>& names);
  // The trials of the decks that are held out, or of the others.
  std::vector<Trial> trials(bool held_out) const;
  std::vector<std::string> deck_names(bool held_out) const;
};

}  // namespace ueguard

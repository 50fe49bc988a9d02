// Runs a deck's trials and stores their outcomes as they come.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "predictor/fault/campaign_file.hpp"
#include "predictor/fault/plan.hpp"

namespace ueguard {

struct CampaignOptions {
  PlanOptions plan;
  std::uint64_t workers = 1;
  bool always_rerun = false;
  // This process takes the trials of one part, from 0, out of so many.
  std::uint64_t part = 0;
  std::uint64_t parts = 1;
};

struct DeckTally {
  // The structures in which no page can be lost, as they have none to themselves.
  std::vector<std::string> unpaged;
  std::size_t stored_before = 0;
  std::size_t forked = 0;
  std::size_t rerun = 0;
};

// Runs the planned trials that the file lacks. `show` gets the share of them that is done.
DeckTally run_deck(CampaignFile& file, const Program& program, const std::string& deck,
                   const CampaignOptions& options, const std::function<void(double)>& show);

}  // namespace ueguard

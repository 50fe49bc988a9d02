// The accounting of Boixaderas et al. (SC20): each mitigation and each missed UE has a fixed cost.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "predictor/risk/walk_forward.hpp"

namespace ueguard {

// What comes of acting on every score above a threshold.
struct PaperRow {
  double threshold = 0;
  // Distinct pairs of a minute and a node.
  std::size_t mitigations = 0;
  // For each UE that counts, how long before it its first warning came, if one came in time.
  std::vector<std::optional<Seconds>> warnings;
  std::size_t ues_predictable = 0;
  // Of the scores, against their labels. NaN where there is nothing to divide by.
  double precision = 0;
  double recall = 0;
  double f1 = 0;

  std::size_t ues_predicted() const;
  std::optional<Duration> mean_warning() const;
  // `ue_costs` has one for each UE that counts.
  NodeHours total_cost(NodeHours mitigation_cost, const std::vector<NodeHours>& ue_costs) const;
};

// Takes the window and lead time from `options`.
PaperRow paper_row(const Walk& walk, double threshold, const WalkOptions& options);

}  // namespace ueguard

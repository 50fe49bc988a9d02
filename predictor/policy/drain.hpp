// When a node should be drained on a prediction, or given back.
#pragma once

#include "predictor/domain/units.hpp"

namespace ueguard {

inline constexpr Days kDrainWindow{1};
// The gap below what calls for a drain keeps a node from flapping. It is narrow, since a drain in
// it loses.
inline constexpr double kFadedShare = 0.8;

struct DrainVerdict {
  // The exposure of the jobs that would land on the node next.
  NodeHours stake;
  // The chance of a failure within the window.
  Probability risk;
  // The node-hours that the node would stand idle in the window, over the stake; at most 1.
  Probability threshold;

  bool due() const { return threshold.value < 1 && risk >= threshold; }
  bool faded() const { return risk < threshold * kFadedShare; }
};

// No drain is due below this.
inline Hazard least_hazard_to_drain(NodeHours stake) { return {1 / stake.value}; }

DrainVerdict judge_drain(Hazard node, NodeHours stake);

}  // namespace ueguard

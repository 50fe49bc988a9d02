// When a node should be avoided, drained on a prediction, or given back.
#pragma once

#include "predictor/domain/units.hpp"

namespace ueguard {

inline constexpr Days kDrainWindow{1};

// Whether steered jobs should avoid a node: ue_risk rather than ue_ok.
bool at_risk(Hazard node, Hazard fleet_rate);

struct DrainVerdict {
  // The exposure of the jobs that would land on the node next.
  NodeHours stake;
  // The chance of a UE within the window.
  Probability risk;
  // The node-hours that the node would stand idle in the window, over the stake; at most 1.
  Probability threshold;

  bool due() const { return threshold.value < 1 && risk >= threshold; }
  // The gap below due() keeps a node from flapping.
  bool faded() const { return risk < threshold * 0.5; }
};

// Whether any hazard is high enough for a drain at this stake.
inline bool drain_can_pay(NodeHours stake) { return stake > node_hours(1, kDrainWindow); }

DrainVerdict judge_drain(Hazard node, NodeHours stake);

}  // namespace ueguard

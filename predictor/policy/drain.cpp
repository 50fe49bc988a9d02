#include "predictor/policy/drain.hpp"

namespace ueguard {

bool at_risk(Hazard node, Hazard fleet_rate) { return node >= fleet_rate * 3; }

DrainVerdict judge_drain(Hazard node, NodeHours stake) {
  const NodeHours idle = node_hours(1, kDrainWindow);
  return {stake, chance_within(node, kDrainWindow), {stake > idle ? idle / stake : 1}};
}

}  // namespace ueguard

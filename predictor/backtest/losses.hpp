// What a placement's jobs lose to UEs and to checkpoints, under each way of timing checkpoints.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "predictor/backtest/placement.hpp"

namespace ueguard {

struct Losses {
  // One for each UE that counts.
  std::vector<NodeHours> to_ues;
  NodeHours to_checkpoints;
  std::size_t checkpoints = 0;
};

// With no checkpoints; and with one that ends just before each UE, wherever that pays.
struct Bounds {
  Losses none;
  Losses oracle;
};
Bounds bounding_losses(const Scene& scene, const Placement& placement);

// The thresholds that a fixed one is chosen from: 0, 0.02 ... 1.
inline constexpr std::size_t kThresholds = 51;
constexpr double threshold_at(std::size_t index) { return index / (kThresholds - 1.0); }

// For each threshold: a job checkpoints at once when a score on one of its nodes is above it.
std::vector<Losses> threshold_losses(const Scene& scene, const Placement& placement);

enum class HazardSource {
  fleet,  // Young/Daly: every node has the fleet's rate so far, and no cap applies
  nodes,  // ueguard
};

// By the engine's rule. `asked` gets the time and the job of each checkpoint.
Losses hazard_losses(const Scene& scene, const Placement& placement, HazardSource source,
                     const std::function<void(Time, std::size_t)>& asked = {});

}  // namespace ueguard

// When a job should be asked to checkpoint.
#pragma once

#include <cstddef>
#include <optional>

#include "predictor/domain/units.hpp"

namespace ueguard {

// A running job, as the policy sees it.
struct JobAtRisk {
  std::size_t nodes = 1;
  // The sum over its nodes.
  Hazard hazard;
  // Run time since its start or its last checkpoint.
  Duration unsaved{};
  // Until it is killed; none if it has no limit.
  std::optional<Duration> left;
  Duration cost{};
  double survival = 0;
  // It started, or was asked, less than min_interval ago.
  bool resting = false;
};

struct CheckpointVerdict {
  enum class Why { due, below_threshold, resting, about_to_end };

  Why why = Why::below_threshold;
  NodeHours exposure;
  NodeHours cost;
  Duration horizon{};
  // The chance of a UE within the horizon.
  Probability risk;
  // cost / exposure, at most 1.
  Probability threshold;

  bool due() const { return why == Why::due; }
  NodeHours expected_loss() const { return exposure * risk.value; }
};

CheckpointVerdict judge_checkpoint(const JobAtRisk& job);

}  // namespace ueguard

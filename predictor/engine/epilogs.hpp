// Tells a failed epilog from its imitation. slurmctld logs users' text with its line breaks, so any
// user can write the line. But an epilog runs only when a job leaves its node.
#pragma once

#include "predictor/engine/review.hpp"

namespace ueguard {

// Whether a job may have left the node since the log was last read to its end. It asks Slurm.
bool may_have_run_epilog(const std::string& node, const SavedState& state, Cluster& cluster);

// Tells the core on which of ueguard's drained nodes an epilog has failed, and notes their jobs.
void take_epilog_failures(Review& review);

}  // namespace ueguard

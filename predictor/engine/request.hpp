// How a checkpoint request reaches a job.
#pragma once

#include <vector>

#include "predictor/domain/terms.hpp"
#include "predictor/engine/cluster.hpp"

namespace ueguard {

// A requeued job may start again after this long. A node refuses a launch in the same second as
// the end of the job's last run.
inline constexpr Seconds kRequeuePause{4};

// The running steps that a job's terms name.
std::vector<ClusterStep> steps_to_signal(Cluster& cluster, const ClusterJob& job,
                                         const Terms& terms);

// Signals the batch shell, or each of `steps`. Signalling the job as a whole would also reach
// salloc's shell and the other components of a heterogeneous job.
void send_request(Cluster& cluster, const ClusterJob& job, CheckpointSignal signal,
                  const std::vector<ClusterStep>& steps);

}  // namespace ueguard

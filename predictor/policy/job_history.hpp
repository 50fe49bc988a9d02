// How a job's memory follows its requests and reports.
#pragma once

#include <algorithm>

#include "predictor/policy/job.hpp"

namespace ueguard {

// How far a node's clock may run ahead of the controller's.
inline constexpr Seconds kClockSlack = 1min;

// A report that comes later after a request is taken for a checkpoint that the job would have made
// anyway.
inline Duration latest_answer(Duration cost) { return std::max<Duration>(1h, 2 * cost); }

// Returns whether a request has just turned out to be unanswered.
bool follow_requests(Job& job, const Parameters& parameters, Time now);

void note_sent(Job& job, Time time);

// When the request that was sent counts as done or, for a job that reports, as unanswered.
Time end_of_wait(const Job& job, const Parameters& parameters);

// The first moment at which it may be asked.
Time rested_at(const Job& job, const Parameters& parameters);

// Its run time since its start or its last checkpoint, unscaled.
Seconds unsaved_time(const Job& job, const Parameters& parameters, Time now);

// Whether the node went bad after the job was last asked to leave.
inline bool is_unasked(const NodeToLeave& node, const JobMemory& memory) {
  return node.since > memory.asked_to_leave;
}

}  // namespace ueguard

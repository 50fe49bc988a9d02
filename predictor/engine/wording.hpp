// The core's verdicts and reasons in words, for Slurm's fields, the audit trail and the commands.
#pragma once

#include <string>
#include <string_view>

#include "predictor/engine/job_facts.hpp"

namespace ueguard {

// The Reason of the drain that the node calls for.
std::string drain_reason(const AssessedNode& node, const Fleet& fleet);

// What holds a drain back, other than its mode: "[drain] max_nodes is reached".
std::string_view describe_drain_obstacle(Obstacle obstacle);

// "its epilog failed at 2027-03-01T10:00:02".
std::string describe(const OtherFault& fault);

std::string describe(const Action& action, const AssessedNode& node, const Fleet& fleet);
std::string describe(const Action& action, const AssessedJob& job);

// The comparison behind a job's verdict.
std::string describe_sum(const CheckpointVerdict& verdict);

}  // namespace ueguard

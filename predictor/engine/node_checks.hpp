// Runs [drain] check, for the engine and for `ueguard release`.
#pragma once

#include <string>

#include "predictor/engine/review.hpp"

namespace ueguard {

// `program` is [drain] check. The task's name is the same at each call for the node.
Children::Task check_task(const std::string& program, Duration limit, const ClusterNode& node);

// Tells the core which checks are running, and how those that have ended went.
void take_check_results(Review& review);

void start_check(Review& review, std::size_t node);

}  // namespace ueguard

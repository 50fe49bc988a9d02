// The decision core. It reads no clock, disk or Slurm: the engine and the replay give it the facts,
// carry out the actions that it returns, and tell it how each went.
//
// It updates the memory and the verdict of each node and job that it is given. Decide on the nodes
// first, so that a job that requeues lands elsewhere.
#pragma once

#include <cstddef>
#include <vector>

#include "predictor/policy/job.hpp"
#include "predictor/policy/node.hpp"

namespace ueguard {

// A node may be left out while it is_quiet(), its facts and the fleet's are unchanged, and its
// verdict's `next` lies ahead.
Plan decide_nodes(const std::vector<Node*>& nodes, const FleetFacts& fleet, FleetMemory& memory,
                  const Parameters& parameters, Time now);

// A running job may be left out while its facts are unchanged and its verdict's `next` lies ahead.
// Of the nodes of such jobs, `busy_elsewhere` are checkpointing.
Plan decide_jobs(const std::vector<Job*>& jobs, std::size_t cluster_nodes,
                 const Parameters& parameters, Time now, std::size_t busy_elsewhere = 0);

// The outcome of an action. One that is reported as neither is simply returned again.
void note_done(const Action& action, Node& node, FleetMemory& memory, Time now);
void note_failed(Node& node, Time now);
// For a node that has a drain in its memory.
void note_check_failed(Node& node, const std::string& how, Time now);
void note_done(const Action& action, Job& job, const Parameters& parameters, Time now);
void note_failed(Job& job, Time now);
// The job has nothing that may be signalled before `until`.
void note_no_receiver(Job& job, Time until);

}  // namespace ueguard

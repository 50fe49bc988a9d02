// Turns what Slurm says of each running job into the decision core's facts.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "predictor/domain/protection.hpp"
#include "predictor/engine/node_facts.hpp"

namespace ueguard {

// The core's job, with Slurm's record of it.
struct AssessedJob : Job {
  const ClusterJob* record = nullptr;
  // What its AdminComment holds, what `ueguard protect` says, and the terms in force by both.
  Token token;
  std::optional<Protection> protection;
  Terms terms;
  // Its node with the highest hazard, as an index into ClusterView::nodes.
  std::optional<std::size_t> riskiest;
};

// One for each running job of the view, into which they point, with its memory and no verdict yet.
std::vector<AssessedJob> gather_jobs(const ClusterView& view,
                                     const std::vector<AssessedNode>& nodes,
                                     const SavedState& state, const Settings& settings, Time now);

// The share of its nodes that a job occupies.
double share_of_nodes(const ClusterJob& job, const ClusterView& view);

// Whether it was requeued, and is one that stops when it has saved.
bool has_requeued_itself(const ClusterJob& job);

// Puts the jobs' memories back, and forgets the jobs that have ended.
void remember_jobs(const ClusterView& view, const std::vector<AssessedJob>& jobs,
                   SavedState& state);

// The list that the core takes.
template <class Core, class Assessed>
std::vector<Core*> pointers_to(std::vector<Assessed>& all) {
  std::vector<Core*> pointers;
  pointers.reserve(all.size());
  for (Assessed& one : all) pointers.push_back(&one);
  return pointers;
}

}  // namespace ueguard

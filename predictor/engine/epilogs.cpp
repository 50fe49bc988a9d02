#include "predictor/engine/epilogs.hpp"

#include <algorithm>
#include <utility>

namespace ueguard {
namespace {

bool is_on_its_nodes(const ClusterJob& job) {
  return job.state == ClusterJob::State::running || job.state == ClusterJob::State::suspended;
}

HeldJob held_job(const ClusterJob& job) { return {job.number, job.start, job.node_count}; }

void note_jobs_of_drained_nodes(Review& review) {
  std::map<std::size_t, std::vector<HeldJob>> jobs;
  for (std::size_t i = 0; i < review.nodes.size(); ++i) {
    if (is_ours(review.nodes[i].facts.holder)) jobs.try_emplace(i);
  }
  auto before = std::exchange(review.state.held_jobs, {});
  if (jobs.empty()) return;
  for (const ClusterJob& job : review.view.jobs) {
    for (const std::size_t i : job.nodes) {
      if (const auto held = jobs.find(i); held != jobs.end()) held->second.push_back(held_job(job));
    }
  }
  for (auto& [i, present] : jobs) {
    const ClusterNode& node = review.view.nodes[i];
    const auto known = before.find(node.name);
    const bool same = known != before.end() && known->second.jobs == present && !node.unsettled;
    const Time changed = same ? known->second.changed : review.now;
    // Nodes are read before jobs, so only a later view shows whether an epilog still runs.
    review.state.held_jobs[node.name] = {std::move(present), changed,
                                         node.read.value_or(review.now) > changed};
  }
}

}  // namespace

bool may_have_run_epilog(const std::string& node, const SavedState& state, Cluster& cluster) {
  const auto held = state.held_jobs.find(node);
  if (held == state.held_jobs.end() || !held->second.settled) return true;
  return !std::all_of(held->second.jobs.begin(), held->second.jobs.end(), [&](const HeldJob& job) {
    const auto fresh = cluster.job(std::to_string(job.number));
    return fresh && is_on_its_nodes(*fresh) && held_job(*fresh) == job;
  });
}

void take_epilog_failures(Review& review) {
  for (std::size_t i = 0; i < review.nodes.size(); ++i) {
    NodeFacts& facts = review.nodes[i].facts;
    const std::string& name = review.view.nodes[i].name;
    facts.unsettled |= !review.log_is_read;
    if (!is_ours(facts.holder) || !review.state.controller_log.tells_of(name)) continue;
    facts.epilog_failed = may_have_run_epilog(name, review.state, review.cluster);
    if (facts.epilog_failed) continue;
    review.log.info("ignoring a logged failure of an epilog on " + name +
                    ": no job has left that node, so the line may be a user's text");
  }
  if (review.log_is_read) note_jobs_of_drained_nodes(review);
}

}  // namespace ueguard

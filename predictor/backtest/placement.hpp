// One run of a workload over a history: when each job starts, and on which of the log's nodes.
// Checkpoints and UEs do not move jobs, so one placement serves every checkpoint policy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "predictor/backtest/timeline.hpp"
#include "predictor/backtest/workload.hpp"
#include "predictor/domain/settings.hpp"

namespace ueguard {

// What all placements of a replay share.
struct Scene {
  const History& history;
  const Timeline& timeline;
  const Workload& workload;
  const Settings& settings;
  std::uint64_t seed = 1;

  // The share of the jobs' nodes that are not anonymous.
  double listed_share() const {
    return workload.named() ? 1 : std::min(1.0 * timeline.nodes / workload.machine_nodes, 1.0);
  }
};

enum class DrainRule { never, ce_count, prediction };

struct PlacementRules {
  bool steer = false;
  DrainRule drain = DrainRule::never;
};

struct PlacedJob {
  Time start;
  // Its nodes in Placement::nodes end here, and begin where those of the job before it end.
  std::size_t end_node = 0;
};

struct NodeRange {
  const NodeId* first;
  const NodeId* last;

  const NodeId* begin() const { return first; }
  const NodeId* end() const { return last; }
  std::size_t size() const { return last - first; }
};

struct Placement {
  // jobs[i] is traced[i], placed. They are in order of their start, which is in the log's time.
  const TraceJob* traced = nullptr;
  std::vector<PlacedJob> jobs;
  // Anonymous nodes are not listed.
  std::vector<NodeId> nodes;

  std::vector<Flip> drains;
  NodeHours drained_idle;
  // Over all jobs.
  Duration added_wait{};

  Time end_of(std::size_t job) const { return jobs[job].start + traced[job].run; }
  NodeRange nodes_of(std::size_t job) const {
    return {nodes.data() + (job > 0 ? jobs[job - 1].end_node : 0),
            nodes.data() + jobs[job].end_node};
  }
};

// Fills `placement`, reusing its memory. Placements of one `number` start at the same point of the
// trace and with the same random numbers, so they differ only by what their rules do.
void place(const Scene& scene, std::size_t number, PlacementRules rules, Placement& placement);

}  // namespace ueguard

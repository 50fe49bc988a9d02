// A job trace made ready for a replay: fitted to its machine, and looped to outlast the log.
#pragma once

#include <cstdint>
#include <vector>

#include "predictor/backtest/job_trace.hpp"
#include "predictor/risk/walk_forward.hpp"

namespace ueguard {

struct Workload {
  struct End {
    Time time;
    std::size_t job = 0;
  };

  std::uint32_t machine_nodes = 0;
  // By start. They never overfill the machine. The first loop starts at 0 and lasts `period`.
  std::vector<TraceJob> jobs;
  std::vector<End> ends;
  Seconds period{};
  Seconds longest_run{};
  // The jobs of one loop that waited because they would have overfilled the machine.
  std::size_t waited = 0;

  // Set where jobs run on the nodes that they name. Nodes that the log lacks get the ids after its
  // own. TraceJob::first_named points into `named_nodes`.
  std::vector<NodeId> machine;
  std::vector<NodeId> named_nodes;
  // Set where, moreover, the trace and the log overlap: the moment in the first loop at which the
  // log really began.
  std::optional<Seconds> true_phase;

  bool named() const { return !machine.empty(); }
};

// Node names are used if any of them is in the log. Throws an Error if the loops hold too many
// jobs.
Workload workload_of(const JobTrace& trace, const Walk& walk);

}  // namespace ueguard

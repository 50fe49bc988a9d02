// What the engine remembers from one review to the next, and across a restart.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "predictor/engine/controller_log.hpp"
#include "predictor/policy/stake.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

struct SavedJob {
  JobMemory memory;
  // When the program of the run in `memory` was first seen running, where a Prolog may delay it.
  std::optional<Time> launched;
};

// A job's token without its figures, and what tells the job from a later one with the same id.
struct SavedToken {
  std::string text;
  std::uint32_t user = 0;
  Time submitted;
  std::uint32_t restarts = 0;
};

// One run of a job on a node that ueguard holds drained.
struct HeldJob {
  std::uint32_t number = 0;
  Time start;
  std::uint32_t node_count = 0;

  bool operator==(const HeldJob& other) const {
    return number == other.number && start == other.start && node_count == other.node_count;
  }
};

// The jobs on such a node, when slurmctld's log was last read to its end.
struct HeldJobs {
  std::vector<HeldJob> jobs;
  // When they were last seen to change, or an epilog to run.
  Time changed;
  // The node has been read since then.
  bool settled = false;
};

struct SavedState {
  // By NodeName, job id and partition. Nodes and jobs with nothing to remember are left out.
  std::map<std::string, NodeMemory> nodes;
  std::map<std::string, SavedJob> jobs;
  std::map<std::string, Stake> stakes;
  FleetMemory fleet;
  LogReading controller_log;
  // By NodeName.
  std::map<std::string, HeldJobs> held_jobs;
  // By job id, in case someone overwrites an AdminComment.
  std::map<std::string, SavedToken> tokens;
  // Decisions so far, by action.
  std::map<std::string, std::uint64_t> totals;
};

// A state that cannot be read is reported in `problem`, and the engine then goes by Slurm's fields.
SavedState load_state(const Store& store, std::string* problem = nullptr);
void save_state(const SavedState& state, Store& store);

}  // namespace ueguard

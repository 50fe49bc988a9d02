// What the engine remembers from one review to the next, and across a restart.
#pragma once

#include <cstdint>
#include <map>
#include <string>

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

struct SavedState {
  // By NodeName, job id and partition. Nodes and jobs with nothing to remember are left out.
  std::map<std::string, NodeMemory> nodes;
  std::map<std::string, SavedJob> jobs;
  std::map<std::string, Stake> stakes;
  FleetMemory fleet;
  LogReading controller_log;
  // By job id, in case someone overwrites an AdminComment.
  std::map<std::string, SavedToken> tokens;
  // Decisions so far, by action.
  std::map<std::string, std::uint64_t> totals;
};

// A state that cannot be read is reported in `problem`, and the engine then goes by Slurm's fields.
SavedState load_state(const Store& store, std::string* problem = nullptr);
void save_state(const SavedState& state, Store& store);

}  // namespace ueguard

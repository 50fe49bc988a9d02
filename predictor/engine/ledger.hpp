// What the engine must remember from one review to the next that Slurm does not keep for it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "predictor/policy/stake.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

struct NodeMemory {
  // The node was last seen out of service then, with evidence up to `answered`. Whoever brought it
  // back has answered that evidence, so only newer evidence drains it again.
  std::optional<Time> held_until;
  std::optional<Time> answered;
  // Since when it has called for a drain, and what the audit trail last said of that.
  std::optional<Time> bad_since;
  std::string noted;
  // When this engine drained it, for as long as that drain lasts.
  std::optional<Time> drained;

  bool is_new(Time evidence) const {
    return (!held_until || evidence >= *held_until) && (!answered || evidence > *answered);
  }
};

struct Ledger {
  std::map<std::string, NodeMemory> nodes;
  // By partition.
  std::map<std::string, Stake> stakes;
  // The last hour's requests, by job. A controller that crashes forgets its last seconds, tokens
  // and all.
  std::map<std::string, Time> asked;
  // When a job would have been asked, by its id, while checkpoints are only observed.
  std::map<std::string, Time> would_ask;
  // A job had no step to signal that started before this. It is not stored.
  std::map<std::string, Time> no_step_before;
  // Decisions so far, by action.
  std::map<std::string, std::uint64_t> totals;
};

Ledger load_ledger(const Store& store);
void save_ledger(const Ledger& ledger, Store& store);

}  // namespace ueguard

// What the decision core returns: actions with their reasons, and when to ask it again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "predictor/domain/time.hpp"

namespace ueguard {

enum class ActionType : std::uint8_t {
  checkpoint,
  would_checkpoint,
  unanswered,  // a job that reports its checkpoints did not report this one
  drain,
  keep_drained,  // a drain on a prediction becomes one after a UE
  would_drain,
  drain_held,
  undrain,
  resumed,    // an admin has ended a drain
  dismissed,  // an admin has called the node's part in a burst bogus
  breaker,
  grade,
  unhealthy,  // something else has found a fault on a node that ueguard holds drained
  check,      // start [drain] check
  hand_over,  // the risk has faded, and the node stays drained for that other fault
};

// "would-drain".
std::string_view name_of(ActionType type);
std::optional<ActionType> parse_action_type(std::string_view name);

enum class Reason : std::uint8_t {
  risk,          // it has reached the threshold, or a grade's bound
  ue,            // a DIMM has failed
  node_drained,  // the job requeues, and so can leave a drained node
  faded,
  no_report,
  admin,
  burst,
};

// "node-drained".
std::string_view name_of(Reason reason);

// What stands in the way of an action that is due.
enum class Obstacle : std::uint8_t {
  none,
  mode,  // the mode is not `act`, or the core may not act
  breaker,
  burst,  // the breaker spared the node, and no admin has said what to do
  max_nodes,
  max_per_partition,
  max_per_hour,
  in_transition,  // the node is powering up or rebooting
  out_of_service,
  failed,       // the last try did
  no_receiver,  // the job has no step that is older than min_interval
  check,        // [drain] check has yet to pass
};

struct Action {
  ActionType type{};
  Reason reason{};
  Obstacle obstacle = Obstacle::none;
  // The node's or job's place in the list that the core was given. For the breaker, how many nodes
  // turned bad.
  std::size_t subject = 0;
};

struct Plan {
  // In the order in which to carry them out.
  std::vector<Action> actions;
  // If no fact changes, there is nothing to do before this.
  Time next = Time::max();
  // A change that is expected at any moment needs an answer, so ask as often as is cheap.
  bool watchful = false;
};

// An action as Slurm's fields record it. By it an engine takes over from another.
struct PastAction {
  ActionType type{};
  Time time;
};

// After each failure in a row the wait doubles, from 5 s up to about 20 minutes.
struct Retry {
  std::uint32_t failures = 0;
  Time at;

  void note_failure(Time now) { at = now + 5s * (1 << std::min(failures++, 8U)); }
};

}  // namespace ueguard

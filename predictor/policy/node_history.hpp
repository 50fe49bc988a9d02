// How a node's memory follows what has become of it: who ended a drain, and what that answers.
#pragma once

#include <optional>

#include "predictor/policy/node.hpp"

namespace ueguard {

// Takes in what another engine did, as far as Slurm's fields tell.
void take_over(Node& node, FleetMemory& fleet, Time now);

// Returns whether an admin has just ended ueguard's drain.
bool follow_drain(Node& node, Time controller_start, Time now);

// Looks for another fault on a node that ueguard holds drained. Returns whether it found a new one.
bool find_other_fault(Node& node, Time now);

// Sets the verdict's `ue`. With `until_answered`, a UE stays open past its first day.
void find_open_ue(Node& node, bool until_answered, Time now);

// When the verdict's UE came: at its date or, if that lay ahead, when it was first seen.
std::optional<Time> open_ue_time(const Node& node);

// Notes that a drain, whether new or not, is in force now.
void see_drained(Node& node, Time now);

// Only later errors can drain the node.
void answer_everything(Node& node, Time now);

}  // namespace ueguard

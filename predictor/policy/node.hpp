// A node as the decision core sees it: the facts, what it remembers, and its verdict.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "predictor/policy/action.hpp"
#include "predictor/policy/drain.hpp"
#include "predictor/policy/grade.hpp"

namespace ueguard {

// Who keeps a node out of service.
enum class Holder : std::uint8_t {
  nobody,
  prediction,    // ueguard, until the risk fades
  ue,            // ueguard, until an admin resumes the node
  slurm,         // it stopped answering, or is rebooting
  health_check,  // a program that will resume it by itself
  admin,
};

inline bool is_ours(Holder holder) { return holder == Holder::prediction || holder == Holder::ue; }

// A DRAM UE, or a GPU's fault that is as bad.
struct NodeUe {
  // As logged, so it may lie ahead.
  Time time;
  // When the module in its slot was last replaced or, if it is a GPU, reset.
  std::optional<Time> replaced;
};

// How [drain] check stands. A pass counts only in the review that learns of it.
enum class Check : std::uint8_t { unset, idle, running, passed };

// So many checks run at once.
inline constexpr std::size_t kMostChecks = 8;

struct NodeFacts {
  Hazard hazard;
  // Without the peak in the hour after an error.
  Hazard lasting;
  // The part of that which may not drain it: the site's own history has not borne it out, or it
  // rests on deaths under one user's jobs.
  Hazard unproven;
  // The usual rate of its kind of node, over the fleet's.
  double kind_factor = 1;
  // A module that is still in place had a UE in the last week.
  bool fresh_ue = false;
  // Its hazard rests on no more than one corrected error on each DIMM.
  bool lone_errors = false;
  // The last error that bears on the hazard.
  std::optional<Time> last_error;
  // From oldest_ue_of_interest() on.
  std::vector<NodeUe> ues;
  NodeHours stake;
  // Indices into FleetFacts::partition_sizes.
  std::vector<std::size_t> partitions;

  // Its state in Slurm, and when that was read, if not just now.
  std::optional<Time> read;
  Holder holder = Holder::nobody;
  bool down = false;
  bool rebooting = false;
  bool reboot_ends_drain = false;
  // It is rebooting, or a drain would requeue the job for which it is being powered up.
  bool in_transition = false;
  // Slurm may yet find a reason of its own to drain it.
  bool unsettled = false;
  std::optional<Time> boot;

  // When its Reason was last written.
  std::optional<Time> reason_time;
  // Someone has written a Reason of ueguard's again, and what they added, if anything.
  bool reason_rewritten = false;
  std::string reason_addition;
  // slurmctld has logged this since the last review.
  bool epilog_failed = false;
  Check check = Check::unset;

  // What Slurm's fields say of ueguard's last action on it, and of its threshold.
  std::optional<PastAction> last_action;
  std::optional<Probability> shown_threshold;
  // False if another engine drained it for errors that this one's store lacks.
  bool history_known = true;
};

// A person has seen the node as it was until `until`, with its errors up to `evidence`.
struct Answer {
  std::optional<Time> until;
  std::optional<Time> evidence;

  bool leaves_open(Time error) const { return error >= until && error > evidence; }
};

// A fault that would have drained the node, if ueguard had not done so already.
struct OtherFault {
  // A later kind takes the place of an earlier one.
  enum class Kind : std::uint8_t { health_check, addition, epilog };

  Kind kind{};
  Time time;
  // As NodeFacts::reason_addition.
  std::string addition;
};

// One of ueguard's drains, from when it is made until a person or the risk's fading ends it.
struct DrainMemory {
  Time since;
  bool after_ue = false;
  // The threshold that its prediction passed.
  std::optional<Probability> threshold;
  // When the node was last seen drained, its last UE by then, and its state.
  Time seen;
  std::optional<Time> last_ue;
  bool was_down = false;
  // A reboot that will end the drain was asked for after this, and is not over.
  std::optional<Time> reboot_asked;
  // Something other than a person has undone it, so it is to be made again.
  bool undone = false;
  // The store has held the errors behind it, though they may have been forgotten since.
  bool evidence_seen = false;
  // Its Reason has been seen in a form in which a rewriting shows.
  bool reason_seen = false;
  std::optional<OtherFault> other_fault;
  // How the last check ended, if it failed, and when the next may start.
  std::string check_failure;
  Retry check_retry;
};

struct NodeMemory {
  GradeMemory grade;
  std::optional<DrainMemory> drain;
  Answer ues_answered;
  Answer risk_answered;
  // The first UE that has called for a drain and has not been answered.
  std::optional<Time> open_ue;
  // For each UE that was dated ahead, when it was first seen.
  std::map<Time, Time> seen_ahead;
  // Its last boot, which Slurm forgets at a resume or a restart, until the node registers.
  std::optional<Time> boot;
  // Since when it has called for a drain.
  std::optional<Time> bad_since;
  // The breaker spared it.
  bool in_burst = false;
  // The last would-drain or drain-held, which is not repeated at each review.
  std::optional<Action> noted;
  // The time of the last action in Slurm's fields that this memory has taken in.
  std::optional<Time> last_action;
  Retry retry;
};

struct NodeVerdict {
  enum class Call : std::uint8_t {
    none,
    ue,          // a UE calls for a drain
    prediction,  // the risk does
    unproven,    // the risk would, but for its unproven part
    answered,    // a person has brought the node back since that evidence
  };

  DrainVerdict drain;
  Call call = Call::none;
  Obstacle obstacle = Obstacle::none;
  // Its last UE that is not answered, as an index into NodeFacts::ues.
  std::optional<std::size_t> ue;
  Time next = Time::max();

  bool calls_for_drain() const { return call == Call::ue || call == Call::prediction; }
};

struct Node {
  NodeFacts facts;
  NodeMemory memory;
  NodeVerdict verdict;

  Grade grade() const { return memory.grade.grade; }
  // It counts toward no cap, and not toward the breaker.
  bool is_quiet() const { return !memory.drain && !memory.bad_since; }
};

// A UE calls for a drain if it is under a day old, and from then on until it is answered.
inline Time oldest_ue_of_interest(const NodeMemory& memory, Time now) {
  return std::min<Time>(now - Days(1), memory.open_ue.value_or(now));
}

// When the breaker tripped, if it has not been reset since, and when an admin last gave each order.
struct Breaker {
  std::optional<Time> tripped;
  std::optional<Time> reset;
  std::optional<Time> burst_confirmed;
  std::optional<Time> burst_dismissed;
};

struct FleetFacts {
  std::size_t nodes = 0;
  std::vector<std::size_t> partition_sizes;
  // What its nodes have had of late.
  Hazard rate;
  Breaker breaker;
  Time controller_start;
};

struct FleetMemory {
  // Those of the last hour.
  std::vector<Time> drains;
};

}  // namespace ueguard

#include "predictor/policy/node_history.hpp"

#include <algorithm>

namespace ueguard {
namespace {

// Slurm's record of a drain has the start of its review, and its Reason comes a little later.
constexpr Seconds kLongestReview = 1min;

void extend(Answer& answer, Time until, std::optional<Time> evidence) {
  answer.until = std::max<std::optional<Time>>(answer.until, until);
  answer.evidence = std::max(answer.evidence, evidence);
}

Time arrival_of(const NodeUe& ue, const NodeMemory& memory) {
  const auto seen = memory.seen_ahead.find(ue.time);
  return seen == memory.seen_ahead.end() ? ue.time : seen->second;
}

void adopt_drain(Node& node, Time since, FleetMemory& fleet) {
  DrainMemory& drain = node.memory.drain.emplace();
  drain.since = drain.seen = since;
  drain.last_ue = since;
  drain.after_ue = node.facts.holder != Holder::prediction;
  drain.threshold = node.facts.shown_threshold;
  fleet.drains.push_back(since);
  if (node.facts.holder != Holder::ue) return;
  // The drain still stands, so nobody has answered its UE.
  node.memory.ues_answered = {};
  node.memory.open_ue = oldest_ue_of_interest(node.memory, since);
}

// A reboot with nextstate=RESUME ends a drain, and may pass between two reviews. A controller that
// crashes forgets its last seconds, the drain's record with the drain.
bool was_undone(const DrainMemory& drain, const NodeFacts& node, Time controller_start) {
  if (node.holder == Holder::health_check) return true;
  // A drain that ends before the node has booted was ended by a person. Slurm forgets a node's boot
  // at a resume, and when the controller starts.
  const bool restarted = controller_start >= drain.seen;
  if (drain.reboot_asked && (node.boot ? node.boot >= drain.reboot_asked : restarted)) return true;
  if (!drain.was_down && node.boot > drain.seen) return true;
  const bool on_record = node.last_action && node.last_action->time >= drain.since &&
                         node.last_action->type != ActionType::would_drain;
  return restarted && !on_record;
}

// NHC keeps the words of a drained node's Reason, but writes them again when a check fails.
std::optional<OtherFault> fault_in_reason(Node& node, Time now) {
  const NodeFacts& facts = node.facts;
  DrainMemory& drain = *node.memory.drain;
  drain.reason_seen |= !facts.reason_rewritten;
  // The Reasons of release 0.1.0 look rewritten from the start.
  const bool sure = drain.reason_seen || facts.reason_time > drain.since + kLongestReview;
  if (!facts.reason_rewritten || !sure) return std::nullopt;
  using Kind = OtherFault::Kind;
  return OtherFault{facts.reason_addition.empty() ? Kind::health_check : Kind::addition,
                    facts.reason_time.value_or(now), facts.reason_addition};
}

}  // namespace

void take_over(Node& node, FleetMemory& fleet, Time now) {
  NodeMemory& memory = node.memory;
  const auto& last = node.facts.last_action;
  if (last && last->time > memory.last_action) {
    memory.last_action = last->time;
    const Time time = std::min(last->time, now);
    const bool faded = last->type == ActionType::undrain || last->type == ActionType::hand_over;
    // Slurm stores the record even where it refuses the change of state.
    const bool refused = faded && is_ours(node.facts.holder);
    if (last->type == ActionType::drain) {
      adopt_drain(node, time, fleet);
    } else if (last->type != ActionType::would_drain && !refused) {
      memory.drain.reset();
      extend(memory.risk_answered, time, time);
      if (!faded) extend(memory.ues_answered, time, time);
    }
  }
  // Someone has overwritten the record, and only the Reason tells whose drain it is.
  if (is_ours(node.facts.holder) && !memory.drain) {
    FleetMemory uncounted;
    adopt_drain(node, now, uncounted);
  }
}

bool follow_drain(Node& node, Time controller_start, Time now) {
  NodeMemory& memory = node.memory;
  const NodeFacts& facts = node.facts;
  if (facts.holder == Holder::admin) extend(memory.risk_answered, now, facts.last_error);
  if (!memory.drain) return false;
  DrainMemory& drain = *memory.drain;
  if (is_ours(facts.holder)) drain.undone = false;
  if (drain.undone) return false;
  // An admin who gives the drain a reason of their own has seen it, and goes on with it.
  if (is_ours(facts.holder) || facts.holder == Holder::admin || facts.rebooting) return false;
  drain.undone = was_undone(drain, facts, controller_start);
  if (drain.undone) return false;
  if (drain.after_ue) extend(memory.ues_answered, drain.seen, drain.last_ue);
  extend(memory.risk_answered, drain.seen,
         std::min<std::optional<Time>>(facts.last_error, drain.seen));
  memory.drain.reset();
  memory.bad_since.reset();
  return true;
}

bool find_other_fault(Node& node, Time now) {
  if (!is_ours(node.facts.holder)) return false;
  auto found = fault_in_reason(node, now);
  if (node.facts.epilog_failed) found = OtherFault{OtherFault::Kind::epilog, now, ""};
  auto& known = node.memory.drain->other_fault;
  if (!found || (known && found->kind < known->kind)) return false;
  const bool is_new = !known || found->kind != known->kind;
  known = std::move(found);
  return is_new;
}

void find_open_ue(Node& node, bool until_answered, Time now) {
  NodeMemory& memory = node.memory;
  if (!until_answered && !memory.drain) memory.open_ue.reset();
  const Time oldest = oldest_ue_of_interest(memory, now);
  memory.seen_ahead.erase(memory.seen_ahead.begin(), memory.seen_ahead.lower_bound(oldest));
  std::optional<Time> first;
  for (std::size_t i = 0; i < node.facts.ues.size(); ++i) {
    const NodeUe& ue = node.facts.ues[i];
    if (ue.time > now) memory.seen_ahead.emplace(ue.time, now);
    const Time time = arrival_of(ue, memory);
    if (time < oldest || ue.replaced >= time || !memory.ues_answered.leaves_open(time)) continue;
    first = std::min(time, first.value_or(time));
    if (time >= open_ue_time(node)) node.verdict.ue = i;
  }
  // Under a drain that was just taken over, the facts may not reach back to its UE yet.
  if (first || node.facts.holder != Holder::ue) memory.open_ue = first;
}

std::optional<Time> open_ue_time(const Node& node) {
  if (!node.verdict.ue) return std::nullopt;
  return arrival_of(node.facts.ues[*node.verdict.ue], node.memory);
}

void see_drained(Node& node, Time now) {
  DrainMemory& drain = *node.memory.drain;
  if (!node.facts.reboot_ends_drain) {
    drain.reboot_asked.reset();
  } else if (!drain.reboot_asked) {
    drain.reboot_asked = drain.seen;
  }
  drain.seen = std::max(drain.since, node.facts.read.value_or(now));
  drain.evidence_seen |= node.facts.history_known;
  drain.after_ue |= node.facts.holder == Holder::ue;
  drain.last_ue = std::max(drain.last_ue, open_ue_time(node));
  drain.was_down = node.facts.down || node.facts.rebooting;
}

void answer_everything(Node& node, Time now) {
  extend(node.memory.ues_answered, now, open_ue_time(node));
  extend(node.memory.risk_answered, now, node.facts.last_error);
}

}  // namespace ueguard

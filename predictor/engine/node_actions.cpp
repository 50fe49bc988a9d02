// Carries the core's actions on nodes out on Slurm.
#include <fmt/core.h>

#include "predictor/domain/text.hpp"
#include "predictor/domain/trust.hpp"
#include "predictor/engine/epilogs.hpp"
#include "predictor/engine/node_checks.hpp"
#include "predictor/engine/rereading.hpp"
#include "predictor/engine/wording.hpp"
#include "predictor/policy/decide.hpp"

namespace ueguard {
namespace {

constexpr Seconds kDrainProgramLimit = 1min;

Decision node_decision(const Review& review, const Action& action) {
  const AssessedNode& node = review.nodes[action.subject];
  Decision decision;
  decision.action = name_of(action.type);
  decision.node = review.view.nodes[action.subject].name;
  decision.dimm = node.dimm(review.risk.fleet());
  decision.risk = node.verdict.drain.risk.value;
  decision.threshold = node.verdict.drain.threshold.value;
  decision.exposure = node.verdict.drain.stake.value;
  decision.reason = describe(action, node, review.risk.fleet());
  return decision;
}

// Slurm has no compare-and-swap, so the node is read again just before it is changed.
bool is_still_as_seen(Review& review, const Action& action) {
  const std::size_t i = action.subject;
  ClusterNode& seen = review.view.nodes[i];
  const ClusterNode fresh = review.cluster.node(seen.name);
  seen.comment = fresh.comment;
  return holder_of(fresh) == review.nodes[i].facts.holder && fresh.reason == seen.reason &&
         !fresh.in_transition() && !(fresh.unsettled && action.type == ActionType::undrain);
}

bool drains(const Action& action) {
  return action.type == ActionType::drain || action.type == ActionType::keep_drained;
}

// Changes the node's state and names the action in its token, in one update.
void change_node(Review& review, const Action& action) {
  ClusterNode& record = review.view.nodes[action.subject];
  const AssessedNode& node = review.nodes[action.subject];
  NodeChange change;
  if (action.type == ActionType::undrain) change.state = NodeChange::State::undrain;
  if (drains(action)) {
    change.state = NodeChange::State::drain;
    change.reason = with_rewrite_mark(drain_reason(node, review.risk.fleet()));
  }
  if (action.type == ActionType::hand_over) {
    change.state = NodeChange::State::drain;
    change.reason = hand_over_reason(*node.memory.drain->other_fault);
  }
  Token token = node_token(record, node, review.risk.fleet());
  set_last_action(token, name_of(drains(action) ? ActionType::drain : action.type), review.now);
  change.comment = with_token(record.comment, token);
  review.cluster.change_nodes({record.name}, change);
  record.comment = *change.comment;
}

void run_drain_program(Review& review, std::size_t i) {
  const std::string& program = review.parameters.settings.drain.program;
  if (program.empty()) return;
  require_trusted(program, review.parameters.settings.store.database);
  const AssessedNode& node = review.nodes[i];
  const Fleet& fleet = review.risk.fleet();
  const std::string& name = review.view.nodes[i].name;
  const std::string reason = drain_reason(node, fleet);
  const auto slot = node.slot();
  const Module module = slot ? module_in(fleet, *slot) : Module();
  review.children.start({"the drain program for " + name,
                         {program, name, reason},
                         {"UEGUARD_NODE=" + name, "UEGUARD_REASON=" + reason,
                          "UEGUARD_DIMM=" + printable(node.dimm(fleet)),
                          "UEGUARD_SERIAL=" + printable(module.serial)},
                         kDrainProgramLimit});
}

void change_state(Review& review, const Action& action) {
  AssessedNode& node = review.nodes[action.subject];
  bool changed = false;
  const bool succeeded = review.attempt([&] {
    if (!is_still_as_seen(review, action)) return review.look_again_soon();
    review.record(node_decision(review, action), [&] { change_node(review, action); });
    changed = true;
  });
  if (!succeeded) note_failed(node, review.now);
  if (!changed) return;
  note_done(action, node, review.state.fleet, review.now);
  if (drains(action)) review.attempt([&] { run_drain_program(review, action.subject); });
}

// An action that leaves the node's state as it is.
void note_in_audit_trail(Review& review, const Action& action) {
  review.attempt([&] {
    review.record(node_decision(review, action));
    note_done(action, review.nodes[action.subject], review.state.fleet, review.now);
    if (action.type == ActionType::drain_held || action.type == ActionType::unhealthy) return;
    if (review.parameters.may_act && is_still_as_seen(review, action)) change_node(review, action);
  });
}

void trip_breaker(Review& review, std::size_t bad_nodes) {
  Decision decision;
  decision.action = name_of(ActionType::breaker);
  decision.reason = fmt::format(
      "{} nodes turned bad within an hour; no node is drained until `ueguard resume`", bad_nodes);
  review.attempt([&] { review.record(decision, [&] { review.switches.trip_breaker(); }); });
}

}  // namespace

void review_nodes(Review& review) {
  const Parameters& parameters = review.parameters;
  review.nodes = gather_nodes(review.view, review.store, review.risk, review.state,
                              parameters.settings, review.now);
  reread_nodes(review);
  take_epilog_failures(review);
  take_check_results(review);
  const Plan plan = decide_nodes(pointers_to<Node>(review.nodes),
                                 gather_fleet(review.view, review.risk, review.switches.breaker),
                                 review.state.fleet, parameters, review.now);
  review.look_again(plan.next);
  review.plan.watchful |= plan.watchful;
  for (const Action& action : plan.actions) {
    // Grades are published in one go, afterwards.
    if (action.type == ActionType::grade || review.gives_up()) continue;
    if (action.type == ActionType::breaker) {
      trip_breaker(review, action.subject);
    } else if (action.type == ActionType::check) {
      start_check(review, action.subject);
    } else if (drains(action) || action.reason == Reason::faded) {
      change_state(review, action);
    } else {
      note_in_audit_trail(review, action);
    }
  }
  remember_nodes(review.view, review.nodes, review.now, review.state);
}

}  // namespace ueguard

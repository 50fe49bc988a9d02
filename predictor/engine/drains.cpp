// Takes nodes out of service and gives them back, never touching what an admin has set.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "predictor/domain/text.hpp"
#include "predictor/engine/review.hpp"
#include "predictor/policy/caps.hpp"

namespace ueguard {
namespace {

constexpr Seconds kShortestDrain = 1h;
constexpr Seconds kDrainProgramLimit = 1min;
// Longer than any evidence raises a hazard enough for a drain.
constexpr Days kEvidenceLasts{90};

Decision drain_decision(const Review& review, std::size_t i, std::string action,
                        std::string_view reason) {
  const NodeOutlook& outlook = review.nodes[i];
  Decision decision;
  decision.action = std::move(action);
  decision.node = review.view.nodes[i].name;
  decision.dimm = outlook.dimm;
  decision.risk = outlook.drain.risk.value;
  decision.threshold = outlook.drain.threshold.value;
  decision.exposure = outlook.drain.stake.value;
  decision.reason = reason;
  return decision;
}

// Slurm's Reason, with ueguard's name before it.
std::string reason_for(const NodeOutlook& outlook) {
  if (outlook.call == NodeOutlook::Call::ue) return ue_reason(outlook.dimm, outlook.ue->time);
  return prediction_reason(outlook.drain.risk, outlook.dimm, outlook.drain.threshold);
}

std::string cause_of(const NodeOutlook& outlook) {
  const std::string reason = reason_for(outlook);
  return reason.substr(reason.find(' ') + 1);
}

// Makes `change` and names `action` in the node's token, in one update.
void change_node(Review& review, std::size_t i, std::string_view action, NodeChange change) {
  ClusterNode& node = review.view.nodes[i];
  Token token = node_token(node, review.nodes[i]);
  set_last_action(token, action, review.now);
  change.comment = with_token(node.comment, token);
  review.cluster.change_nodes({node.name}, change);
  node.comment = *change.comment;
}

// Slurm has no compare-and-swap, so the node is read again just before it is changed.
bool still_as_seen(Review& review, std::size_t i) {
  ClusterNode& seen = review.view.nodes[i];
  const ClusterNode fresh = review.cluster.node(seen.name);
  seen.comment = fresh.comment;
  return holder_of(fresh) == review.nodes[i].holder && fresh.reason == seen.reason &&
         !fresh.in_transition();
}

void remember_hold(Review& review, std::size_t i) {
  NodeMemory& memory = review.ledger.nodes[review.view.nodes[i].name];
  memory.held_until = review.now;
  memory.answered = std::max(memory.answered, review.nodes[i].latest_evidence());
}

void run_drain_program(Review& review, std::size_t i, const std::string& reason) {
  if (review.settings.drain.program.empty()) return;
  const NodeOutlook& outlook = review.nodes[i];
  const std::string& name = review.view.nodes[i].name;
  const auto slot = outlook.slot();
  const Module module = slot ? module_in(review.risk.fleet(), *slot) : Module();
  review.children.start(
      {"the drain program for " + name,
       {review.settings.drain.program, name, reason},
       {"UEGUARD_NODE=" + name, "UEGUARD_REASON=" + reason,
        "UEGUARD_DIMM=" + printable(outlook.dimm), "UEGUARD_SERIAL=" + printable(module.serial)},
       kDrainProgramLimit});
}

void drain_node(Review& review, std::size_t i, const std::string& action) {
  if (!still_as_seen(review, i)) return;
  NodeOutlook& outlook = review.nodes[i];
  NodeChange change;
  change.state = NodeChange::State::drain;
  change.reason = reason_for(outlook);
  review.record(drain_decision(review, i, action, cause_of(outlook)));
  change_node(review, i, "drain", change);
  outlook.holder = outlook.call == NodeOutlook::Call::ue ? Holder::ue : Holder::prediction;
  remember_hold(review, i);
  review.ledger.nodes[review.view.nodes[i].name].drained = review.now;
  run_drain_program(review, i, *change.reason);
}

// Records what was not done once, not at each review.
void note_once(Review& review, std::size_t i, const std::string& action, std::string_view why) {
  const NodeOutlook& outlook = review.nodes[i];
  NodeMemory& memory = review.ledger.nodes[review.view.nodes[i].name];
  const std::string note = fmt::format("{} {} {}", action, static_cast<int>(outlook.call), why);
  if (memory.noted == note) return;
  review.record(drain_decision(review, i, action, cause_of(outlook) + std::string(why)));
  memory.noted = note;
  if (action == "would-drain" && review.may_write) change_node(review, i, action, {});
}

bool store_has_evidence(const Review& review, NodeId host, Time drained) {
  bool found = false;
  review.store.scan_node(host, {drained - kEvidenceLasts, drained + 1s},
                         [&](const Event& event) { found |= event.kind != Kind::boot; });
  return found;
}

void lift_if_faded(Review& review, std::size_t i) {
  const ClusterNode& node = review.view.nodes[i];
  NodeOutlook& outlook = review.nodes[i];
  const auto drained = last_action(node.comment);
  // A lull in the queue, or an engine that has yet to learn the stake, is no fading of the risk.
  DrainVerdict verdict = outlook.drain;
  verdict.threshold =
      std::min(verdict.threshold, threshold_in(node.reason).value_or(Probability()));
  if (!drained || !outlook.host || outlook.ue || !verdict.faded()) return;
  if (node.down || node.unsettled) return;
  if (Duration(review.now - drained->time) * review.settings.policy.time_scale < kShortestDrain)
    return;
  // To an engine whose store lacks the errors, every node looks healthy.
  if (!store_has_evidence(review, *outlook.host, drained->time) || !still_as_seen(review, i))
    return;
  review.record(
      drain_decision(review, i, "undrain",
                     fmt::format("UE risk {}/day has faded below {}", format_percent(verdict.risk),
                                 format_percent(verdict.threshold))));
  NodeChange change;
  change.state = NodeChange::State::undrain;
  change_node(review, i, "undrain", change);
  outlook.holder = Holder::nobody;
}

// A controller that crashes forgets its last seconds. A drain that has gone with its token across
// a restart was not answered by anyone, and is judged anew.
void notice_lost_drain(Review& review, std::size_t i) {
  const auto memory = review.ledger.nodes.find(review.view.nodes[i].name);
  if (memory == review.ledger.nodes.end() || !memory->second.drained) return;
  const Time drained = *std::exchange(memory->second.drained, std::nullopt);
  const auto last = last_action(review.view.nodes[i].comment);
  const bool kept = last && last->action != "would-drain" && last->time >= drained;
  if (kept || review.view.setup.boot < drained) return;
  review.ledger.nodes.erase(memory);
  review.unfinished = true;
}

// A node that is in service while its token says "drain" was resumed by an admin.
void notice_resume(Review& review, std::size_t i) {
  const ClusterNode& node = review.view.nodes[i];
  const auto last = last_action(node.comment);
  if (!last || last->action != "drain") return;
  NodeMemory& memory = review.ledger.nodes[node.name];
  if (!memory.held_until) memory.held_until = memory.answered = last->time;
  review.record(drain_decision(review, i, "resumed",
                               "an admin resumed it; only new errors can drain it again"));
  change_node(review, i, "resumed", {});
}

// Tells an engine with another store that the admin who resumes this node has answered its UE.
void mark_admins_hold(Review& review, std::size_t i) {
  const auto last = last_action(review.view.nodes[i].comment);
  const Time ue = review.nodes[i].ue->time;
  const bool marked = last && last->action == "held" && (last->time >= ue || ue > review.now);
  if (!marked) change_node(review, i, "held", {});
}

void tend_node(Review& review, std::size_t i) {
  const NodeOutlook& outlook = review.nodes[i];
  if (outlook.holder == Holder::admin || is_ours(outlook.holder)) remember_hold(review, i);
  if (outlook.holder == Holder::nobody) notice_lost_drain(review, i);
  if (!review.may_write) return;
  if (outlook.holder == Holder::nobody) notice_resume(review, i);
  if (outlook.holder == Holder::admin && outlook.ue) mark_admins_hold(review, i);
  if (outlook.holder != Holder::prediction) return;
  if (outlook.call == NodeOutlook::Call::ue && review.settings.drain.mode == Mode::act) {
    drain_node(review, i, "keep-drained");
  } else {
    lift_if_faded(review, i);
  }
}

// Returns the nodes that call for a drain and are free to be drained.
std::vector<std::size_t> find_candidates(Review& review) {
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < review.nodes.size(); ++i) {
    const NodeOutlook& outlook = review.nodes[i];
    const ClusterNode& node = review.view.nodes[i];
    const bool free = outlook.holder == Holder::nobody || outlook.holder == Holder::slurm;
    if (outlook.calls_for_drain() && free) {
      NodeMemory& memory = review.ledger.nodes[node.name];
      if (!memory.bad_since) memory.bad_since = review.now;
      // Only a UE is worth the Reason by which Slurm brings a silent node back.
      const bool waits =
          node.in_transition() || (node.down && outlook.call != NodeOutlook::Call::ue);
      if (!waits) candidates.push_back(i);
      review.watchful |= node.in_transition();
    } else if (const auto memory = review.ledger.nodes.find(node.name);
               memory != review.ledger.nodes.end() && !is_ours(outlook.holder)) {
      memory->second.bad_since.reset();
      memory->second.noted.clear();
    }
  }
  return candidates;
}

void check_breaker(Review& review) {
  const Time since = std::max(review.now - 1h, review.switches.resumed.value_or(Time()));
  const std::size_t newly_bad =
      std::count_if(review.ledger.nodes.begin(), review.ledger.nodes.end(),
                    [&](const auto& entry) { return entry.second.bad_since > since; });
  if (review.switches.breaker || !trips_breaker(newly_bad, review.nodes.size(), review.settings)) {
    return;
  }
  review.switches.trip_breaker();
  Decision decision;
  decision.action = "breaker";
  decision.reason = fmt::format(
      "{} nodes turned bad within an hour; no node is drained until `ueguard resume`", newly_bad);
  review.record(decision);
}

DrainLoad present_load(const Review& review) {
  const Time hour_ago = review.now - 1h;
  DrainLoad load;
  load.cluster.nodes = review.nodes.size();
  for (const ClusterPartition& partition : review.view.partitions) {
    load.partitions.push_back({partition.nodes, 0});
  }
  for (std::size_t i = 0; i < review.nodes.size(); ++i) {
    if (!is_ours(review.nodes[i].holder)) continue;
    ++load.cluster.drained;
    for (const std::size_t p : review.view.nodes[i].partitions) ++load.partitions[p].drained;
    const auto last = last_action(review.view.nodes[i].comment);
    if (last && last->time > hour_ago) ++load.drained_in_last_hour;
  }
  // Tokens tell of another engine's drains, and the store of those that have ended.
  const auto decisions = review.store.decisions(hour_ago, "", "", 1'000'000);
  const std::size_t recorded = std::count_if(decisions.begin(), decisions.end(),
                                             [](const Decision& d) { return d.action == "drain"; });
  load.drained_in_last_hour = std::max(load.drained_in_last_hour, recorded);
  return load;
}

std::string_view key_of(DrainGrant grant) {
  if (grant == DrainGrant::max_nodes) return "max_nodes";
  return grant == DrainGrant::max_per_partition ? "max_per_partition" : "max_per_hour";
}

void drain_within_caps(Review& review, const std::vector<std::size_t>& candidates) {
  check_breaker(review);
  std::vector<DrainWish> wishes;
  for (const std::size_t i : candidates) {
    const NodeOutlook& outlook = review.nodes[i];
    const bool certain = outlook.call == NodeOutlook::Call::ue;
    wishes.push_back(
        {certain ? Probability{1} : outlook.drain.risk, review.view.nodes[i].partitions});
  }
  const auto grants = grant_drains(wishes, present_load(review), review.settings);
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    review.attempt([&] {
      if (review.switches.breaker) {
        note_once(review, candidates[k], "drain-held", "; the breaker has tripped");
      } else if (grants[k] != DrainGrant::granted) {
        note_once(review, candidates[k], "drain-held",
                  fmt::format("; [drain] {} is reached", key_of(grants[k])));
      } else {
        drain_node(review, candidates[k], "drain");
      }
    });
  }
}

}  // namespace

void review_drains(Review& review) {
  for (std::size_t i = 0; i < review.nodes.size(); ++i) {
    review.attempt([&] { tend_node(review, i); });
  }
  const std::vector<std::size_t> candidates = find_candidates(review);
  if (candidates.empty() || review.settings.drain.mode == Mode::off) return;
  if (review.settings.drain.mode == Mode::act) return drain_within_caps(review, candidates);
  for (const std::size_t i : candidates) {
    review.attempt([&] { note_once(review, i, "would-drain", ""); });
  }
}

}  // namespace ueguard

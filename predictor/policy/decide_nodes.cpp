// Grades, drains and the lifting of drains. Nothing here touches what an admin has set.
#include <algorithm>

#include "predictor/policy/caps.hpp"
#include "predictor/policy/decide.hpp"
#include "predictor/policy/node_history.hpp"

namespace ueguard {
namespace {

using Call = NodeVerdict::Call;

constexpr Seconds kShortestDrain = 1h;
// A node that is hardly worse than the rest is not drained, however much is at stake.
constexpr double kLeastExcessToDrain = 3;

Reason reason_for(const Node& node) {
  return node.verdict.call == Call::ue ? Reason::ue : Reason::risk;
}

class NodeDecisions {
 public:
  NodeDecisions(const std::vector<Node*>& nodes, const FleetFacts& fleet, FleetMemory& memory,
                const Parameters& parameters, Time now)
      : nodes_(nodes),
        fleet_(fleet),
        memory_(memory),
        parameters_(parameters),
        settings_(parameters.settings),
        mode_(parameters.in_force(settings_.drain.mode)),
        now_(now),
        breaker_(fleet.breaker.tripped) {}

  Plan decide() {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      judge(i);
      if (is_ours(nodes_[i]->facts.holder)) {
        review_drain(i);
      } else {
        consider_drain(i);
      }
    }
    start_checks();
    auto& drains = memory_.drains;
    const auto aged = [&](Time time) { return std::chrono::abs(now_ - time) >= 1h; };
    drains.erase(std::remove_if(drains.begin(), drains.end(), aged), drains.end());
    if (!breaker_ && mode_ == Mode::act && !candidates_.empty()) check_breaker();
    if (breaker_) spare_those_bad_after(*breaker_ - 1h);
    if (!candidates_.empty()) drain_candidates();
    for (const Node* node : nodes_) plan_.next = std::min(plan_.next, node->verdict.next);
    return std::move(plan_);
  }

 private:
  void add(ActionType type, Reason reason, std::size_t i) {
    plan_.actions.push_back({type, reason, Obstacle::none, i});
  }

  static void look_again(Node& node, Time time) {
    node.verdict.next = std::min(node.verdict.next, time);
  }

  void judge(std::size_t i) {
    Node& node = *nodes_[i];
    NodeMemory& memory = node.memory;
    node.verdict = {};
    node.verdict.drain = judge_drain(node.facts.lasting, node.facts.stake);
    if (update_grade(memory.grade, node.facts, fleet_.rate, now_)) {
      add(ActionType::grade, node.facts.fresh_ue ? Reason::ue : Reason::risk, i);
    }
    look_again(node, memory.grade.recovers.value_or(Time::max()));
    take_over(node, memory_, now_);
    if (follow_drain(node, fleet_.controller_start, now_))
      add(ActionType::resumed, Reason::admin, i);
    if (find_other_fault(node, now_)) add(ActionType::unhealthy, Reason::admin, i);
    find_open_ue(node, settings_.drain.mode == Mode::act, now_);
    if (memory.drain && !memory.drain->undone) see_drained(node, now_);
    node.verdict.call = call_for(node);
  }

  Hazard least_to_drain(const NodeFacts& facts) const {
    return fleet_.rate * facts.kind_factor * kLeastExcessToDrain;
  }

  Call call_for(const Node& node) const {
    const NodeFacts& facts = node.facts;
    if (node.verdict.ue) return Call::ue;
    const Hazard least = least_to_drain(facts);
    const bool predicted = facts.last_error && node.verdict.drain.due() &&
                           std::max(facts.hazard, facts.lasting) >= least;
    if (predicted && node.memory.risk_answered.leaves_open(*facts.last_error)) {
      const Hazard proven = facts.lasting - facts.unproven;
      const bool enough = proven >= least && judge_drain(proven, facts.stake).due();
      return enough ? Call::prediction : Call::unproven;
    }
    const auto& ues_answered = node.memory.ues_answered.until;
    return predicted || (facts.fresh_ue && ues_answered) ? Call::answered : Call::none;
  }

  // A node that ueguard holds drained.
  void review_drain(std::size_t i) {
    Node& node = *nodes_[i];
    plan_.watchful |= node.facts.rebooting;
    if (node.facts.holder != Holder::prediction || !parameters_.may_act) return;
    // A lull in the queue, or an engine that has yet to learn the stake, is no fading of the risk.
    const auto& passed = node.memory.drain->threshold;
    DrainVerdict& verdict = node.verdict.drain;
    if (passed) verdict.threshold = std::min(verdict.threshold, *passed);
    if (now_ < node.memory.retry.at) return look_again(node, node.memory.retry.at);
    if (node.verdict.call == Call::ue) {
      if (mode_ == Mode::act) add(ActionType::keep_drained, Reason::ue, i);
      return;
    }
    // Beside the largest jobs, even a sound node's risk is above the threshold.
    const bool like_the_rest =
        std::max(node.facts.hazard, node.facts.lasting) < least_to_drain(node.facts) * kFadedShare;
    if (!(verdict.faded() || like_the_rest) || (!passed && node.grade() == Grade::risk)) return;
    const Time earliest =
        node.memory.drain->since + whole_seconds(kShortestDrain / settings_.policy.time_scale);
    if (now_ < earliest) return look_again(node, parameters_.review_at_or_after(earliest));
    // To an engine whose store lacks the errors, every node looks healthy.
    if (node.memory.drain->evidence_seen && !node.facts.down && !node.facts.unsettled) give_back(i);
  }

  void give_back(std::size_t i) {
    Node& node = *nodes_[i];
    const DrainMemory& drain = *node.memory.drain;
    const Check check = node.facts.check;
    if (check == Check::unset || check == Check::passed) {
      add(drain.other_fault ? ActionType::hand_over : ActionType::undrain, Reason::faded, i);
      // Its place under the caps is free then.
      return look_again(node, parameters_.soon_after(now_));
    }
    node.verdict.obstacle = Obstacle::check;
    if (now_ < drain.check_retry.at) return look_again(node, drain.check_retry.at);
    plan_.watchful = true;
    if (check == Check::idle) unchecked_.push_back(i);
  }

  // Those that have waited longest go first, so that checks that hang keep no other from its turn.
  void start_checks() {
    if (unchecked_.empty()) return;
    std::stable_sort(unchecked_.begin(), unchecked_.end(), [&](std::size_t a, std::size_t b) {
      return nodes_[a]->memory.drain->check_retry.at < nodes_[b]->memory.drain->check_retry.at;
    });
    std::size_t running = std::count_if(nodes_.begin(), nodes_.end(), [](const Node* node) {
      return node->facts.check == Check::running;
    });
    for (const std::size_t i : unchecked_) {
      if (running++ < kMostChecks) add(ActionType::check, Reason::faded, i);
    }
  }

  // Any other node.
  void consider_drain(std::size_t i) {
    Node& node = *nodes_[i];
    NodeMemory& memory = node.memory;
    if (node.verdict.calls_for_drain() && memory.in_burst && !breaker_) follow_order(i);
    if (!node.verdict.calls_for_drain()) {
      if (memory.drain && memory.drain->undone) memory.drain.reset();
      memory.bad_since.reset();
      memory.noted.reset();
      memory.in_burst = false;
      memory.retry = {};
      return;
    }
    if (!memory.bad_since) memory.bad_since = now_;
    const NodeFacts& facts = node.facts;
    plan_.watchful |= facts.in_transition || facts.holder == Holder::health_check;
    // Only a UE is worth the Reason by which Slurm brings a silent node back.
    const bool free = facts.holder == Holder::nobody ||
                      (facts.holder == Holder::slurm && node.verdict.call == Call::ue);
    if (facts.in_transition) {
      node.verdict.obstacle = Obstacle::in_transition;
    } else if (!free) {
      node.verdict.obstacle = Obstacle::out_of_service;
    } else {
      candidates_.push_back(i);
    }
  }

  // What an admin has said of the burst that the node was in.
  void follow_order(std::size_t i) {
    Node& node = *nodes_[i];
    const Breaker& orders = fleet_.breaker;
    const bool failed_since = node.verdict.ue && open_ue_time(node) > orders.reset;
    if (orders.burst_confirmed >= node.memory.bad_since) {
      node.memory.in_burst = false;
    } else if (failed_since) {
      // It counts toward the breaker anew, since the burst may be going on.
      node.memory.in_burst = false;
      node.memory.bad_since = now_;
    } else if (orders.burst_dismissed >= node.memory.bad_since) {
      add(ActionType::dismissed, Reason::admin, i);
      answer_everything(node, now_);
      node.verdict.call = Call::answered;
    }
  }

  void drain_candidates() {
    // Certain failures first, then the highest risks.
    const auto weight = [&](std::size_t i) {
      const NodeVerdict& verdict = nodes_[i]->verdict;
      return verdict.call == Call::ue ? 1 : verdict.drain.risk.value;
    };
    std::stable_sort(candidates_.begin(), candidates_.end(),
                     [&](std::size_t a, std::size_t b) { return weight(a) > weight(b); });
    DrainCaps caps(fleet_, settings_, memory_.drains.size());
    for (const Node* node : nodes_) {
      const bool undone = node->memory.drain && node->memory.drain->undone;
      if (undone || is_ours(node->facts.holder)) caps.count_held(node->facts.partitions);
    }
    for (const std::size_t i : candidates_) {
      Node& node = *nodes_[i];
      node.verdict.obstacle = obstacle_to_drain(node, caps);
      if (node.verdict.obstacle == Obstacle::none) {
        add(ActionType::drain, reason_for(node), i);
      } else {
        hold_back(i);
      }
    }
  }

  bool counts_toward_breaker(const Node& node) const {
    return node.memory.bad_since > fleet_.breaker.reset;
  }

  // The hour need not be the last: a pause or a maintenance may have kept a burst waiting.
  void check_breaker() {
    std::vector<Time> all;
    std::vector<Time> undrained;
    for (const Node* node : nodes_) {
      if (!counts_toward_breaker(*node)) continue;
      all.push_back(*node->memory.bad_since);
      if (!node->memory.drain) undrained.push_back(all.back());
    }
    std::sort(all.begin(), all.end());
    std::sort(undrained.begin(), undrained.end());
    for (const Time end : undrained) {
      const auto first = std::upper_bound(all.begin(), all.end(), end - 1h);
      const std::size_t count = std::upper_bound(first, all.end(), end) - first;
      if (!trips_breaker(count, fleet_.nodes, settings_)) continue;
      breaker_ = now_;
      add(ActionType::breaker, Reason::burst, count);
      return spare_those_bad_after(end - 1h);
    }
  }

  void spare_those_bad_after(Time time) {
    for (Node* node : nodes_) {
      NodeMemory& memory = node->memory;
      memory.in_burst |= counts_toward_breaker(*node) && memory.bad_since > time && !memory.drain;
    }
  }

  Obstacle obstacle_to_drain(const Node& node, DrainCaps& caps) const {
    if (mode_ != Mode::act) return Obstacle::mode;
    if (now_ < node.memory.retry.at) return Obstacle::failed;
    // This drain was granted once, and has kept its place under the caps.
    if (node.memory.drain) return Obstacle::none;
    if (breaker_) return Obstacle::breaker;
    return node.memory.in_burst ? Obstacle::burst : caps.grant(node.facts.partitions);
  }

  void hold_back(std::size_t i) {
    Node& node = *nodes_[i];
    const Obstacle obstacle = node.verdict.obstacle;
    if (obstacle == Obstacle::failed) return look_again(node, node.memory.retry.at);
    if (obstacle == Obstacle::max_per_hour && settings_.drain.max_per_hour > 0) {
      const auto& drains = memory_.drains;
      const Time first = drains.empty() ? now_ : *std::min_element(drains.begin(), drains.end());
      look_again(node, parameters_.review_at_or_after(first + 1h));
    }
    if (mode_ == Mode::off) return;
    const Action note{obstacle == Obstacle::mode ? ActionType::would_drain : ActionType::drain_held,
                      reason_for(node), obstacle, i};
    const auto& noted = node.memory.noted;
    if (!noted || noted->reason != note.reason || noted->obstacle != note.obstacle) {
      plan_.actions.push_back(note);
    }
  }

  const std::vector<Node*>& nodes_;
  const FleetFacts& fleet_;
  FleetMemory& memory_;
  const Parameters& parameters_;
  const Settings& settings_;
  const Mode mode_;
  const Time now_;
  std::optional<Time> breaker_;
  // The nodes that call for a drain and are free to be drained.
  std::vector<std::size_t> candidates_;
  // The nodes that would be given back, and whose check may start.
  std::vector<std::size_t> unchecked_;
  Plan plan_;
};

void note_drained(const Action& action, Node& node, FleetMemory& fleet, Time now) {
  NodeMemory& memory = node.memory;
  if (!memory.drain) fleet.drains.push_back(now);
  DrainMemory drain;
  if (action.type == ActionType::keep_drained) drain.other_fault = memory.drain->other_fault;
  drain.reason_seen = true;
  memory.drain = drain;
  memory.drain->since = now;
  memory.drain->threshold = node.verdict.drain.threshold;
  memory.noted.reset();
  node.facts.holder = action.reason == Reason::ue ? Holder::ue : Holder::prediction;
  see_drained(node, now);
}

void note_lifted(Node& node, Time now) {
  const auto& fault = node.memory.drain->other_fault;
  node.facts.holder = !fault                                          ? Holder::nobody
                      : fault->kind == OtherFault::Kind::health_check ? Holder::health_check
                                                                      : Holder::admin;
  node.memory.drain.reset();
  node.memory.bad_since.reset();
  node.memory.risk_answered = {now, node.facts.last_error};
}

}  // namespace

Plan decide_nodes(const std::vector<Node*>& nodes, const FleetFacts& fleet, FleetMemory& memory,
                  const Parameters& parameters, Time now) {
  return NodeDecisions(nodes, fleet, memory, parameters, now).decide();
}

void note_done(const Action& action, Node& node, FleetMemory& memory, Time now) {
  const ActionType type = action.type;
  if (type == ActionType::grade || type == ActionType::unhealthy || type == ActionType::check)
    return;
  node.memory.last_action = now;
  if (type == ActionType::would_drain || type == ActionType::drain_held) {
    node.memory.noted = action;
    return;
  }
  node.memory.retry = {};
  if (type == ActionType::drain || type == ActionType::keep_drained) {
    note_drained(action, node, memory, now);
  }
  if (type == ActionType::undrain || type == ActionType::hand_over) note_lifted(node, now);
}

void note_failed(Node& node, Time now) { node.memory.retry.note_failure(now); }

void note_check_failed(Node& node, const std::string& how, Time now) {
  node.memory.drain->check_failure = how;
  node.memory.drain->check_retry.note_failure(now);
}

}  // namespace ueguard

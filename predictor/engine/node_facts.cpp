#include "predictor/engine/node_facts.hpp"

#include <algorithm>
#include <unordered_map>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// Slurm works a node's boot time out from its uptime, and the first kernel lines may precede it.
constexpr Seconds kBootSlack = 5min;
// A node's clock or zone may be ahead of the controller's.
constexpr Days kClockAhead{1};
// Longer than any error raises a hazard enough for a drain.
constexpr Days kEvidenceLasts{90};

// When each slot, and any slot of each host, last got a new module.
class Replacements {
 public:
  explicit Replacements(const Fleet& fleet) : fleet_(fleet) {
    for (const Installation& installation : fleet.installations) {
      if (!installation.replacement) continue;
      by_slot_[installation.slot] = installation.time;
      by_host_[fleet.slots[installation.slot].node] = installation.time;
    }
  }

  // A boot resets a GPU, and so repairs it as a new one would.
  std::optional<Time> repair_of(const Event& ue, std::optional<Time> boot) const {
    return fleet_.slots[ue.slot].gpu ? std::max(of(ue), boot) : of(ue);
  }

 private:
  // A UE that names no module is put down to whichever was replaced.
  std::optional<Time> of(const Event& ue) const {
    const bool named = !fleet_.slots[ue.slot].label.empty();
    const auto& times = named ? by_slot_ : by_host_;
    const auto found = times.find(named ? ue.slot : ue.node);
    return found == times.end() ? std::nullopt : std::optional(found->second);
  }

  const Fleet& fleet_;
  std::unordered_map<SlotId, Time> by_slot_;
  std::unordered_map<NodeId, Time> by_host_;
};

// Each DRAM UE, and each GPU fault that the site's table says to drain for.
std::unordered_map<NodeId, std::vector<Event>> draining_errors(const Store& store,
                                                               const Fleet& fleet,
                                                               const SavedState& state,
                                                               const Settings& settings, Time now) {
  Time oldest = oldest_ue_of_interest({}, now);
  for (const auto& node : state.nodes) {
    oldest = std::min(oldest, oldest_ue_of_interest(node.second, now));
  }
  std::unordered_map<NodeId, std::vector<Event>> ues;
  store.scan_ues({oldest, now + kClockAhead}, [&](const Event& ue) {
    // Another process may have added a slot since the fleet was read; the next review sees it.
    if (ue.slot < fleet.slots.size() && !fleet.slots[ue.slot].gpu) ues[ue.node].push_back(ue);
  });
  store.scan_gpu_faults({oldest, now + kClockAhead}, [&](const Event& fault) {
    if (fault.slot < fleet.slots.size() && settings.xid.drains(fault)) {
      ues[fault.node].push_back(fault);
    }
  });
  return ues;
}

bool has_errors_before(const Store& store, NodeId host, Time drained) {
  bool found = false;
  store.scan_node(host, {drained - kEvidenceLasts, drained + 1s},
                  [&](const Event& event) { found |= event.kind != Kind::boot; });
  return found;
}

NodeKind kind_in_slurm(const ClusterNode& record) {
  if (record.has_gpu) return NodeKind::gpu;
  return record.hardware.empty() ? NodeKind::unknown : NodeKind::cpu;
}

class NodeGatherer {
 public:
  NodeGatherer(const ClusterView& view, const Store& store, const LiveRisk& risk,
               const SavedState& state, const Settings& settings, Time now)
      : store_(store),
        risk_(risk),
        hazards_(risk.hazards()),
        rates_(risk.rates()),
        state_(state),
        settings_(settings),
        now_(now),
        replacements_(risk.fleet()),
        ues_(draining_errors(store, risk.fleet(), state, settings, now)),
        feeds_(store.feeds()) {
    for (const ClusterPartition& partition : view.partitions) {
      const auto stake = state.stakes.find(partition.name);
      stakes_.push_back(stake == state.stakes.end() ? NodeHours() : stake->second.mean(now));
    }
  }

  void gather(const ClusterNode& record, const std::vector<NodeId>& hosts,
              AssessedNode& node) const {
    NodeFacts& facts = node.facts;
    if (const auto saved = state_.nodes.find(record.name); saved != state_.nodes.end()) {
      node.memory = saved->second;
    }
    read_slurm_state(record, facts);
    if (record.boot) node.memory.boot = record.boot;
    for (const NodeId host : hosts) add_host(record, host, node);
    add_hazards(hazards_.risk(hosts, kind_of(record, hosts), now_), node);
    for (const std::size_t partition : record.partitions) {
      facts.stake = std::max(facts.stake, stakes_[partition]);
    }
    if (!settings_.drain.check.empty()) facts.check = Check::idle;
    if (facts.holder != Holder::prediction) return;
    const Time drained = node.memory.drain ? node.memory.drain->since : now_;
    facts.history_known = node.host && has_errors_before(store_, *node.host, drained);
  }

 private:
  void add_hazards(const SummedRisk& evidence, AssessedNode& node) const {
    NodeFacts& facts = node.facts;
    const NodeClasses& classes = evidence.classes;
    node.evidence = evidence;
    if (evidence.slot) node.host = risk_.fleet().slots[*evidence.slot].node;
    for (const CauseKind cause : kCauses) {
      const Rates& rates = rates_.causes[cause];
      // Unknown is not healthy. Slurm tells of a node's deaths, whatever its feed does.
      const bool unknown = node.feed != FeedState::alive && cause != CauseKind::other;
      const Hazard least = unknown ? rates.usual(classes.kind) : Hazard();
      const Hazard hazard = std::max(rates_.of(cause, classes), least);
      node.lasting[cause] = std::max(rates.lasting(classes.causes[cause], classes.kind), least);
      facts.hazard += hazard;
      facts.lasting += node.lasting[cause];
      if (cause == CauseKind::dram) node.dram_hazard = hazard;
    }
    facts.unproven = rates_.unproven(classes) + (facts.lasting - evidence.lasting);
    facts.kind_factor = rates_.kind_factor(classes.kind);
    facts.fresh_ue = classes.fresh_ue();
    facts.last_error = evidence.last_error();
    facts.lone_errors = evidence.slot && !evidence.last_ue && !evidence.last_death &&
                        risk_.has_only_lone_errors(*evidence.slot);
  }

  // Where Slurm cannot be asked, the engine's last census serves.
  NodeKind kind_of(const ClusterNode& record, const std::vector<NodeId>& hosts) const {
    if (!record.hardware.empty() || hosts.empty()) return kind_in_slurm(record);
    return hazards_[CauseKind::dram].census().kind_of(hosts.front());
  }

  void add_host(const ClusterNode& record, NodeId host, AssessedNode& node) const {
    if (!node.host) node.host = host;
    node.feed = std::min(node.feed,
                         feed_state(feeds_.at(host), record, settings_.sources.stale_after, now_));
    const auto ues = ues_.find(host);
    if (ues == ues_.end()) return;
    for (const Event& ue : ues->second) {
      node.facts.ues.push_back({ue.time, replacements_.repair_of(ue, node.memory.boot)});
      node.ue_events.push_back(ue);
    }
  }

  const Store& store_;
  const LiveRisk& risk_;
  const HazardSum& hazards_;
  const FleetRates rates_;
  const SavedState& state_;
  const Settings& settings_;
  const Time now_;
  const Replacements replacements_;
  const std::unordered_map<NodeId, std::vector<Event>> ues_;
  const std::vector<Feed> feeds_;
  // By partition.
  std::vector<NodeHours> stakes_;
};

bool is_worth_keeping(const Node& node, Time now) {
  const NodeMemory& memory = node.memory;
  // An answer to no error matters only for one that is reported late.
  const bool answered = memory.risk_answered.evidence || memory.ues_answered.evidence ||
                        memory.risk_answered.until > now - Days(1);
  return answered || !node.is_quiet() || node.grade() != Grade::ok || memory.open_ue ||
         memory.last_action || !memory.seen_ahead.empty() || !node.facts.ues.empty();
}

}  // namespace

FeedState feed_state(const Feed& feed, const ClusterNode& node, Duration stale_after, Time now) {
  const auto last_sign = std::max(feed.last_heartbeat, feed.last_line);
  if (!last_sign) return FeedState::missing;
  if (now - *last_sign <= stale_after) return FeedState::alive;
  // A healthy node logs nothing for months; only a heartbeat is expected to go on.
  const Time boot = node.boot.value_or(Time()) - kBootSlack;
  return feed.last_line >= boot && !(feed.last_heartbeat >= boot) ? FeedState::alive
                                                                  : FeedState::stale;
}

std::vector<std::vector<NodeId>> match_hosts(const std::vector<ClusterNode>& nodes,
                                             const Fleet& fleet, NodeNames names) {
  names.set_slurm_nodes(nodes);
  std::unordered_map<std::string, std::size_t> by_name(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) by_name.emplace(lowercase(nodes[i].name), i);
  std::vector<std::vector<NodeId>> hosts(nodes.size());
  for (NodeId host = 0; host < fleet.nodes.size(); ++host) {
    for (const std::string& name : names.slurm_nodes(fleet.nodes[host])) {
      if (const auto node = by_name.find(name); node != by_name.end())
        hosts[node->second].push_back(host);
    }
  }
  return hosts;
}

Census census_of(const ClusterView& view, const Store& store, const Fleet& fleet) {
  const auto hosts = match_hosts(view.nodes, fleet, *read_node_names(store));
  Census census;
  census.kinds.resize(fleet.nodes.size());
  for (std::size_t i = 0; i < view.nodes.size(); ++i) {
    const NodeKind kind = kind_in_slurm(view.nodes[i]);
    ++census.nodes[kind];
    for (const NodeId host : hosts[i]) census.kinds[host] = kind;
  }
  return census;
}

CauseKind AssessedNode::likeliest_cause() const {
  return *std::max_element(kCauses.begin(), kCauses.end(),
                           [&](CauseKind a, CauseKind b) { return lasting[a] < lasting[b]; });
}

std::optional<Time> AssessedNode::last_error() const {
  if (!verdict.ue) return facts.last_error;
  return std::max<std::optional<Time>>(facts.last_error, facts.ues[*verdict.ue].time);
}

std::optional<SlotId> AssessedNode::slot() const {
  return verdict.ue ? ue_events[*verdict.ue].slot : evidence.slot;
}

std::string AssessedNode::dimm(const Fleet& fleet) const {
  const auto id = slot();
  return id ? fleet.slots[*id].label : "";
}

NodeCounts::NodeCounts(const std::vector<AssessedNode>& nodes) {
  for (const AssessedNode& node : nodes) {
    if (node.at_risk()) ++at_risk;
    if (is_ours(node.facts.holder)) ++drained;
    if (node.verdict.calls_for_drain() && node.facts.holder == Holder::nobody) ++awaiting_drain;
    if (node.feed != FeedState::alive) ++without_feed;
  }
}

void read_slurm_state(const ClusterNode& record, NodeFacts& facts) {
  facts.partitions = record.partitions;
  facts.read = record.read;
  facts.holder = holder_of(record);
  facts.down = record.down;
  facts.rebooting = record.rebooting;
  facts.reboot_ends_drain = record.reboot_ends_drain;
  facts.in_transition = record.in_transition();
  facts.unsettled = record.unsettled;
  facts.boot = record.boot;
  read_reason(record, facts);
  const Token token = Token::find(record.comment).value_or(Token());
  facts.last_action = last_action(token);
  if (const auto threshold = parse_number(token.get("threshold").value_or(""))) {
    facts.shown_threshold = Probability{*threshold};
  }
}

std::vector<AssessedNode> gather_nodes(const ClusterView& view, const Store& store,
                                       const LiveRisk& risk, const SavedState& state,
                                       const Settings& settings, Time now) {
  const NodeGatherer gatherer(view, store, risk, state, settings, now);
  const auto hosts = match_hosts(view.nodes, risk.fleet(), *read_node_names(store));
  std::vector<AssessedNode> nodes(view.nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) gatherer.gather(view.nodes[i], hosts[i], nodes[i]);
  return nodes;
}

FleetFacts gather_fleet(const ClusterView& view, const LiveRisk& risk, const Breaker& breaker) {
  FleetFacts fleet{view.nodes.size(), {}, risk.rates().usual(), breaker, view.setup.boot};
  for (const ClusterPartition& partition : view.partitions) {
    fleet.partition_sizes.push_back(partition.nodes);
  }
  return fleet;
}

void remember_nodes(const ClusterView& view, const std::vector<AssessedNode>& nodes, Time now,
                    SavedState& state) {
  state.controller_log.failed_epilogs.clear();
  // A node that has left the view, as a dynamic one does, may come back with its failed DIMM.
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (is_worth_keeping(nodes[i], now)) {
      state.nodes[view.nodes[i].name] = nodes[i].memory;
    } else {
      state.nodes.erase(view.nodes[i].name);
    }
  }
}

}  // namespace ueguard

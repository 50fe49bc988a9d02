#include "predictor/engine/node_outlook.hpp"

#include <algorithm>
#include <unordered_map>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// Slurm works a node's boot time out from its uptime, and the first kernel lines may precede it.
constexpr Seconds kBootSlack = 5min;
constexpr Days kUeDrainsFor{1};

bool replaced_since(const Event& ue, const Fleet& fleet) {
  const bool unlabelled = fleet.slots[ue.slot].label.empty();
  for (auto at = fleet.installations.rbegin(); at != fleet.installations.rend(); ++at) {
    if (at->time < ue.time) break;
    const bool same = unlabelled ? fleet.slots[at->slot].node == ue.node : at->slot == ue.slot;
    if (at->replacement && same) return true;
  }
  return false;
}

std::unordered_map<NodeId, Event> recent_ues(const Store& store, const Fleet& fleet, Time now) {
  std::unordered_map<NodeId, Event> latest;
  // A node's clock or zone may be ahead of the controller's.
  store.scan_ues({now - kUeDrainsFor, now + kUeDrainsFor}, [&](const Event& ue) {
    // Another process may have added a slot since the fleet was read; the next review sees it.
    if (ue.slot >= fleet.slots.size() || fleet.slots[ue.slot].gpu) return;
    if (!replaced_since(ue, fleet)) latest[ue.node] = ue;
  });
  return latest;
}

NodeHours stake_of(const ClusterNode& node, const std::vector<NodeHours>& by_partition) {
  NodeHours stake;
  for (const std::size_t index : node.partitions) stake = std::max(stake, by_partition[index]);
  return stake;
}

// An engine with a new store has only the node's token to go by.
NodeMemory memory_of(const ClusterNode& node, const Ledger& ledger) {
  const auto known = ledger.nodes.find(node.name);
  if (known != ledger.nodes.end() && known->second.held_until) return known->second;
  NodeMemory memory;
  const auto last = last_action(node.comment);
  if (last && last->action != "would-drain") memory.held_until = memory.answered = last->time;
  return memory;
}

NodeOutlook::Call call_for(const NodeOutlook& outlook, const ClusterNode& node,
                           const Ledger& ledger, bool model_is_trained) {
  using Call = NodeOutlook::Call;
  const auto evidence = outlook.latest_evidence();
  const bool predicted = evidence && outlook.at_risk && outlook.drain.due();
  if (!outlook.ue && !predicted) return Call::none;
  const NodeMemory memory = is_ours(outlook.holder) ? NodeMemory() : memory_of(node, ledger);
  if (outlook.ue && memory.is_new(outlook.ue->time)) return Call::ue;
  if (!predicted || !memory.is_new(*evidence)) return Call::answered;
  return model_is_trained ? Call::prediction : Call::starter;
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
                                             const Fleet& fleet) {
  std::unordered_multimap<std::string, NodeId> by_name(fleet.nodes.size());
  for (NodeId id = 0; id < fleet.nodes.size(); ++id)
    by_name.emplace(lowercase(fleet.nodes[id]), id);
  std::vector<std::vector<NodeId>> hosts(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto match = [&](std::string_view name) {
      const auto [first, last] = by_name.equal_range(lowercase(name));
      for (auto at = first; at != last; ++at) {
        if (std::count(hosts[i].begin(), hosts[i].end(), at->second) == 0) {
          hosts[i].push_back(at->second);
        }
      }
    };
    for (const std::string* field : {&nodes[i].name, &nodes[i].hostname, &nodes[i].address}) {
      const std::string_view name = *field;
      match(name);
      const std::string_view host = name.substr(0, name.find('.'));
      if (host != name && !parse_integer<int>(host)) match(host);
    }
  }
  return hosts;
}

std::optional<Time> NodeOutlook::latest_evidence() const {
  const auto ue_time = ue ? std::optional(ue->time) : std::nullopt;
  return std::max({evidence.last_event, evidence.last_ue, ue_time});
}

NodeCounts::NodeCounts(const std::vector<NodeOutlook>& nodes) {
  for (const NodeOutlook& node : nodes) {
    if (node.at_risk) ++at_risk;
    if (is_ours(node.holder)) ++drained;
    if (node.calls_for_drain() && node.holder == Holder::nobody) ++awaiting_drain;
    if (node.feed != FeedState::alive) ++without_feed;
  }
}

std::vector<NodeOutlook> assess_nodes(const ClusterView& view, const Store& store,
                                      const LiveRisk& risk, const Ledger& ledger,
                                      const Settings& settings, Time now) {
  const HazardModel& hazards = risk.hazards();
  const auto hosts = match_hosts(view.nodes, risk.fleet());
  const auto ues = recent_ues(store, risk.fleet(), now);
  const std::vector<Feed> feeds = store.feeds();
  std::vector<NodeHours> stakes;
  for (const ClusterPartition& partition : view.partitions) {
    const auto stake = ledger.stakes.find(partition.name);
    stakes.push_back(stake == ledger.stakes.end() ? NodeHours() : stake->second.mean(now));
  }

  std::vector<NodeOutlook> outlooks(view.nodes.size());
  for (std::size_t i = 0; i < outlooks.size(); ++i) {
    const ClusterNode& node = view.nodes[i];
    NodeOutlook& outlook = outlooks[i];
    for (const NodeId host : hosts[i]) {
      const NodeRisk evidence = hazards.risk(host, now);
      if (!outlook.host || evidence.hazard > outlook.evidence.hazard) {
        outlook.host = host;
        outlook.evidence = evidence;
      }
      const auto ue = ues.find(host);
      if (ue != ues.end() && (!outlook.ue || ue->second.time > outlook.ue->time)) {
        outlook.ue = ue->second;
      }
      outlook.feed = std::min(outlook.feed,
                              feed_state(feeds.at(host), node, settings.sources.stale_after, now));
    }
    // Unknown is not healthy.
    const Hazard least =
        outlook.feed == FeedState::alive ? hazards.background() : hazards.fleet_rate();
    outlook.hazard = std::max(outlook.evidence.hazard, least);
    outlook.at_risk = at_risk(outlook.hazard, hazards.fleet_rate());
    if (const auto slot = outlook.slot()) outlook.dimm = risk.fleet().slots[*slot].label;
    outlook.drain = judge_drain(std::max(outlook.evidence.lasting, least), stake_of(node, stakes));
    outlook.holder = holder_of(node);
    outlook.call = call_for(outlook, node, ledger, risk.model_is_trained());
  }
  return outlooks;
}

}  // namespace ueguard

// Where each of the cluster's nodes stands: its hazard, and whether that calls for a drain.
// The engine acts on it, and `status` and `explain` print it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "predictor/domain/cluster_view.hpp"
#include "predictor/engine/ledger.hpp"
#include "predictor/engine/marks.hpp"
#include "predictor/policy/drain.hpp"
#include "predictor/risk/live_risk.hpp"

namespace ueguard {

enum class FeedState { alive, stale, missing };

FeedState feed_state(const Feed& feed, const ClusterNode& node, Duration stale_after, Time now);

// For each of the cluster's nodes, the logged hosts that are its NodeName, NodeHostname or
// NodeAddr.
std::vector<std::vector<NodeId>> match_hosts(const std::vector<ClusterNode>& nodes,
                                             const Fleet& fleet);

struct NodeOutlook {
  enum class Call {
    none,
    ue,          // a recent UE calls for a drain
    prediction,  // the risk does
    starter,     // the risk would, had the site's own model predicted it
    answered,    // the node was brought back after that evidence
  };

  // The logged host with the highest hazard.
  std::optional<NodeId> host;
  NodeRisk evidence;
  FeedState feed = FeedState::missing;
  Hazard hazard;
  bool at_risk = false;
  // The latest DRAM UE of the last day whose module is still in place.
  std::optional<Event> ue;
  // The label of the slot behind the UE or the hazard.
  std::string dimm;
  DrainVerdict drain;
  Holder holder = Holder::nobody;
  Call call = Call::none;

  std::optional<SlotId> slot() const { return ue ? ue->slot : evidence.slot; }
  std::optional<Time> latest_evidence() const;
  bool calls_for_drain() const { return call == Call::ue || call == Call::prediction; }
};

struct NodeCounts {
  explicit NodeCounts(const std::vector<NodeOutlook>& nodes);

  std::size_t at_risk = 0;
  std::size_t drained = 0;  // by ueguard
  std::size_t awaiting_drain = 0;
  std::size_t without_feed = 0;
};

// One for each of view.nodes.
std::vector<NodeOutlook> assess_nodes(const ClusterView& view, const Store& store,
                                      const LiveRisk& risk, const Ledger& ledger,
                                      const Settings& settings, Time now);

}  // namespace ueguard

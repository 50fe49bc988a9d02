#include "predictor/backtest/node_pools.hpp"

#include <algorithm>

namespace ueguard {

NodePools::NodePools(const std::vector<NodeId>& members, std::size_t ids, std::size_t anonymous,
                     Time now)
    : nodes_(ids), anonymous_(anonymous), now_(now) {
  for (const NodeId node : members) {
    nodes_[node].member = true;
    enter(node);
  }
}

inline void NodePools::leave(NodeId node) {
  Node& state = nodes_[node];
  std::vector<NodeId>& pool = pools_[state.pool];
  nodes_[pool.back()].index = state.index;
  pool[state.index] = pool.back();
  pool.pop_back();
  state.pool = kBusy;
}

void NodePools::move(NodeId node) {
  if (nodes_[node].pool == kBusy) return;
  leave(node);
  enter(node);
}

void NodePools::set_avoided(NodeId node, bool avoided) {
  nodes_[node].avoided = avoided;
  move(node);
}

void NodePools::set_drained(NodeId node, bool drained) {
  nodes_[node].drained = drained;
  move(node);
}

bool NodePools::take(NodeId node) {
  if (nodes_[node].pool != kPreferred) return false;
  leave(node);
  return true;
}

inline void NodePools::draw_from(Pool pool, std::size_t count, Random& random,
                                 std::vector<NodeId>& taken) {
  for (; count > 0; --count) {
    const NodeId node = pools_[pool][random.below(pools_[pool].size())];
    leave(node);
    taken.push_back(node);
  }
}

void NodePools::draw(std::size_t count, Random& random, std::vector<NodeId>& taken) {
  const std::size_t good = std::min(count, preferred());
  std::size_t known = good;
  if (anonymous_ > 0) {
    // Their expected number, rounded at random, gives each node its fair chance in one step.
    known = (good * pools_[kPreferred].size() + random.below(preferred())) / preferred();
  }
  anonymous_ -= good - known;
  draw_from(kPreferred, known, random, taken);
  const std::size_t risky = std::min(count - good, pools_[kAvoided].size());
  draw_from(kAvoided, risky, random, taken);
  draw_from(kDrained, count - good - risky, random, taken);
}

}  // namespace ueguard

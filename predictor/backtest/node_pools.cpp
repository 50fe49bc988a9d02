#include "predictor/backtest/node_pools.hpp"

#include <algorithm>

namespace ueguard {

NodePools::NodePools(const std::vector<NodeId>& members, std::size_t ids, std::size_t anonymous,
                     Time now)
    : nodes_(ids), marks_(ids), anonymous_(anonymous), now_(now) {
  for (const NodeId node : members) {
    marks_[node].member = true;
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
  const Marks marks = marks_[node];
  nodes_[node].home = marks.drained ? kDrained : marks.avoided ? kAvoided : kPreferred;
  if (nodes_[node].pool == kBusy) return;
  leave(node);
  enter(node);
}

void NodePools::set_avoided(NodeId node, bool avoided) {
  marks_[node].avoided = avoided;
  move(node);
}

void NodePools::set_drained(NodeId node, bool drained) {
  marks_[node].drained = drained;
  move(node);
}

bool NodePools::take(NodeId node) {
  if (nodes_[node].pool != kPreferred) return false;
  leave(node);
  return true;
}

// The pool's last nodes fill the gap.
inline void NodePools::cut(Pool pool, std::size_t first, std::size_t count,
                           std::vector<NodeId>& taken) {
  std::vector<NodeId>& free = pools_[pool];
  Node* const nodes = nodes_.data();
  NodeId* const gap = free.data() + first;
  taken.insert(taken.end(), gap, gap + count);
  for (std::size_t i = 0; i < count; ++i) nodes[gap[i]].pool = kBusy;
  const std::size_t moved = std::min(count, free.size() - first - count);
  const NodeId* const last = free.data() + free.size() - moved;
  for (std::size_t i = 0; i < moved; ++i) nodes[gap[i] = last[i]].index = first + i;
  free.resize(free.size() - count);
}

// A run of nodes from a random place, round the pool's end, gives each the same chance.
inline void NodePools::draw_from(Pool pool, std::size_t count, Random& random,
                                 std::vector<NodeId>& taken) {
  if (count == 0) return;
  const std::size_t first = random.below(pools_[pool].size());
  const std::size_t before_end = std::min(count, pools_[pool].size() - first);
  cut(pool, first, before_end, taken);
  if (count > before_end) cut(pool, 0, count - before_end, taken);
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

// The free nodes of a replayed machine.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "predictor/domain/event.hpp"
#include "predictor/domain/units.hpp"
#include "predictor/learn/random.hpp"

namespace ueguard {

// Nodes that the log lacks and that no job names are alike, and are only counted. That makes a
// job's cost here that of its few other nodes.
class NodePools {
 public:
  NodePools(const std::vector<NodeId>& members, std::size_t ids, std::size_t anonymous, Time now);

  bool is_member(NodeId node) const { return marks_[node].member; }
  bool is_drained(NodeId node) const { return marks_[node].drained; }
  // Free nodes that are not drained; those of them that are not avoided; free drained nodes.
  std::size_t free() const { return preferred() + pools_[kAvoided].size(); }
  std::size_t preferred() const { return anonymous_ + pools_[kPreferred].size(); }
  std::size_t free_drained() const { return pools_[kDrained].size(); }
  NodeHours drained_idle() const { return idle_; }

  // Counts the idle time of drained nodes up to `now`.
  void advance(Time now) {
    if (free_drained() > 0) idle_ += node_hours(free_drained(), now - now_);
    now_ = now;
  }
  void set_avoided(NodeId node, bool avoided);
  void set_drained(NodeId node, bool drained);

  // Takes `node` if it is free, and neither avoided nor drained.
  bool take(NodeId node);
  // Takes `count` nodes at random, the preferred first and the drained last, and appends those that
  // are not anonymous.
  void draw(std::size_t count, Random& random, std::vector<NodeId>& taken);
  void give_back(NodeId node) { enter(node); }
  void give_back_anonymous(std::size_t count) { anonymous_ += count; }

 private:
  enum Pool : std::uint16_t { kPreferred, kAvoided, kDrained, kBusy };
  struct Node {
    std::uint32_t index = 0;
    Pool pool = kBusy;
    // Where it goes when it is free.
    Pool home = kPreferred;
  };

  struct Marks {
    bool member = false;
    bool avoided = false;
    bool drained = false;
  };

  void enter(NodeId node);
  void leave(NodeId node);
  void move(NodeId node);
  void cut(Pool pool, std::size_t first, std::size_t count, std::vector<NodeId>& taken);
  void draw_from(Pool pool, std::size_t count, Random& random, std::vector<NodeId>& taken);

  std::vector<Node> nodes_;
  std::vector<Marks> marks_;
  std::array<std::vector<NodeId>, kBusy> pools_;
  std::size_t anonymous_;
  Time now_;
  NodeHours idle_;
};

inline void NodePools::enter(NodeId node) {
  Node& state = nodes_[node];
  state.pool = state.home;
  state.index = pools_[state.pool].size();
  pools_[state.pool].push_back(node);
}

}  // namespace ueguard

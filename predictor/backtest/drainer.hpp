// The drains of a replay, by the engine's rule or by counting CEs, under the engine's caps.
#pragma once

#include <deque>
#include <set>
#include <vector>

#include "predictor/backtest/node_pools.hpp"
#include "predictor/backtest/placement.hpp"
#include "predictor/policy/stake.hpp"

namespace ueguard {

class Drainer {
 public:
  // Each drain and its end is appended to `record`.
  Drainer(const Scene& scene, DrainRule rule, NodePools& pools, std::vector<Flip>& record);

  // When it next has something to do, and doing that.
  Time next_time() const { return next_; }
  void step();

  std::size_t held() const { return held_; }
  // A job that steering would not have moved has ended.
  void add_stake(const TraceJob& job, Time now);

 private:
  void plan();
  void take_risk_change(Time now);
  void judge(NodeId node, Time now);
  void wish(NodeId node, bool wanted, Time now);
  void grant(Time now);

  const Scene& scene_;
  DrainRule rule_;
  NodePools& pools_;
  std::vector<Flip>& record_;

  RiskCursor risks_;
  std::size_t next_storm_ = 0;
  Time next_;
  // When to try again for the nodes that a cap held back.
  Time retry_ = Time::max();

  Stake stakes_;
  NodeHours stake_;
  Time capacity_counted_;

  // By node: the threshold that it was last drained at.
  std::vector<Probability> drained_at_;
  std::set<NodeId> wanted_;
  std::size_t held_ = 0;
  // Within the last hour.
  std::deque<Time> turned_bad_;
  std::deque<Time> granted_;
};

}  // namespace ueguard

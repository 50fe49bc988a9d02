// The jobs that run at each moment of a placement, and how much of their work is saved.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "predictor/backtest/placement.hpp"

namespace ueguard {

// A checkpoint need not take whole seconds.
using Instant = std::chrono::time_point<std::chrono::system_clock, Duration>;

// A checkpoint saves the work before it once it has finished. After a UE the job goes on from its
// last checkpoint, as if it had just started.
class Saves {
 public:
  explicit Saves(Instant start = {}) : unsaved_from_(start), before_(start), asked_(start) {}

  Duration unsaved(Instant now) const { return now - unsaved_from_; }
  Instant rested(Duration min_interval) const {
    return std::max(asked_ + min_interval, unsaved_from_);
  }
  void checkpoint(Instant now, Duration cost) {
    before_ = unsaved_from_;
    asked_ = now;
    unsaved_from_ = now + cost;
  }
  // The time lost, beyond what checkpoints were charged.
  Duration crash(Instant now) {
    const Duration lost =
        now < unsaved_from_ ? (asked_ - before_) - (unsaved_from_ - now) : unsaved(now);
    *this = Saves(now);
    return lost;
  }

 private:
  Instant unsaved_from_;
  Instant before_;
  Instant asked_;
};

// Some sites do not enforce limits, so a job this far past its own counts as unlimited.
inline constexpr Seconds kFarPastLimit = 10min;

inline std::optional<Duration> time_left(const Placement& placement, std::size_t job, Instant now) {
  const Seconds limit = placement.traced[job].limit;
  const Duration left = placement.jobs[job].start + limit - now;
  if (limit == 0s || left <= -kFarPastLimit) return std::nullopt;
  return left;
}

// Which jobs are on a node of the log. Add jobs in order, and ask in order of time.
template <class Handle>
class Tenants {
 public:
  struct Tenant {
    Time end;
    Handle job;
  };

  explicit Tenants(std::size_t nodes) : latest_(nodes, {Time::min(), {}}), sharing_(nodes) {}

  void add(const Placement& placement, std::size_t job, Handle handle) {
    const Time start = placement.jobs[job].start;
    const Tenant tenant{placement.end_of(job), handle};
    for (const NodeId node : placement.nodes_of(job)) {
      if (node >= latest_.size()) continue;
      if (latest_[node].end > start) still_sharing(node, start).push_back(latest_[node]);
      latest_[node] = tenant;
    }
  }

  // It lasts until the next call.
  const std::vector<Tenant>& on(NodeId node, Time now) {
    found_.clear();
    if (!sharing_[node].empty()) found_ = still_sharing(node, now);
    if (latest_[node].end > now) found_.push_back(latest_[node]);
    return found_;
  }

 private:
  std::vector<Tenant>& still_sharing(NodeId node, Time now) {
    std::vector<Tenant>& tenants = sharing_[node];
    const auto gone = [&](const Tenant& tenant) { return tenant.end <= now; };
    tenants.erase(std::remove_if(tenants.begin(), tenants.end(), gone), tenants.end());
    return tenants;
  }

  // By node: the last job to start there, and those that were still running when it did.
  std::vector<Tenant> latest_;
  std::vector<std::vector<Tenant>> sharing_;
  std::vector<Tenant> found_;
};

}  // namespace ueguard

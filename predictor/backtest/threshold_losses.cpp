// The policies that need no hazard: none, the oracle, and fixed thresholds on the score.
#include <array>
#include <unordered_map>

#include "predictor/backtest/losses.hpp"
#include "predictor/backtest/running_jobs.hpp"
#include "predictor/policy/checkpoint.hpp"

namespace ueguard {
namespace {

// Finds the jobs on a node at rising times. Jobs that begin and end between two such times, as
// most do, are passed over.
class JobFinder {
 public:
  JobFinder(const Scene& scene, const Placement& placement)
      : placement_(placement), tenants_(scene.timeline.nodes) {}

  const auto& on(NodeId node, Time now) {
    for (; next_ < placement_.jobs.size() && placement_.jobs[next_].start <= now; ++next_) {
      if (placement_.end_of(next_) > now) tenants_.add(placement_, next_, next_);
    }
    return tenants_.on(node, now);
  }

 private:
  const Placement& placement_;
  Tenants<std::size_t> tenants_;
  std::size_t next_ = 0;
};

class ThresholdSweep {
 public:
  ThresholdSweep(const Scene& scene, const Placement& placement)
      : scene_(scene),
        placement_(placement),
        finder_(scene, placement),
        losses_(kThresholds, {std::vector<NodeHours>(scene.history.walk.ues.size()), {}}) {}

  std::vector<Losses> run() {
    for (const Evidence& evidence : scene_.history.walk.evidence) {
      crash_until(evidence.time);
      if (evidence.type != Evidence::Type::score || evidence.score <= 0) continue;
      for (const auto& tenant : finder_.on(evidence.node, evidence.time))
        alert(tenant.job, evidence);
    }
    return std::move(losses_);
  }

 private:
  using SavesByThreshold = std::array<Saves, kThresholds>;

  void crash_until(Time now) {
    const std::vector<CountedUe>& ues = scene_.history.walk.ues;
    for (; next_ue_ < ues.size() && ues[next_ue_].time <= now; ++next_ue_) {
      const CountedUe& ue = ues[next_ue_];
      for (const auto& tenant : finder_.on(ue.node, ue.time)) {
        SavesByThreshold& saves = saves_of(tenant.job, ue.time);
        for (std::size_t i = 0; i < kThresholds; ++i) {
          losses_[i].to_ues[next_ue_] +=
              node_hours(placement_.traced[tenant.job].nodes, saves[i].crash(ue.time));
        }
      }
    }
  }

  void alert(std::size_t job, const Evidence& score) {
    const Duration cost = scene_.settings.checkpoint.default_cost;
    const Duration min_interval = scene_.settings.checkpoint.min_interval;
    const Instant now = score.time;
    if (now < placement_.jobs[job].start + min_interval) return;
    if (about_to_end(time_left(placement_, job, now), cost)) return;
    const NodeHours charge = node_hours(placement_.traced[job].nodes, cost);
    SavesByThreshold& saves = saves_of(job, score.time);
    for (std::size_t i = 0; i < kThresholds && score.score > thresholds_[i]; ++i) {
      if (now < saves[i].rested(min_interval) || saves[i].unsaved(now) <= cost) continue;
      saves[i].checkpoint(now, cost);
      losses_[i].to_checkpoints += charge;
      ++losses_[i].checkpoints;
    }
  }

  SavesByThreshold& saves_of(std::size_t job, Time now) {
    if (saves_.size() > sweep_at_) {
      for (auto it = saves_.begin(); it != saves_.end();) {
        it = placement_.end_of(it->first) <= now ? saves_.erase(it) : std::next(it);
      }
      sweep_at_ = 2 * saves_.size() + 16;
    }
    const auto [found, added] = saves_.try_emplace(job);
    if (added) found->second.fill(Saves(placement_.jobs[job].start));
    return found->second;
  }

  // As floats, because scores are.
  static constexpr auto thresholds_ = [] {
    std::array<float, kThresholds> all{};
    for (std::size_t i = 0; i < kThresholds; ++i) all[i] = static_cast<float>(threshold_at(i));
    return all;
  }();

  const Scene& scene_;
  const Placement& placement_;
  JobFinder finder_;
  std::vector<Losses> losses_;
  std::unordered_map<std::size_t, SavesByThreshold> saves_;
  std::size_t sweep_at_ = 0;
  std::size_t next_ue_ = 0;
};

}  // namespace

Bounds bounding_losses(const Scene& scene, const Placement& placement) {
  const Duration cost = scene.settings.checkpoint.default_cost;
  JobFinder finder(scene, placement);
  std::unordered_map<std::size_t, Saves> crashed;
  Bounds bounds;
  for (const CountedUe& ue : scene.history.walk.ues) {
    NodeHours& unguarded = bounds.none.to_ues.emplace_back();
    NodeHours& foreseen = bounds.oracle.to_ues.emplace_back();
    for (const auto& [end, job] : finder.on(ue.node, ue.time)) {
      const Duration lost =
          crashed.try_emplace(job, placement.jobs[job].start).first->second.crash(ue.time);
      unguarded += node_hours(placement.traced[job].nodes, lost);
      // The checkpoint is put down to its UE, since there is none without it.
      foreseen += node_hours(placement.traced[job].nodes, std::min(lost, cost));
      bounds.oracle.checkpoints += lost > cost ? 1 : 0;
    }
  }
  return bounds;
}

std::vector<Losses> threshold_losses(const Scene& scene, const Placement& placement) {
  return ThresholdSweep(scene, placement).run();
}

}  // namespace ueguard

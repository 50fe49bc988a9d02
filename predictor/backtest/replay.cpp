#include "predictor/backtest/replay.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "predictor/backtest/losses.hpp"
#include "predictor/learn/parallel.hpp"

namespace ueguard {
namespace {

// The sums over placements. They are whole numbers, so the order of adding changes nothing.
class OutcomeSums {
 public:
  OutcomeSums(std::size_t ues, std::size_t placements) : to_ues_(ues), by_placement_(placements) {}

  void add(std::size_t number, const Losses& losses, const Placement& placement) {
    const NodeHours overhead = losses.to_checkpoints + placement.drained_idle;
    const NodeHours lost = std::accumulate(losses.to_ues.begin(), losses.to_ues.end(), overhead);
    by_placement_[number] = lost.value;
    for (std::size_t ue = 0; ue < to_ues_.size(); ++ue)
      to_ues_[ue] += whole(losses.to_ues[ue].value);
    overhead_ += whole(overhead.value);
    checkpoints_ += losses.checkpoints;
    drains_ += std::count_if(placement.drains.begin(), placement.drains.end(),
                             [](const Flip& flip) { return flip.on; });
    wait_ += whole(placement.added_wait.count() / std::max<std::size_t>(placement.jobs.size(), 1));
  }

  PolicyOutcome mean() const {
    const double count = by_placement_.size();
    PolicyOutcome outcome{{},
                          {overhead_ / kParts / count},
                          checkpoints_ / count,
                          drains_ / count,
                          Duration(wait_ / kParts / count),
                          by_placement_};
    for (const std::int64_t sum : to_ues_) outcome.to_ues.push_back({sum / kParts / count});
    return outcome;
  }

 private:
  // Node-seconds, for node-hours.
  static constexpr double kParts = 3600;
  static std::int64_t whole(double value) { return std::llround(value * kParts); }

  std::vector<std::int64_t> to_ues_;
  std::int64_t overhead_ = 0;
  std::int64_t checkpoints_ = 0;
  std::int64_t drains_ = 0;
  std::int64_t wait_ = 0;
  std::vector<double> by_placement_;
};

class Replayer {
 public:
  Replayer(const Scene& scene, std::size_t placements)
      : scene_(scene),
        sums_(kPolicyNames.size() + kThresholds, {scene.history.walk.ues.size(), placements}) {}

  // A rule that drains no node leaves the placement as it would be without that rule.
  void run(std::size_t number, Placement& placement) {
    const auto add = [&](auto row, const Losses& losses) {
      const std::lock_guard lock(mutex_);
      sums_[static_cast<std::size_t>(row)].add(number, losses, placement);
    };
    const auto with_and_without_drains = [&](bool steer, Policy with, Policy without) {
      place(scene_, number, {steer, DrainRule::prediction}, placement);
      Losses losses = hazard_losses(scene_, placement, HazardSource::nodes);
      add(with, losses);
      if (!placement.drains.empty()) {
        place(scene_, number, {steer, DrainRule::never}, placement);
        losses = hazard_losses(scene_, placement, HazardSource::nodes);
      }
      add(without, losses);
    };
    with_and_without_drains(true, Policy::ueguard_all, Policy::ueguard_steer);
    with_and_without_drains(false, Policy::ueguard_drain, Policy::ueguard);

    Bounds bounds = bounding_losses(scene_, placement);
    add(Policy::none, bounds.none);
    add(Policy::oracle, bounds.oracle);
    add(Policy::young_daly, hazard_losses(scene_, placement, HazardSource::fleet));
    std::size_t row = kPolicyNames.size();
    for (const Losses& losses : threshold_losses(scene_, placement)) add(row++, losses);

    if (!scene_.history.storms.empty()) {
      place(scene_, number, {false, DrainRule::ce_count}, placement);
      bounds = bounding_losses(scene_, placement);
    }
    add(Policy::ce_count, bounds.none);
  }

  Replay finish() const {
    Replay result;
    for (std::size_t row = 0; row < sums_.size(); ++row) {
      (row < kPolicyNames.size() ? result.policies[row] : result.thresholds.emplace_back()) =
          sums_[row].mean();
    }
    const auto best = std::min_element(
        result.thresholds.begin(), result.thresholds.end(),
        [](const PolicyOutcome& a, const PolicyOutcome& b) { return a.lost() < b.lost(); });
    result.best_threshold = threshold_at(best - result.thresholds.begin());
    result.policies[static_cast<std::size_t>(Policy::fixed_best)] = *best;
    result.policies[static_cast<std::size_t>(Policy::fixed_half)] =
        result.thresholds[kThresholds / 2];
    return result;
  }

 private:
  const Scene& scene_;
  std::mutex mutex_;
  // The policies, then the thresholds.
  std::vector<OutcomeSums> sums_;
};

}  // namespace

NodeHours PolicyOutcome::lost() const {
  return std::accumulate(to_ues.begin(), to_ues.end(), overhead);
}

std::size_t default_placements(const Scene& scene) {
  constexpr double kWork = 4e7;
  const Workload& workload = scene.workload;
  const Timeline& timeline = scene.timeline;
  double per_loop = 0;
  for (const TraceJob& job : workload.jobs) {
    if (job.start >= Time(workload.period)) break;
    per_loop += 1 + job.nodes * scene.listed_share() / 4;
  }
  const double work =
      per_loop * (Duration(timeline.span.to - timeline.span.from) / workload.period) +
      timeline.changes.size() + scene.history.walk.evidence.size();
  return static_cast<std::size_t>(std::clamp(kWork / work / 10, 2.0, 100.0)) * 10;
}

Replay replay(const Scene& scene, std::size_t placements, std::size_t threads,
              const std::function<void(double)>& progress) {
  Replayer replayer(scene, placements);
  std::mutex mutex;
  std::size_t started = 0;
  const auto next_number = [&] {
    const std::lock_guard lock(mutex);
    if (progress && started < placements) progress(1.0 * started / placements);
    return started++;
  };
  // Each thread keeps one placement's memory for all of its turns.
  parallel_for(threads > 0 ? threads : available_cores(), threads, [&](std::size_t) {
    Placement placement;
    for (std::size_t number = next_number(); number < placements; number = next_number()) {
      replayer.run(number, placement);
    }
  });
  return replayer.finish();
}

}  // namespace ueguard

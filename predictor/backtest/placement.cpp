#include "predictor/backtest/placement.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include "predictor/backtest/drainer.hpp"
#include "predictor/backtest/node_pools.hpp"

namespace ueguard {
namespace {

// Steps of the golden ratio spread any number of placements evenly over the trace.
Seconds phase_of(const Scene& scene, std::size_t number) {
  const double share = std::fmod(Random(scene.seed).uniform() + number * 0.6180339887498949, 1);
  return scene.workload.true_phase.value_or(
      std::chrono::floor<Seconds>(scene.workload.period * share));
}

// A log of more nodes than the machine has gives it a random part of them.
NodePools machine_of(const Scene& scene, Random& random, Time now) {
  const Workload& workload = scene.workload;
  const std::size_t logged = scene.timeline.nodes;
  if (workload.named()) return {workload.machine, logged + workload.machine.size(), 0, now};
  std::vector<NodeId> members(logged);
  std::iota(members.begin(), members.end(), 0);
  random.shuffle(members);
  members.resize(std::min<std::size_t>(logged, workload.machine_nodes));
  return {members, logged, workload.machine_nodes - members.size(), now};
}

class Placer {
 public:
  Placer(const Scene& scene, std::size_t number, PlacementRules rules, Placement& placement)
      : scene_(scene),
        workload_(scene.workload),
        rules_(rules),
        out_(placement),
        shift_(scene.timeline.span.from.time_since_epoch() - phase_of(scene, number)),
        now_(scene.timeline.span.from - workload_.longest_run),
        random_(scene.seed, number + 1),
        pools_(machine_of(scene, random_, now_)),
        drainer_(scene, rules.drain, pools_, placement.drains),
        stand_ins_(workload_.named() ? scene.timeline.nodes + workload_.machine.size() : 0) {
    const auto before = [&](Time time) { return time + shift_ < now_; };
    first_job_ = std::partition_point(workload_.jobs.begin(), workload_.jobs.end(),
                                      [&](const TraceJob& job) { return before(job.start); }) -
                 workload_.jobs.begin();
    next_end_ = std::partition_point(workload_.ends.begin(), workload_.ends.end(),
                                     [&](const Workload::End& end) { return before(end.time); });
    out_.traced = workload_.jobs.data() + first_job_;
  }

  // Jobs start in the trace's order, each when the trace says or as soon after as it fits.
  void run() {
    const Time log_end = scene_.timeline.span.to;
    reserve_nodes(log_end);
    for (std::size_t i = first_job_; i < workload_.jobs.size(); ++i) {
      const TraceJob& job = workload_.jobs[i];
      advance(std::min(std::max(now_, job.start + shift_), log_end));
      while (now_ < log_end && !fits(job)) advance(std::min(next_event(), log_end));
      if (now_ == log_end) break;
      start(job);
    }
    advance(log_end);
    out_.drained_idle = pools_.drained_idle();
  }

 private:
  // The node that serves for a named one, and the number of jobs that share it.
  struct StandIn {
    NodeId node = 0;
    std::uint32_t jobs = 0;
  };
  using LateEnd = std::pair<Time, std::size_t>;

  // This list is most of a replay's memory, and growing it would hold it twice.
  void reserve_nodes(Time log_end) {
    if (out_.nodes.capacity() > 0) return;
    std::size_t count = 0;
    for (std::size_t i = first_job_; i < workload_.jobs.size(); ++i) {
      if (workload_.jobs[i].start + shift_ >= log_end) break;
      count += workload_.jobs[i].nodes;
    }
    // Later placements reuse it, and may have a few more.
    out_.nodes.reserve(static_cast<std::size_t>(1.125 * scene_.listed_share() * count));
  }

  Time next_traced_end() const {
    return next_end_ != workload_.ends.end() ? next_end_->time + shift_ : Time::max();
  }
  Time next_late_end() const { return late_ends_.empty() ? Time::max() : late_ends_.top().first; }
  Time next_flip() const {
    const std::vector<Flip>& flips = scene_.timeline.avoided;
    return rules_.steer && next_flip_ < flips.size() ? flips[next_flip_].time : Time::max();
  }
  Time next_event() const {
    return std::min({next_traced_end(), next_late_end(), next_flip(), drainer_.next_time()});
  }

  void advance(Time until) {
    while ((now_ = next_event()) <= until) {
      pools_.advance(now_);
      if (now_ == next_traced_end()) {
        // Its job may be from before this placement, or may have had to wait.
        const std::size_t job = (next_end_++)->job - first_job_;
        if (job < out_.jobs.size() && out_.end_of(job) == now_) end(job);
      } else if (now_ == next_late_end()) {
        end(late_ends_.top().second);
        late_ends_.pop();
      } else if (now_ == next_flip()) {
        const Flip& flip = scene_.timeline.avoided[next_flip_++];
        pools_.set_avoided(flip.node, flip.on);
      } else {
        drainer_.step();
      }
    }
    pools_.advance(now_ = until);
  }

  NodeRange named_nodes(const TraceJob& job) const {
    const NodeId* first = workload_.named_nodes.data() + job.first_named;
    return {first, workload_.named() ? first + job.nodes : first};
  }

  bool fits(const TraceJob& job) const {
    std::size_t needed = job.nodes;
    for (const NodeId named : named_nodes(job)) needed -= stand_ins_[named].jobs > 0 ? 1 : 0;
    const bool needs_drained = job.nodes + drainer_.held() > workload_.machine_nodes;
    return needed <= pools_.free() + (needs_drained ? pools_.free_drained() : 0);
  }

  void start(const TraceJob& job) {
    if (workload_.named()) {
      take_named(job);
    } else {
      pools_.draw(job.nodes, random_, out_.nodes);
    }
    if (now_ > job.start + shift_) {
      out_.added_wait += now_ - (job.start + shift_);
      late_ends_.emplace(now_ + job.run, out_.jobs.size());
    }
    out_.jobs.push_back({now_, out_.nodes.size()});
  }

  // A job gets the nodes that it names, and others for those that are taken, avoided or drained.
  void take_named(const TraceJob& job) {
    displaced_.clear();
    for (const NodeId named : named_nodes(job)) {
      StandIn& stand_in = stand_ins_[named];
      if (stand_in.jobs++ == 0) {
        if (!pools_.take(named)) {
          displaced_.push_back(named);
          continue;
        }
        stand_in.node = named;
      }
      out_.nodes.push_back(stand_in.node);
    }
    pools_.draw(displaced_.size(), random_, out_.nodes);
    auto drawn = out_.nodes.rbegin();
    for (const NodeId named : displaced_) stand_ins_[named].node = *drawn++;
  }

  void end(std::size_t job) {
    const TraceJob& traced = out_.traced[job];
    if (!rules_.steer) drainer_.add_stake(traced, now_);
    for (const NodeId named : named_nodes(traced)) {
      if (--stand_ins_[named].jobs == 0) pools_.give_back(stand_ins_[named].node);
    }
    if (workload_.named()) return;
    const NodeRange nodes = out_.nodes_of(job);
    for (const NodeId node : nodes) pools_.give_back(node);
    pools_.give_back_anonymous(traced.nodes - nodes.size());
  }

  const Scene& scene_;
  const Workload& workload_;
  PlacementRules rules_;
  Placement& out_;
  // From the workload's time to the log's.
  Seconds shift_;
  Time now_;
  Random random_;
  NodePools pools_;
  Drainer drainer_;
  std::vector<StandIn> stand_ins_;
  std::vector<NodeId> displaced_;
  std::size_t first_job_ = 0;
  std::vector<Workload::End>::const_iterator next_end_;
  std::priority_queue<LateEnd, std::vector<LateEnd>, std::greater<>> late_ends_;
  std::size_t next_flip_ = 0;
};

}  // namespace

void place(const Scene& scene, std::size_t number, PlacementRules rules, Placement& placement) {
  placement.jobs.clear();
  placement.nodes.clear();
  placement.drains.clear();
  placement.added_wait = {};
  Placer(scene, number, rules, placement).run();
}

}  // namespace ueguard

#include "predictor/engine/recorder.hpp"

#include <unordered_set>

namespace ueguard {
namespace {

// A longer time between two reviews does not count as watched.
constexpr Seconds kLongestBreak = 5min;

std::vector<bool> nodes_with_jobs(const ClusterView& view) {
  std::vector<bool> busy(view.nodes.size());
  for (const ClusterJob& job : view.jobs) {
    if (job.state == ClusterJob::State::pending) continue;
    for (const std::size_t node : job.nodes) busy[node] = true;
  }
  return busy;
}

NodeState::Idle idle_under(Holder holder) {
  if (!is_ours(holder)) return NodeState::Idle::no;
  return holder == Holder::ue ? NodeState::Idle::after_ue : NodeState::Idle::on_prediction;
}

std::string partitions_of(const ClusterNode& node, const ClusterView& view) {
  std::string names;
  for (const std::size_t partition : node.partitions) {
    names.append(names.empty() ? "" : ",").append(view.partitions[partition].name);
  }
  return names;
}

GradeTallies hourly_tallies(const std::vector<AssessedNode>& nodes) {
  GradeTallies tallies{};
  for (const AssessedNode& node : nodes) {
    GradeTally& tally = tallies.at(static_cast<std::size_t>(node.grade()));
    tally.time += {1};
    tally.predicted += node.facts.hazard.value;
  }
  return tallies;
}

}  // namespace

Recorder::Recorder(Store& store) : store_(store), runs_(store), hour_(last_watched_hour(store)) {
  for (const NodeState& state : last_node_states(store)) nodes_[state.slurm_name] = state;
}

void Recorder::record(const Review& review) {
  store_.writing([&] {
    runs_.record(review, hour_ ? std::min(hour_->range.to, review.now) : review.now);
    record_nodes(review);
    record_hour(review);
    settle_runs(store_, review.risk.fleet(), review.now);
  });
}

void Recorder::record_nodes(const Review& review) {
  const ClusterView& view = review.view;
  const std::vector<bool> busy = nodes_with_jobs(view);
  for (std::size_t i = 0; i < view.nodes.size(); ++i) {
    const std::string& name = view.nodes[i].name;
    const std::string partitions = partitions_of(view.nodes[i], view);
    const Grade grade = review.nodes[i].grade();
    const auto idle = busy[i] ? NodeState::Idle::no : idle_under(review.nodes[i].facts.holder);
    const auto [entry, is_new] = nodes_.try_emplace(name);
    NodeState& state = entry->second;
    if (!is_new && state.grade == grade && state.idle == idle && state.partitions == partitions) {
      continue;
    }
    state = {logged_name(review, i), review.now, name, partitions, grade, idle};
    put_node_state(store_, state);
  }
  if (nodes_.size() == view.nodes.size()) return;
  // A node that has left Slurm, or has a new name, is idle no more.
  std::unordered_set<std::string_view> present;
  for (const ClusterNode& node : view.nodes) present.insert(node.name);
  for (auto entry = nodes_.begin(); entry != nodes_.end();) {
    NodeState& state = entry->second;
    const bool gone = present.count(entry->first) == 0;
    if (gone && std::exchange(state.idle, NodeState::Idle::no) != NodeState::Idle::no) {
      state.time = review.now;
      put_node_state(store_, state);
    }
    entry = gone ? nodes_.erase(entry) : std::next(entry);
  }
}

void Recorder::record_hour(const Review& review) {
  const GradeTallies present = hourly_tallies(review.nodes);
  // A prediction is for the time after it was made.
  const GradeTallies rates = std::exchange(rates_, present).value_or(present);
  const Duration longest = std::max<Duration>(kLongestBreak, 3 * review.parameters.period);
  if (!hour_ || std::chrono::abs(review.now - hour_->range.to) > longest) {
    hour_ = {{review.now, review.now}};
  } else if (review.now <= hour_->range.to) {
    return;
  } else if (hour_->range.to - hour_->range.from >= 1h) {
    hour_ = {{hour_->range.to, hour_->range.to}};
  }
  const double hours = to_hours(review.now - std::exchange(hour_->range.to, review.now));
  for (std::size_t grade = 0; grade < rates.size(); ++grade) {
    hour_->grades[grade].time += rates[grade].time * hours;
    hour_->grades[grade].predicted += rates[grade].predicted * hours;
  }
  put_watched_hour(store_, *hour_);
}

}  // namespace ueguard

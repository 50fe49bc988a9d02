#include "predictor/report/inputs.hpp"

#include "predictor/domain/text.hpp"
#include "predictor/engine/failures.hpp"
#include "predictor/risk/history.hpp"

namespace ueguard {
namespace {

TimeRange span_of(const std::vector<WatchedHour>& hours) {
  return {hours.front().range.from, hours.back().range.to + 1s};
}

TimeRange history_in(std::optional<TimeRange> logged, const std::vector<WatchedHour>& hours,
                     Time now) {
  if (hours.empty()) return logged.value_or(TimeRange{now, now});
  const TimeRange watched = span_of(hours);
  if (!logged) return watched;
  return {std::min(logged->from, watched.from), std::max(logged->to, watched.to)};
}

// No review comes before the first. A salvage may lose that date, and the logs then speak for it.
TimeRange believable_dates(const KnownCluster& cluster, std::optional<TimeRange> logged, Time now) {
  if (!cluster.watched_since || *cluster.watched_since > now)
    return {Time::min(), now + kClockSkew};
  return {std::min(*cluster.watched_since, logged ? logged->from : now) - Days(1),
          now + kClockSkew};
}

}  // namespace

ReportInputs::ReportInputs(const Store& store, TimeRange asked, Time now)
    : store(store),
      fleet(store.fleet()),
      cluster(KnownCluster::read(store)),
      names_(read_node_names(store)) {
  const std::optional<TimeRange> logged = watched_span(store, now + kClockSkew);
  believable = believable_dates(cluster, logged, now);
  if (has_record_tables(store)) read_records();
  history = history_in(logged, hours, now);
  period = overlap_of(asked, history);
  if (!hours.empty() && share_within(span_of(hours), period) > 0) {
    recorded = overlap_of(period, {hours.front().range.from, hours.back().range.to});
  }
  reports = read_reports(store, history);
  failures = failures_in(reports, fleet, cluster.census_or(fleet).size());
  watches = watches_of(store, fleet, cluster, reports, history, history.to);
}

void ReportInputs::read_records() {
  for (const WatchedHour& hour : watched_hours(store)) {
    if (holds(believable, hour.range.from)) {
      hours.push_back(hour);
    } else {
      wrong_clock = hour.range.from;
    }
  }
  states = node_states(store);
  Time last = hours.empty() ? Time() : hours.front().range.from;
  for (NodeState& state : states) {
    // It may be what ends a drain, so it stays.
    last = state.time = holds(believable, state.time) ? state.time : last;
    node_names_[lowercase(state.slurm_name)] = state.slurm_name;
    for (const std::string& node : names_->slurm_nodes(state.node)) {
      states_by_node_[node].push_back(&state);
    }
  }
}

bool ReportInputs::was_watched(Time time) const {
  const auto hour = std::partition_point(hours.begin(), hours.end(),
                                         [&](const WatchedHour& h) { return h.range.to < time; });
  return hour != hours.end() && hour->range.from <= time;
}

const NodeState* ReportInputs::state_of(NodeId host, Time time) const {
  if (states.empty()) return nullptr;
  for (const std::string& node : names_->slurm_nodes(fleet.nodes[host])) {
    const auto found = states_by_node_.find(node);
    if (found == states_by_node_.end()) continue;
    const auto& all = found->second;
    return *(std::partition_point(all.begin() + 1, all.end(),
                                  [&](const NodeState* state) { return state->time <= time; }) -
             1);
  }
  return nullptr;
}

std::string ReportInputs::node_name(NodeId host) const {
  std::string names;
  for (const std::string& node : names_->slurm_nodes(fleet.nodes[host])) {
    const auto found = node_names_.find(node);
    if (found != node_names_.end()) names.append(names.empty() ? "" : ",").append(found->second);
  }
  return names.empty() ? fleet.nodes[host] : names;
}

}  // namespace ueguard

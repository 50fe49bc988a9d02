#include "predictor/report/inputs.hpp"

#include "predictor/engine/failures.hpp"
#include "predictor/risk/history.hpp"

namespace ueguard {
namespace {

TimeRange history_in(const Store& store, const std::vector<WatchedHour>& hours, Time now) {
  const std::optional<TimeRange> logged = watched_span(store, now + kClockSkew);
  if (hours.empty()) return logged.value_or(TimeRange{now, now});
  const TimeRange watched{hours.front().range.from, hours.back().range.to + 1s};
  if (!logged) return watched;
  return {std::min(logged->from, watched.from), std::max(logged->to, watched.to)};
}

}  // namespace

ReportInputs::ReportInputs(const Store& store, TimeRange asked, Time now)
    : store(store),
      fleet(store.fleet()),
      cluster(KnownCluster::read(store)),
      names_(read_node_names(store)) {
  if (has_record_tables(store)) {
    hours = watched_hours(store);
    states = node_states(store);
  }
  history = history_in(store, hours, now);
  period = overlap_of(asked, history);
  if (!hours.empty()) {
    const TimeRange watched{hours.front().range.from, hours.back().range.to + 1s};
    if (share_within(watched, period) > 0) {
      recorded = overlap_of(period, {watched.from, hours.back().range.to});
    }
  }
  reports = read_reports(store, history);
  failures = failures_in(reports, fleet, cluster.census_or(fleet).size());
  watches = watches_of(store, fleet, cluster, reports, history, history.to);
  for (const NodeState& state : states) {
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

}  // namespace ueguard

#include "predictor/store/node_records.hpp"

#include <algorithm>

#include "predictor/store/sqlite.hpp"

namespace ueguard {
namespace {

std::vector<NodeState> read_node_states(const Store& store, const char* sql) {
  std::vector<NodeState> states;
  for (Query row(store.database(), sql); row.next();) {
    NodeState& state = states.emplace_back();
    row.into(state.slurm_name, state.time, state.node, state.partitions);
    state.grade = std::min(static_cast<Grade>(row.get<int>(4)), Grade::risk);
    state.idle = static_cast<NodeState::Idle>(row.get<int>(5));
  }
  return states;
}

std::vector<WatchedHour> read_watched_hours(const Store& store, const char* sql) {
  std::vector<WatchedHour> hours;
  for (Query row(store.database(), sql); row.next();) {
    WatchedHour& hour = hours.emplace_back();
    auto& [ok, fair, risk] = hour.grades;
    row.into(hour.range.from, hour.range.to, ok.time.value, ok.predicted, fair.time.value,
             fair.predicted, risk.time.value, risk.predicted);
  }
  return hours;
}

}  // namespace

void put_node_state(Store& store, const NodeState& state) {
  store.database().run("INSERT INTO node_states VALUES (?, ?, ?, ?, ?, ?)", state.slurm_name,
                       state.time, state.node, state.partitions, static_cast<int>(state.grade),
                       static_cast<int>(state.idle));
}

std::vector<NodeState> node_states(const Store& store) {
  return read_node_states(store, "SELECT * FROM node_states ORDER BY rowid");
}

std::vector<NodeState> last_node_states(const Store& store) {
  return read_node_states(store,
                          "SELECT * FROM node_states"
                          " WHERE rowid IN (SELECT max(rowid) FROM node_states GROUP BY node)");
}

void put_watched_hour(Store& store, const WatchedHour& hour) {
  const auto& [ok, fair, risk] = hour.grades;
  store.database().run("REPLACE INTO watched_hours VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                       hour.range.from, hour.range.to, ok.time.value, ok.predicted, fair.time.value,
                       fair.predicted, risk.time.value, risk.predicted);
}

std::vector<WatchedHour> watched_hours(const Store& store) {
  return read_watched_hours(store, "SELECT * FROM watched_hours ORDER BY first");
}

std::optional<WatchedHour> last_watched_hour(const Store& store) {
  const auto hours =
      read_watched_hours(store, "SELECT * FROM watched_hours ORDER BY first DESC LIMIT 1");
  return hours.empty() ? std::nullopt : std::optional(hours.front());
}

}  // namespace ueguard

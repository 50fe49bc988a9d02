#include "predictor/store/next_events.hpp"

#include <algorithm>

#include "predictor/store/sqlite.hpp"

namespace ueguard {

NextEvents::NextEvents(const Store& store) : database_(store.database()) {
  Query row(database_, "SELECT id, first_event, last_event FROM nodes WHERE last_event NOT NULL");
  while (row.next()) nodes_.push_back({row.get<NodeId>(0), row.get<Time>(1), row.get<Time>(2)});
}

std::optional<Time> NextEvents::first(Time from) {
  Time first = Time::max();
  for (NodeEvents& events : nodes_) first = std::min(first, next_of(events, from));
  return first != Time::max() ? std::optional(first) : std::nullopt;
}

int NextEvents::count_nodes(TimeRange range, int most) {
  int count = 0;
  for (auto events = nodes_.begin(); events != nodes_.end() && count < most; ++events) {
    if (next_of(*events, range.from) < range.to) ++count;
  }
  return count;
}

// A UE that a boot reported is out of its place among the rows.
Time NextEvents::next_of(NodeEvents& events, Time from) const {
  if (events.next >= from) return events.next;
  if (events.last < from) return events.next = Time::max();
  const auto next = database_.value<Time>(
      "SELECT min(time) FROM (SELECT min(time) AS time FROM reports"
      "  WHERE node = ?1 AND time >= ?2 AND counted AND earlier IS NULL"
      " UNION ALL SELECT time - earlier FROM reports INDEXED BY far_reaching_reports"
      "  WHERE node = ?1 AND flags & 16 AND time >= ?2 AND counted AND time - earlier >= ?2)",
      events.node, from);
  return events.next = next.value_or(Time::max());
}

}  // namespace ueguard

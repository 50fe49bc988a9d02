// The events that stored reports give.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "predictor/store/chunk.hpp"

namespace ueguard {

// Makes events of reports: as they were logged, or by slot and at the time that they happened.
class EventView {
 public:
  enum Style { kLogged, kHappened };

  explicit EventView(Style style) : style_(style) {}

  // Call it for each node whose events should be by slot.
  void learn_slots(Database& database, NodeId node) {
    Query row(database, "SELECT id, same_as FROM slots WHERE node = ? AND same_as NOT NULL", node);
    while (row.next()) same_as_.emplace(row.get<SlotId>(0), row.get<SlotId>(1));
  }

  Event operator()(NodeId node, const Report& report) const {
    const auto other = same_as_.empty() ? same_as_.end() : same_as_.find(report.outcome.slot);
    return {style_ == kLogged ? report.time : event_time(report),
            node,
            other == same_as_.end() ? report.outcome.slot : other->second,
            report.kind,
            report.count,
            report.outcome.location};
  }

 private:
  Style style_;
  std::unordered_map<SlotId, SlotId> same_as_;
};

inline void sort_by_time(std::vector<Event>& events) {
  std::stable_sort(events.begin(), events.end(),
                   [](const Event& a, const Event& b) { return a.time < b.time; });
}

}  // namespace ueguard

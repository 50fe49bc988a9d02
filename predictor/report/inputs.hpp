// What all parts of a report read from the store.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "predictor/risk/watches.hpp"
#include "predictor/store/node_names.hpp"
#include "predictor/store/node_records.hpp"

namespace ueguard {

inline bool holds(TimeRange range, Time time) { return time >= range.from && time < range.to; }

inline TimeRange overlap_of(TimeRange a, TimeRange b) {
  const Time from = std::max(a.from, b.from);
  return {from, std::max(from, std::min(a.to, b.to))};
}

// How much of `range` lies in `period`, from 0 to 1.
inline double share_within(TimeRange range, TimeRange period) {
  const TimeRange both = overlap_of(range, period);
  return both.to > both.from ? Duration(both.to - both.from) / (range.to - range.from) : 0;
}

struct ReportInputs {
  ReportInputs(const Store& store, TimeRange asked, Time now);

  // Whether an engine was reviewing the cluster then.
  bool was_watched(Time time) const;
  // The state that a host's node had then, or its first one. Null if Slurm has no such node.
  const NodeState* state_of(NodeId host, Time time) const;
  // A host's NodeName, or several with commas. A host that Slurm does not know keeps its name.
  std::string node_name(NodeId host) const;

  const Store& store;
  Fleet fleet;
  KnownCluster cluster;
  // These two are by time, and of the whole history.
  std::vector<WatchedHour> hours;
  std::vector<NodeState> states;
  // Records that are dated outside this were made under a wrong clock. That is the date of one.
  TimeRange believable;
  std::optional<Time> wrong_clock;
  // All the time that the store has anything of, and the part of that which was asked for.
  TimeRange history;
  TimeRange period;
  // The part of the period from the engine's first review to its last, if there is any.
  std::optional<TimeRange> recorded;
  // From read_reports() and failures_in(), for the whole history.
  std::vector<Event> reports;
  std::vector<Evidence> failures;
  ByCause<Watch> watches;

 private:
  void read_records();

  std::shared_ptr<const NodeNames> names_;
  std::unordered_map<std::string, std::vector<const NodeState*>> states_by_node_;
  // By their lowercase forms.
  std::unordered_map<std::string, std::string_view> node_names_;
};

}  // namespace ueguard

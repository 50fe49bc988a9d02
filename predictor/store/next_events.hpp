// Where each node's next event lies, for a reader that goes forward in time. It searches a node's
// rows only once that event is past, so a quiet week of a large fleet takes few searches.
#pragma once

#include <optional>
#include <vector>

#include "predictor/store/store.hpp"

namespace ueguard {

// No call may ask of an earlier start than the call before.
class NextEvents {
 public:
  explicit NextEvents(const Store& store);

  // The time of the first event from `from` on.
  std::optional<Time> first(Time from);
  // The nodes with an event in `range`. It stops counting at `most`.
  int count_nodes(TimeRange range, int most);

 private:
  struct NodeEvents {
    NodeId node = 0;
    // Time::max() after the last.
    Time next;
    Time last;
  };

  Time next_of(NodeEvents& events, Time from) const;

  Database& database_;
  std::vector<NodeEvents> nodes_;
};

}  // namespace ueguard

#include "predictor/risk/history.hpp"

#include <algorithm>

namespace ueguard {
namespace {

// A node that boots with an unset clock dates its lines in 1970 or 2000. Taken as the start of the
// history, they would add decades without a UE.
constexpr Time kClocksAreSet = from_epoch(978'307'200);  // 2001

Time first_event_within(const Store& store, TimeRange range) {
  // An exception is the one way to end a scan early.
  struct Found {
    Time time;
  };
  try {
    store.scan(range, [](const Event& event) { throw Found{event.time}; });
  } catch (const Found& first) {
    return first.time;
  }
  return range.to;
}

}  // namespace

std::optional<TimeRange> watched_span(const Store& store, Time until) {
  std::optional<TimeRange> span = store.span();
  if (!span) return std::nullopt;
  span->to = std::min(span->to, until);
  if (span->from < kClocksAreSet && span->to > kClocksAreSet) {
    span->from = first_event_within(store, {kClocksAreSet, span->to});
  }
  if (span->from >= span->to) return std::nullopt;
  return span;
}

}  // namespace ueguard

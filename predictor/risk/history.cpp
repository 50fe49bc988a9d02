#include "predictor/risk/history.hpp"

#include <algorithm>

namespace ueguard {
namespace {

// A node that boots with an unset clock dates its lines in 1970 or 2000. Taken as the start of the
// history, they would add decades without a UE.
constexpr Time kClocksAreSet = from_epoch(978'307'200);  // 2001

Time first_event_from(const Store& store, Time from, Time to) {
  Time first = to;
  for (; from < first; from += Days(365)) {
    store.scan({from, from + Days(365)},
               [&](const Event& event) { first = std::min(first, event.time); });
  }
  return first;
}

}  // namespace

std::optional<TimeRange> watched_span(const Store& store, Time until) {
  std::optional<TimeRange> span = store.span();
  if (!span) return std::nullopt;
  span->to = std::min(span->to, until);
  if (span->from < kClocksAreSet && span->to > kClocksAreSet) {
    span->from = first_event_from(store, kClocksAreSet, span->to);
  }
  if (span->from >= span->to) return std::nullopt;
  return span;
}

}  // namespace ueguard

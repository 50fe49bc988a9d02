#include "predictor/risk/history.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <vector>

#include "predictor/domain/plural.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/store/next_events.hpp"

namespace ueguard {
namespace {

// No cluster has logs from before this, and an unset clock starts in 1970 or 1980.
constexpr Time kOldestLogs = from_epoch(631'152'000);  // 1990

// A week with events. It weighs as many as the nodes that logged them, up to kFullWeight, so that
// one node's clock cannot outweigh the fleet's.
struct BusyWeek {
  // Or the start of the week, if the week before had events too.
  Time first_event;
  std::int64_t weight = 0;

  Weeks number() const { return std::chrono::floor<Weeks>(first_event.time_since_epoch()); }
  Time end() const { return Time(number() + Weeks(1)); }
};
using BusyWeeks = std::vector<BusyWeek>;

constexpr int kFullWeight = 3;

// Finding the next event takes a look at every node, so it is done only after a silence.
BusyWeeks busy_weeks(const Store& store, Time until) {
  BusyWeeks weeks;
  NextEvents events(store);
  for (std::optional<Time> from = events.first(kOldestLogs); from && *from < until;) {
    BusyWeek week{*from};
    week.weight = events.count_nodes({*from, std::min(week.end(), until)}, kFullWeight);
    if (week.weight > 0) weeks.push_back(week);
    from = week.weight > 0 ? week.end() : events.first(week.end());
  }
  return weeks;
}

std::int64_t weight_of(const BusyWeeks& weeks) {
  std::int64_t weight = 0;
  for (const BusyWeek& week : weeks) weight += week.weight;
  return weight;
}

// The longest silence that could be a part of a log with these weeks. It is longer where the log is
// sparse, or too short to tell.
Weeks believable_silence(const BusyWeeks& weeks) {
  constexpr Weeks kAroundOneEvent(5 * 52);
  std::vector<Weeks> steps;
  for (std::size_t i = 1; i < weeks.size(); ++i) {
    steps.push_back(weeks[i].number() - weeks[i - 1].number());
  }
  std::sort(steps.begin(), steps.end());
  const Weeks usual = steps.empty() ? Weeks(1) : steps[steps.size() / 2];
  return std::max(kLeastStraySilence * usual.count(), kAroundOneEvent / weight_of(weeks));
}

// Drops the lighter side of one silence that neither side accounts for. Returns whether it did.
bool drop_strays(BusyWeeks& weeks, Time now) {
  for (auto after = weeks.begin() + 1; after != weeks.end(); ++after) {
    const Weeks silence = after->number() - after[-1].number();
    const bool ahead = after->first_event > now;
    if (silence <= (ahead ? Weeks(2) : kLeastStraySilence)) continue;
    BusyWeeks light(weeks.begin(), after);
    BusyWeeks heavy(after, weeks.end());
    const bool keeps_earlier = weight_of(light) + (ahead ? 1 : 0) > weight_of(heavy);
    if (keeps_earlier) std::swap(light, heavy);
    // Much history, such as an import from before an outage, accounts for a silence beside it.
    if (silence <= Weeks(2 * weight_of(light))) continue;
    if (!(ahead && keeps_earlier) && silence <= believable_silence(heavy)) continue;
    weeks = std::move(heavy);
    return true;
  }
  return false;
}

}  // namespace

std::optional<TimeRange> watched_span(const Store& store, Time until) {
  BusyWeeks weeks = busy_weeks(store, until);
  if (weeks.empty()) return std::nullopt;
  for (const Time now = current_time(); drop_strays(weeks, now);) continue;
  TimeRange span{weeks.front().first_event, store.span().value_or(TimeRange()).to};
  if (const Time end = std::min(weeks.back().end(), until); span.to > end) {
    store.scan({weeks.back().first_event, end},
               [&](const Event& event) { span.to = event.time + 1s; });
  }
  return span;
}

std::optional<std::string> wrong_dates(const Store& store, Time until) {
  constexpr std::size_t kNodesNamed = 5;
  std::map<NodeId, Time> dated;
  std::size_t events = 0;
  const auto note = [&](const Event& event) {
    dated.emplace(event.node, event.time);
    ++events;
  };
  const TimeRange span = watched_span(store, until).value_or(TimeRange{until, until});
  store.scan({Time::min(), span.from}, note);
  store.scan({span.to, Time::max()}, note);
  if (events == 0) return std::nullopt;

  const Fleet fleet = store.fleet();
  std::vector<std::string> named;
  for (auto at = dated.begin(); at != dated.end() && named.size() < kNodesNamed; ++at) {
    named.push_back(fmt::format("{} on {}", printable(fleet.nodes.at(at->first)),
                                format_time(at->second).substr(0, 10)));
  }
  return fmt::format(
      "left out of rates, training and backtests, as dated in the future or far from the rest: {} "
      "of {} ({}{}); check the clocks there",
      count_of(events, "event"), count_of(dated.size(), "node"), fmt::join(named, ", "),
      dated.size() > kNodesNamed ? ", ..." : "");
}

}  // namespace ueguard

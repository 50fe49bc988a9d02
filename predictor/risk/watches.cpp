#include "predictor/risk/watches.hpp"

#include <algorithm>

#include "predictor/domain/text.hpp"
#include "predictor/risk/deaths.hpp"
#include "predictor/risk/history.hpp"
#include "predictor/store/next_events.hpp"

namespace ueguard {
namespace {

constexpr std::string_view kClusterSizeBlob = "risk/fleet-size";
constexpr std::string_view kCensusBlob = "risk/census";
constexpr std::string_view kWatchedSinceBlob = "engine/watching-since";

// With fewer failures, their usual step says too little to judge a silence by.
constexpr std::size_t kFewestToJudge = 5;
constexpr Days kShortestGap(30);

// Some failures of one cause, by time.
struct Stretch {
  std::vector<Time> times;

  bool can_judge() const { return times.size() >= kFewestToJudge; }
  Seconds step() const {
    return (times.back() - times.front()) / static_cast<std::int64_t>(times.size() - 1);
  }
  // Whether a source would have had something to report in so long a time.
  bool rules_out(Seconds silence) const {
    return can_judge() && silence > std::max<Seconds>(10 * step(), kShortestGap);
  }
  // When their source began, in a log that starts at `start`. It can_judge(). Rates change over the
  // years, so only the first few failures say how long the silence before them could be.
  Time beginning(Time start) const {
    const Stretch first{
        {times.begin(), times.begin() + std::min(times.size(), 2 * kFewestToJudge)}};
    return first.rules_out(times.front() - start) ? times.front() - first.step() : start;
  }
};

// Slurm's list of deaths may reach back years before any node's log.
Time start_of_node_logs(const Store& store, TimeRange span) {
  std::optional<Time> first;
  // Short steps first, since a day can hold millions of errors.
  for (Seconds step = 1s; !first && span.from < span.to; step *= 2) {
    const Time end = std::min(span.from + step, span.to);
    store.scan({span.from, end}, [&](const Event& event) {
      if (!first && event.kind != Kind::failure) first = event.time;
    });
    span.from = end;
  }
  return first.value_or(span.to);
}

// To the day, the end of the last event before `until`.
Time end_of_logs(const Store& store, TimeRange span, Time until) {
  if (span.to <= until) return span.to;
  for (Time silent = until; silent - span.from > Days(1);) {
    const Time middle = span.from + (silent - span.from) / 2;
    (NextEvents(store).first(middle).value_or(until) < until ? span.from : silent) = middle;
  }
  return std::min<Time>(span.from + Days(1), until);
}

ByCause<bool> memories_in(const Fleet& fleet, const KnownCluster& cluster) {
  ByCause<bool> known;
  known[CauseKind::dram] = cluster.watched_since.has_value();
  known[CauseKind::gpu] = cluster.census.nodes[NodeKind::gpu] > 0;
  for (const Slot& slot : fleet.slots) {
    if (!slot.label.empty()) known[memory_of(slot)] = true;
  }
  return known;
}

}  // namespace

KnownCluster KnownCluster::read(const Store& store) {
  const auto number = [&](std::string_view blob) {
    return parse_integer<std::uint32_t>(store.blob(blob).value_or(""));
  };
  KnownCluster cluster{number(kClusterSizeBlob).value_or(0), std::nullopt};
  if (const auto since = number(kWatchedSinceBlob)) cluster.watched_since = from_epoch(*since);
  const std::optional<std::string> bytes = store.blob(kCensusBlob);
  if (!bytes) return cluster;
  try {
    Census census;
    State{*bytes}(census);
    return {census, cluster.watched_since};
  } catch (const Error&) {
    // The engine writes it again at its next review.
    return cluster;
  }
}

void KnownCluster::note_watching(Store& store, Time now) {
  if (!store.blob(kWatchedSinceBlob))
    store.put_blob(kWatchedSinceBlob, std::to_string(to_epoch(now)));
}

void KnownCluster::write_census(Store& store) const {
  State state;
  Census(census).keep(state);
  store.put_blob(kCensusBlob, state.bytes());
}

Census KnownCluster::census_or(const Fleet& fleet) const {
  return census.size() > 0 ? census : Census(fleet.nodes.size());
}

std::vector<Event> read_reports(const Store& store, TimeRange range) {
  std::vector<Event> reports;
  const auto add = [&](const Event& event) { reports.push_back(event); };
  store.scan_ues(range, add);
  const std::size_t ues = reports.size();
  store.scan_failures(range, add);
  std::inplace_merge(reports.begin(), reports.begin() + ues, reports.end(),
                     [](const Event& a, const Event& b) { return a.time < b.time; });
  return reports;
}

ByCause<Watch> watches_of(const Store& store, const Fleet& fleet, const KnownCluster& cluster,
                          const std::vector<Event>& reports, TimeRange span, Time now) {
  const Time resumed = cluster.watched_since.value_or(now);
  ByCause<bool> known = memories_in(fleet, cluster);
  ByCause<Stretch> ues;
  for (const Event& ue : reports) {
    if (ue.kind != Kind::ue) continue;
    const CauseKind cause = memory_of(fleet.slots[ue.slot]);
    known[cause] = true;
    if (ue.time < resumed) ues[cause].times.push_back(ue.time);
  }
  ByCause<Watch> watches;
  const std::vector<Evidence> deaths = deaths_in(reports, cluster.census_or(fleet).size());
  watches[CauseKind::other] = watch_of_deaths(deaths, cluster, span.from, now);
  // A log with no errors at all is one of a healthy machine.
  known[CauseKind::dram] |= !known[CauseKind::gpu] && deaths.empty();

  const Time start = std::min(start_of_node_logs(store, span), resumed);
  for (const CauseKind cause : kMemoryCauses) {
    if (!known[cause]) continue;
    const Stretch& seen = ues[cause];
    Watch& watch = watches[cause] = {start};
    if (!seen.can_judge()) continue;
    // Every node logs its DRAM, but GPUs are often brought into the logs later.
    if (cause == CauseKind::gpu) watch.from = seen.beginning(start);
    if (!seen.rules_out(resumed - seen.times.back())) continue;
    const Time end = end_of_logs(store, span, resumed);
    if (seen.rules_out(resumed - end)) watch = {watch.from, end, resumed};
  }
  return watches;
}

Watch watch_of_deaths(const std::vector<Evidence>& deaths, const KnownCluster& cluster, Time start,
                      Time now) {
  const Time resumed = cluster.watched_since.value_or(now);
  Stretch imported;
  for (const Evidence& death : deaths) {
    if (death.time <= resumed && death.type != Evidence::Type::in_outage)
      imported.times.push_back(death.time);
  }
  if (imported.times.empty()) return {cluster.watched_since.value_or(Time::max())};
  if (!imported.can_judge()) return {imported.times.front()};
  const Time last = imported.times.back();
  if (!imported.rules_out(resumed - last)) return {imported.beginning(start)};
  return {imported.beginning(start), last + imported.step(), resumed};
}

}  // namespace ueguard

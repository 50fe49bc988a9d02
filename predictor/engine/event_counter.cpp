#include "predictor/engine/event_counter.hpp"

#include "predictor/engine/failures.hpp"
#include "predictor/risk/history.hpp"
#include "predictor/risk/watches.hpp"

namespace ueguard {
namespace {

constexpr std::string_view kCountersBlob = "engine/counters";
constexpr auto kQuickCount = 10ms;
constexpr int kCountRestFactor = 100;

// Nothing if another process has added a slot since the fleet was read.
std::optional<EventCounts> count_events(const Store& store, const Fleet& fleet,
                                        std::size_t fleet_size, Time from) {
  EventCounts counts;
  bool known = true;
  const auto add = [&](ByCause<std::uint64_t>& sums, SlotId slot, std::uint32_t count) {
    known &= slot < fleet.slots.size();
    if (known) sums[memory_of(fleet.slots[slot])] += count;
  };
  store.scan_corrected(
      {from}, [&](SlotId slot, Time, std::uint32_t count) { add(counts.ces, slot, count); });
  const std::vector<Event> reports = read_reports(store, {from - 2 * kOneCrash});
  for (const Event& report : reports) {
    if (report.kind == Kind::ue && report.time >= from) add(counts.ues, report.slot, report.count);
  }
  for (const Evidence& failure : failures_in(reports, fleet, fleet_size)) {
    if (failure.time >= from && failure.type != Evidence::Type::in_outage) {
      ++counts.failures[failure.cause];
    }
  }
  return known ? std::optional(counts) : std::nullopt;
}

void add_rises(EventCounts& totals, const EventCounts& before, const EventCounts& after) {
  for (const auto part : {&EventCounts::ces, &EventCounts::ues, &EventCounts::failures}) {
    for (const CauseKind cause : kCauses) {
      const std::uint64_t now = (after.*part)[cause];
      (totals.*part)[cause] += now - std::min(now, (before.*part)[cause]);
    }
  }
}

}  // namespace

void EventCounter::count(Store& store, const Fleet& fleet, std::size_t fleet_size, Time now) {
  const Time day_ago = std::chrono::floor<std::chrono::hours>(now) - Days(1);
  if (!counted_) {
    const std::optional<std::string> saved = store.blob(kCountersBlob);
    // Damaged bytes are reported once, and the counters then start anew.
    counted_ = Counted{day_ago, {}, {}};
    if (Counted read; saved) {
      State{*saved}(read);
      counted_ = read;
    }
  }
  const auto started = std::chrono::steady_clock::now();
  if (started < rested_ || store.revision() == revision_) return;
  Revision revision = 0;
  std::optional<EventCounts> after, recent;
  store.reading([&] {
    revision = store.revision();
    after = count_events(store, fleet, fleet_size, counted_->from);
    recent = counted_->from == day_ago ? after : count_events(store, fleet, fleet_size, day_ago);
  });
  if (!after || !recent) return;
  const auto took = std::chrono::steady_clock::now() - started;
  if (took > kQuickCount) rested_ = started + took * kCountRestFactor;
  Counted next{day_ago, *recent, counted_->totals};
  add_rises(next.totals, counted_->recent, *after);
  State state;
  next.keep(state);
  store.put_blob(kCountersBlob, state.bytes());
  counted_ = next;
  revision_ = revision;
}

}  // namespace ueguard

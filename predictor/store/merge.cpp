#include "predictor/store/merge.hpp"

#include <algorithm>

#include "predictor/store/folding.hpp"

namespace ueguard {
namespace {

// These bound the time and memory of one step.
constexpr std::ptrdiff_t kMostNewReports = 65'536;
constexpr std::size_t kMostStoredReports = 65'536;
constexpr std::size_t kMostNeighbours = 32'768;

// Whether reports may pair at all. In a storm they mostly have one voice, and so cannot.
class Voices {
 public:
  void hear(const Report& report) {
    mixed_ = mixed_ || report.repeat || report.voice() != last_.value_or(report.voice());
    last_ = report.voice();
  }
  bool mixed() const { return mixed_; }

 private:
  std::optional<unsigned> last_;
  bool mixed_ = false;
};

// The reports beyond an edge, as far as they may bear on those inside it.
class Neighbourhood {
 public:
  explicit Neighbourhood(Time edge) : edge_(edge), reached_(edge) {}

  // Takes the next report outwards, or returns false if the neighbourhood has ended before it.
  bool take(const Report& report, Seconds window) {
    const Seconds distance = std::chrono::abs(report.time - edge_);
    const bool far = distance > (shielded_ ? window : kPairingReach + kBmcWindow);
    if (report.time != reached_ && (far || taken_ >= kMostNeighbours)) return false;
    // Whatever stand-ins lie beyond a CE that the kernel logged have given way to it, or will not.
    shielded_ = shielded_ || (report.kind == Kind::ce && !report.stands_in());
    reached_ = report.time;
    ++taken_;
    return true;
  }
  Time reached() const { return reached_; }

 private:
  Time edge_;
  Time reached_;
  bool shielded_ = false;
  std::size_t taken_ = 0;
};

std::size_t index_at(const std::vector<Report>& reports, Time time) {
  const auto before = [time](const Report& report) { return report.time < time; };
  return std::partition_point(reports.begin(), reports.end(), before) - reports.begin();
}

Time reach_back(Stretch& stretch, Time edge, Voices& voices) {
  Neighbourhood neighbours(edge);
  std::size_t at = index_at(stretch.reports, edge);
  while (at > 0 || (at = stretch.extend_back()) > 0) {
    const Report& report = stretch.reports[--at];
    if (!neighbours.take(report, voices.mixed() ? kLongWindow : kPairingWindow)) break;
    voices.hear(report);
  }
  return neighbours.reached();
}

Time reach_forward(Stretch& stretch, Time edge) {
  Neighbourhood neighbours(edge);
  std::size_t at = index_at(stretch.reports, edge + 1s);
  while (at < stretch.reports.size() || stretch.extend_forward() > 0) {
    if (!neighbours.take(stretch.reports[at++], kLongWindow)) break;
  }
  return neighbours.reached();
}

// Reads the chunks among which the new reports belong, and returns the end of those that fit.
const Report* read_among(Stretch& stretch, const Report* first, const Report* last) {
  last = first + std::min(last - first, kMostNewReports);
  while (const auto start = stretch.next_start()) {
    if (*start > (last - 1)->time) break;
    if (stretch.reports.size() >= kMostStoredReports) {
      return std::partition_point(first, last, [&](const Report& r) { return r.time < *start; });
    }
    stretch.extend_forward();
  }
  return last;
}

// Whether `source` has not given this report yet; if so, it has now.
bool claim(Report& stored, SourceId source) {
  if (stored.sources[0] == source || stored.sources[1] == source) return false;
  stored.sources = {source, stored.sources[0]};
  return true;
}

// The stored reports with the new ones that they lack. `fresh` marks those.
std::vector<Report> unite(StoredNode& node, std::vector<Report>& stored, const Report* first,
                          const Report* last, FoldLedger& ledger, std::vector<bool>& fresh) {
  std::vector<Report> all;
  all.reserve(stored.size() + (last - first));
  auto old = stored.begin();
  const auto keep_old = [&] {
    all.push_back(*old++);
    fresh.push_back(false);
  };
  for (; first != last; ++first) {
    bool known = false;
    while (!known && old != stored.end() && !node.precedes(*first, *old)) {
      known = !node.precedes(*old, *first) && claim(*old, first->sources[0]);
      keep_old();
    }
    if (known || ledger.holds(*first)) continue;
    all.push_back(*first);
    fresh.push_back(true);
  }
  while (old != stored.end()) keep_old();
  return all;
}

// Drops the fresh reports whose partners were folded.
void drop_folded_errors(StoredNode& node, FoldLedger& ledger, std::vector<Report>& reports,
                        std::vector<bool>& fresh) {
  std::vector<Report> paired = reports;
  const std::vector<std::uint32_t> leaders = pair_reports(paired, node.slot(""));
  std::vector<bool> has_partner(reports.size());
  for (std::size_t i = 0; i < reports.size(); ++i) {
    if (leaders[i] != i) has_partner[i] = has_partner[leaders[i]] = true;
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    if (fresh[i] && !has_partner[i] && ledger.holds_error_of(reports[i])) continue;
    reports[kept] = reports[i];
    fresh[kept++] = fresh[i];
  }
  reports.resize(kept);
  fresh.resize(kept);
}

// Pairs the reports anew, keeps the outcomes within `affected`, and notes what changed.
std::int64_t pair_again(StoredNode& node, std::vector<Report>& reports,
                        const std::vector<bool>& fresh, TimeRange affected) {
  std::vector<Report::Outcome> before;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    if (!fresh[i]) before.push_back(reports[i].outcome);
  }
  pair_reports(reports, node.slot(""));
  std::vector<Report> added;
  added.reserve(reports.size() - before.size());
  std::int64_t rise = 0;
  bool rewritten = false;
  Time changed_from = Time::max();
  auto old = before.begin();
  for (std::size_t i = 0; i < reports.size(); ++i) {
    Report& report = reports[i];
    if (fresh[i]) {
      if (report.outcome.counted) added.push_back(report);
      changed_from = std::min(changed_from, event_time(report));
      continue;
    }
    if (report.time < affected.from || report.time >= affected.to) report.outcome = *old;
    if (!(report.outcome == *old) && (old->counted || report.outcome.counted)) {
      rewritten = true;
      changed_from =
          std::min({changed_from, event_time(report), report.time - Seconds(old->earlier)});
    }
    rise += int{report.outcome.counted} - int{(old++)->counted};
  }
  rewritten ? node.note_rewritten(changed_from) : node.note_added(added);
  return rise + static_cast<std::int64_t>(added.size());
}

}  // namespace

const Report* merge_some(StoredNode& node, const Report* first, const Report* last,
                         FoldLedger& ledger, SinkTally& tally) {
  const Lane lane = lane_of(first->kind);
  Stretch stretch(node, lane, first->time);
  last = read_among(stretch, first, last);
  const TimeRange given{first->time, (last - 1)->time + 1s};
  // The new reports affect their neighbours, whose outcomes rest on their own neighbours in turn.
  TimeRange affected{given.from, reach_forward(stretch, given.to - 1s) + 1s};
  reach_forward(stretch, affected.to - 1s);
  Voices voices;
  const auto hear = [&](const Report& report) { voices.hear(report); };
  std::for_each(first, last, hear);
  std::for_each(stretch.reports.begin(), stretch.reports.end(), hear);
  affected.from = reach_back(stretch, given.from, voices);
  reach_back(stretch, affected.from, voices);

  ledger.open(node, lane, given);
  std::vector<bool> fresh;
  const std::size_t stored = stretch.reports.size();
  stretch.reports = unite(node, stretch.reports, first, last, ledger, fresh);
  if (stretch.reports.size() > stored && !ledger.empty()) {
    drop_folded_errors(node, ledger, stretch.reports, fresh);
  }
  std::int64_t added = 0;
  if (stretch.reports.size() > stored) {
    added = std::max<std::int64_t>(pair_again(node, stretch.reports, fresh, affected), 0);
    if (lane == kFrequentLane) note_unfolded(node, stretch.reports, given);
  }
  stretch.save();
  tally.added += added;
  tally.known += std::max<std::int64_t>(last - first - added, 0);
  return last;
}

}  // namespace ueguard

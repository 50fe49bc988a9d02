#include "predictor/store/folding.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "predictor/store/fold_ledger.hpp"

namespace ueguard {
namespace {

// A period of a node's history is folded if it has more than so many reports of corrected errors.
struct FoldRule {
  Seconds period;
  std::size_t crowd;
  // Errors are summed over steps of this length, by slot, and perhaps by location too.
  Seconds step;
  bool by_location;
  const char* find_node;
  const char* advance;
};

constexpr FoldRule kStormRule{10min,
                              3000,
                              1min,
                              false,
                              "SELECT name, storm_from FROM nodes WHERE storm_from < ? LIMIT 1",
                              "UPDATE nodes SET storm_from = ? WHERE id = ?"};
constexpr FoldRule kOldDetailRule{
    1h,
    16,
    1h,
    true,
    "SELECT name, detail_from FROM nodes WHERE detail_from < ? LIMIT 1",
    "UPDATE nodes SET detail_from = ? WHERE id = ?"};

// A storm keeps its detail so long, so that the other reporters' records still find their partners.
constexpr Seconds kStormDetail = 5min;
// So many of a slot's locations keep their first error in each fold.
constexpr std::size_t kLocationsKept = 64;
// A step of folding ends with the period in which it has read so many reports.
constexpr std::size_t kReportsInStep = 16'384;

Time start_of_period(Time time, Seconds period) {
  return time - (time.time_since_epoch() % period + period) % period;
}

// Folds runs of the reports in one stretch.
class Folder {
 public:
  Folder(StoredNode& node, const FoldRule& rule, std::vector<Report>& reports)
      : node_(node), rule_(rule), reports_(reports), folded_(reports.size()) {
    std::vector<Report> paired = reports;
    const std::vector<std::uint32_t> leaders = pair_reports(paired, node.slot(""));
    for (std::uint32_t i = 0; i < leaders.size(); ++i) {
      std::uint32_t leader = leaders[i];
      while (leaders[leader] != leader) leader = leaders[leader];
      if (!reports[i].outcome.counted) partners_.emplace(leader, i);
    }
  }

  // Folds the errors of the reports at `run`. Its first and last seconds keep their detail: a file
  // may have ended there, and the next must not be taken for a repetition.
  void fold(const std::vector<std::uint32_t>& run) {
    const Time first = reports_[run.front()].time;
    const Time last = reports_[run.back()].time;
    for (const std::uint32_t i : run) {
      const Report& report = reports_[i];
      if (report.time == first || report.time == last || !report.outcome.counted) continue;
      summarise(report);
      drop(i);
      const auto [partner, end] = partners_.equal_range(i);
      for (auto at = partner; at != end; ++at) drop(at->second);
      if (!report.summary) dropped_[{}].push_back(&report);
    }
    close_fold();
  }

  // Puts the summaries in the place of what was folded. Returns whether anything was.
  bool finish() {
    if (summaries_.empty()) return false;
    for (std::size_t i = 0; i < reports_.size(); ++i) {
      if (!folded_[i]) summaries_.push_back(reports_[i]);
    }
    std::stable_sort(summaries_.begin(), summaries_.end(),
                     [&](const Report& a, const Report& b) { return node_.precedes(a, b); });
    reports_ = std::move(summaries_);
    return true;
  }

 private:
  using Cell = std::array<std::uint32_t, 4>;

  // A sum is dated at its last error, so that no error is ever known before it happened.
  void summarise(const Report& report) {
    Report summary;
    summary.summary = true;
    summary.time = report.time;
    summary.period = report.period;
    summary.count = report.count;
    summary.slot = report.outcome.slot;
    summary.location = report.outcome.location;
    summary.outcome = report.outcome;
    const Location& at = summary.location;
    const Cell cell{at.rank.value(), at.bank.value(), at.row.value(), at.column.value()};
    std::set<Cell>& cells = cells_[summary.slot];
    if (cells.size() < kLocationsKept && cells.insert(cell).second) {
      return summaries_.push_back(summary);
    }
    const bool apart = rule_.by_location && cells.count(cell) > 0;
    const auto key = std::tuple(summary.slot, start_of_period(report.time, rule_.step),
                                apart ? std::optional(cell) : std::nullopt);
    const auto [sum, is_new] = sums_.emplace(key, summaries_.size());
    if (is_new || summaries_[sum->second].count > UINT32_MAX - summary.count) {
      sum->second = summaries_.size();
      return summaries_.push_back(summary);
    }
    Report& earlier = summaries_[sum->second];
    summary.count += earlier.count;
    summary.period = earlier.period + (summary.time - earlier.time).count();
    earlier = summary;
  }

  void drop(std::uint32_t index) {
    folded_[index] = true;
    const Report& report = reports_[index];
    if (!report.summary) dropped_[{report.voice(), report.slot}].push_back(&report);
  }

  void close_fold() {
    for (const auto& [key, reports] : dropped_) enter_fold(node_, key.first, key.second, reports);
    dropped_.clear();
    cells_.clear();
    sums_.clear();
  }

  StoredNode& node_;
  const FoldRule& rule_;
  std::vector<Report>& reports_;
  std::vector<bool> folded_;
  std::multimap<std::uint32_t, std::uint32_t> partners_;
  std::vector<Report> summaries_;
  // Of the current fold.
  std::map<SlotId, std::set<Cell>> cells_;
  std::map<std::tuple<SlotId, Time, std::optional<Cell>>, std::size_t> sums_;
  std::map<std::pair<std::optional<unsigned>, std::optional<SlotId>>, std::vector<const Report*>>
      dropped_;
};

// The times of the node's UEs and boots within `range`.
std::vector<Time> landmarks(StoredNode& node, TimeRange range) {
  Stretch rare(node, kRareLane, range.from);
  while (rare.next_start().value_or(Time::max()) < range.to + kBootWindow) rare.extend_forward();
  std::vector<Time> times;
  for (const Report& report : rare.reports) times.push_back(event_time(report));
  std::sort(times.begin(), times.end());
  return times;
}

// The crowded runs of `reports` within `range`. A run lies in one period, has no UE or boot inside
// it, and no silence of a quarter step, which may be a file that is yet to be imported.
std::vector<std::vector<std::uint32_t>> crowded_runs(StoredNode& node, const FoldRule& rule,
                                                     const std::vector<Report>& reports,
                                                     TimeRange range) {
  const std::vector<Time> marks = landmarks(node, range);
  std::vector<std::vector<std::uint32_t>> runs(1);
  auto mark = marks.begin();
  for (std::uint32_t i = 0; i < reports.size(); ++i) {
    const Time time = reports[i].time;
    if (!foldable(reports[i]) || time < range.from || time >= range.to) continue;
    const auto passed = std::exchange(mark, std::lower_bound(mark, marks.end(), time));
    if (!runs.back().empty()) {
      const Time last = reports[runs.back().back()].time;
      const bool apart = passed != mark || time - last > rule.step / 4 ||
                         last < start_of_period(time, rule.period);
      if (apart) runs.back().size() > rule.crowd ? void(runs.emplace_back()) : runs.back().clear();
    }
    runs.back().push_back(i);
  }
  if (runs.back().size() <= rule.crowd) runs.pop_back();
  return runs;
}

// Reads whole periods from `range.from` on, and shortens `range` to them.
void read_periods(Stretch& stretch, Seconds period, TimeRange& range) {
  while (const auto start = stretch.next_start()) {
    if (stretch.reports.size() >= kReportsInStep) {
      range.to = std::min(range.to, std::max(range.from + period, start_of_period(*start, period)));
    }
    if (*start >= range.to + kLongWindow) break;
    stretch.extend_forward();
  }
}

bool fold_one_node(Database& database, const FoldRule& rule, Time before) {
  std::string name;
  TimeRange range{{}, start_of_period(before, rule.period)};
  {
    Query due(database, rule.find_node, range.to);
    if (!due.next()) return false;
    due.into(name, range.from);
  }
  range.from = start_of_period(range.from, rule.period);
  StoredNode node(database, name);
  Stretch stretch(node, kFrequentLane, range.from - kLongWindow);
  read_periods(stretch, rule.period, range);
  const auto later = std::find_if(stretch.reports.begin(), stretch.reports.end(),
                                  [&](const Report& report) { return report.time >= range.to; });
  database.run(rule.advance, later != stretch.reports.end() ? later->time : stretch.next_start(),
               node.id());
  const auto runs = crowded_runs(node, rule, stretch.reports, range);
  if (runs.empty()) return true;
  Folder folder(node, rule, stretch.reports);
  for (const auto& run : runs) folder.fold(run);
  if (!folder.finish()) return true;
  stretch.save();
  node.note_rewritten(range.from);
  database.run("PRAGMA incremental_vacuum");
  return true;
}

}  // namespace

void note_unfolded(StoredNode& node, const std::vector<Report>& reports, TimeRange given) {
  // A crowded period has some hundred reports in a row that are at least as dense as it is.
  constexpr std::size_t kSample = 100;
  constexpr Seconds kDense = kStormRule.period * kSample / (kStormRule.crowd - kSample) + 1s;
  std::optional<Time> storm;
  for (std::size_t i = kSample; i < reports.size() && !storm; ++i) {
    const Time start = reports[i - kSample].time;
    if (reports[i].time >= given.from && reports[i].time - start <= kDense) {
      storm = std::max(start, given.from);
    }
  }
  node.database().run(
      "UPDATE nodes SET detail_from = coalesce(min(detail_from, ?1), ?1),"
      " storm_from = coalesce(min(storm_from, ?2), storm_from, ?2) WHERE id = ?3",
      given.from, storm, node.id());
}

bool Store::fold_some(Time now, std::optional<Duration> keep_detail) {
  const auto fold = [&](const FoldRule& rule, Time before) {
    // Looking first leaves the store unlocked when there is nothing to do.
    bool due = Query(*database_, rule.find_node, start_of_period(before, rule.period)).next();
    if (due) writing([&] { due = fold_one_node(*database_, rule, before); });
    return due;
  };
  return fold(kStormRule, now - kStormDetail) ||
         (keep_detail && fold(kOldDetailRule, now - whole_seconds(*keep_detail)));
}

}  // namespace ueguard

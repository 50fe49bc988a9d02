// Keeps the records of jobs small: after a week, most runs are only part of a daily sum.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "predictor/engine/failures.hpp"
#include "predictor/engine/recorder.hpp"
#include "predictor/risk/watches.hpp"

namespace ueguard {
namespace {

// Its work is spread evenly from its start to its end.
void add_to_days(Store& store, const JobRun& run) {
  const Duration whole = run.seen - run.start;
  for (Time from = run.start; from < run.seen;) {
    const Time to = std::min<Time>(std::chrono::floor<Days>(from) + Days(1), run.seen);
    const double size = run.size * ((to - from) / whole);
    add_job_day(store, {run.user,
                        run.partition,
                        {from, to},
                        node_hours(size, run.worked),
                        node_hours(size, run.protected_time)});
    from = to;
  }
}

}  // namespace

void settle_runs(Store& store, const Fleet& fleet, Time now) {
  const std::optional<Time> first = first_unsettled_end(store);
  if (!first || *first + 1h > now - kSettlesAfter) return;
  const TimeRange hour{*first, *first + 1h};
  const std::vector<Event> reports =
      read_reports(store, {hour.from - kEndsWithin, hour.to + kEndsWithin});
  const FailuresOnNodes failures(store, fleet, reports);
  std::vector<JobRun> runs = unsettled_runs(store, hour);
  std::stable_sort(runs.begin(), runs.end(), [](const JobRun& a, const JobRun& b) {
    return a.unprotected() > b.unprotected();
  });
  for (std::size_t rank = 0; rank < runs.size(); ++rank) {
    JobRun& run = runs[rank];
    if (run.is_misdated()) {
      erase_run(store, run);
      continue;
    }
    add_to_days(store, run);
    std::set<std::string_view> failed;
    for (const Event* report : failures.near_end_of(run)) failed.insert(fleet.nodes[report->node]);
    if (failed.empty() && (rank >= kLargestRunsKept || run.unprotected().value == 0)) {
      erase_run(store, run);
      continue;
    }
    run.nodes = fmt::format("{}", fmt::join(failed, ","));
    run.settled = true;
    set_run_nodes(store, run);
    update_run(store, run);
  }
}

}  // namespace ueguard

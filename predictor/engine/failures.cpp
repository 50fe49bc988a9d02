#include "predictor/engine/failures.hpp"

#include <algorithm>
#include <map>

#include "predictor/domain/text.hpp"
#include "predictor/risk/deaths.hpp"
#include "predictor/risk/history.hpp"

namespace ueguard {
namespace {

// A UE's line can be dated a little after the end of the job that it killed. A death is dated up to
// SlurmdTimeout later, since MPI and srun miss a node long before Slurm does.
constexpr Seconds kUeDatedLate = 1min;
constexpr Seconds kDeathDatedLate = 10min;

bool may_have_ended(const Event& report, const JobRun& run) {
  const bool death = report.kind == Kind::failure;
  // Many jobs outlive a UE on their node, and nothing shows what became of this one.
  if (run.state == JobRun::State::vanished && !death) return false;
  Seconds late = death ? kDeathDatedLate : kUeDatedLate;
  if (run.state == JobRun::State::cancelled) late = 0s;
  return report.time >= std::max(run.start, run.seen - kEndsWithin) &&
         report.time <= run.seen + late;
}

}  // namespace

std::vector<Evidence> failures_in(const std::vector<Event>& reports, const Fleet& fleet,
                                  std::size_t fleet_size) {
  std::vector<Evidence> failures = deaths_in(reports, fleet_size);
  const std::size_t deaths = failures.size();
  std::map<std::pair<NodeId, CauseKind>, Time> last;
  for (const Event& ue : reports) {
    if (direct_evidence(ue) != Evidence::Type::ue || ue.slot >= fleet.slots.size()) continue;
    const CauseKind cause = memory_of(fleet.slots[ue.slot]);
    Time& counted = last.try_emplace({ue.node, cause}, Time::min()).first->second;
    if (ue.time < counted + kOneCrash) continue;
    counted = ue.time;
    failures.push_back({ue.time, ue.node, ue.slot, Evidence::Type::ue, 0, cause});
  }
  std::inplace_merge(failures.begin(), failures.begin() + deaths, failures.end(),
                     [](const Evidence& a, const Evidence& b) { return a.time < b.time; });
  return failures;
}

FailuresOnNodes::FailuresOnNodes(const Store& store, const Fleet& fleet,
                                 const std::vector<Event>& reports)
    : reports_(reports), names_(read_node_names(store)) {
  for (const Event& report : reports) {
    // Another process may have added a node since the fleet was read.
    if (report.spares_jobs() || report.node >= fleet.nodes.size()) continue;
    for (const std::string& node : names_->slurm_nodes(fleet.nodes[report.node])) {
      by_slurm_node_[node].push_back(&report);
    }
  }
}

std::vector<const Event*> FailuresOnNodes::near_end_of(const JobRun& run) const {
  std::vector<const Event*> found;
  if (!run.has_ended() || run.state == JobRun::State::finished) return found;
  const auto first = std::partition_point(reports_.begin(), reports_.end(), [&](const Event& e) {
    return e.time < run.seen - kEndsWithin;
  });
  if (first == reports_.end() || first->time > run.seen + kDeathDatedLate) return found;
  for (const std::string_view name : split(run.nodes, ',')) {
    for (const std::string& node : names_->slurm_nodes(name)) {
      const auto reports = by_slurm_node_.find(node);
      if (reports == by_slurm_node_.end()) continue;
      std::copy_if(reports->second.begin(), reports->second.end(), std::back_inserter(found),
                   [&](const Event* report) { return may_have_ended(*report, run); });
    }
  }
  // The reports lie in order of time.
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace ueguard

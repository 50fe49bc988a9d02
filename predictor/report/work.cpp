#include "predictor/report/work.hpp"

#include "predictor/engine/failures.hpp"
#include "predictor/engine/recorder.hpp"

namespace ueguard {
namespace {

class LossFinder {
 public:
  explicit LossFinder(const ReportInputs& inputs)
      : inputs_(inputs), on_nodes_(inputs.store, inputs.fleet, inputs.reports) {
    for (std::size_t i = 0; i < inputs.failures.size(); ++i) {
      by_node_[inputs.failures[i].node].push_back(i);
    }
  }

  std::optional<JobLoss> loss_of(const JobRun& run) const {
    const Event* fatal = first_not_survived(run);
    if (fatal == nullptr) return std::nullopt;
    JobLoss loss{run, failure_of(*fatal), {}, {}};
    Seconds saved = run.own_save;
    for (const RequestedCheckpoint& checkpoint : checkpoints_of(inputs_.store, run)) {
      const bool presumed = checkpoint.state == RequestedCheckpoint::State::presumed;
      const bool done = presumed ? checkpoint.asked + checkpoint.took <= fatal->time
                                 : checkpoint.state == RequestedCheckpoint::State::answered;
      if (!done || checkpoint.worked <= saved) continue;
      saved = checkpoint.worked;
      loss.presumed = presumed;
    }
    saved = std::min(saved, run.worked);
    loss.lost = node_hours(run.size, run.worked - saved);
    loss.kept = node_hours(run.size, std::max(saved - run.own_save, 0s));
    return loss;
  }

 private:
  // A job that reported a checkpoint after a UE has outlived it.
  const Event* first_not_survived(const JobRun& run) const {
    const Time alive = std::min(run.last_report.value_or(Time::min()), run.seen);
    for (const Event* report : on_nodes_.near_end_of(run)) {
      if (report->time > alive || (report->kind == Kind::failure && report->time == alive)) {
        return report;
      }
    }
    return nullptr;
  }

  // Each report is within an hour or two of the failure that it is part of.
  std::size_t failure_of(const Event& report) const {
    const std::vector<std::size_t>& failures = by_node_.at(report.node);
    const auto distance = [&](std::size_t i) {
      const Evidence& failure = inputs_.failures[i];
      const bool is_part = holds({failure.time, failure.time + kOneCrash}, report.time);
      return std::pair(!is_part, std::chrono::abs(failure.time - report.time));
    };
    return *std::min_element(failures.begin(), failures.end(), [&](std::size_t a, std::size_t b) {
      return distance(a) < distance(b);
    });
  }

  const ReportInputs& inputs_;
  FailuresOnNodes on_nodes_;
  std::unordered_map<NodeId, std::vector<std::size_t>> by_node_;
};

void rank_job(std::vector<JobUsage>& largest, const JobRun& run, const Usage& usage) {
  const auto place = std::find_if(largest.begin(), largest.end(), [&](const JobUsage& other) {
    return other.usage.unprotected() < usage.unprotected();
  });
  if (place == largest.end() && largest.size() == kLargestRunsKept) return;
  largest.insert(place, {run, usage});
  if (largest.size() > kLargestRunsKept) largest.pop_back();
}

void add_usage(JobWork& work, const std::string& user, const Usage& usage) {
  work.all.add(usage.worked, usage.protected_work);
  work.by_user[user].add(usage.worked, usage.protected_work);
}

}  // namespace

JobWork job_work_in(const ReportInputs& inputs) {
  JobWork work;
  if (!inputs.recorded) return work;
  const LossFinder finder(inputs);
  scan_runs(inputs.store, inputs.period.from - kEndsWithin, [&](JobRun& run) {
    if (!run.has_ended()) run.advance(inputs.hours.back().range.to);
    if (run.is_misdated() || run.seen >= inputs.believable.to) return;
    auto loss = finder.loss_of(run);
    if (loss && holds(inputs.period, inputs.failures[loss->failure].time)) {
      work.losses.push_back(std::move(*loss));
    }
    const double size = run.size * share_within({run.start, run.seen}, *inputs.recorded);
    const Usage usage{node_hours(size, run.worked), node_hours(size, run.protected_time)};
    if (!run.settled && size > 0) add_usage(work, run.user, usage);
    if (usage.unprotected().value > 0) rank_job(work.largest, run, usage);
  });
  scan_job_days(inputs.store, *inputs.recorded, [&](const JobDay& day) {
    const double share = share_within(day.range, *inputs.recorded);
    add_usage(work, day.user, {day.worked * share, day.protected_work * share});
  });
  return work;
}

}  // namespace ueguard

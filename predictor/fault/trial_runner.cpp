#include "predictor/fault/trial_runner.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "predictor/domain/error.hpp"
#include "predictor/fault/share.hpp"

namespace ueguard {
namespace {

// A run that fails before it is struck says nothing of the fault, and is tried so often.
constexpr int kMostTries = 3;

using TakeRun = std::function<void(std::size_t, const ReportsByRank&, const Ending&)>;

// Sorts the reports of a parent and of the trials that it forks into a run for each order.
class ForkedReports {
 public:
  ForkedReports(std::uint32_t rank, double pace, const TakeRun& take)
      : rank_(rank), pace_(pace), take_(take) {}

  void add(fault_report report) {
    switch (report.news) {
      case FAULT_STRUCK:
      case FAULT_TOUCHED:
      case FAULT_UNTRIED:
        report.site.signature.seconds /= static_cast<float>(pace_);
        return by_order_[report.index].push_back(report);
      case FAULT_LEFT_OUT:
        return void(settled_.insert(report.index));
      case FAULT_FORKED:
        // A child does not repeat the results that its parent reported before the fork.
        return void(child_ = parent_);
      case FAULT_ENDED:
        if (child_) finish(report.index, *child_, {report.status});
        settled_.insert(report.index);
        return child_.reset();
      case FAULT_SPAN:
        parent_seconds_ = report.span.seconds;
        return;
      default:
        (child_ ? *child_ : parent_).push_back(report);
    }
  }

  // With the results that were read from its files.
  ReportsByRank parent() const { return {{rank_, parent_}}; }
  double parent_seconds() const { return parent_seconds_; }

  // An order that needed no fork, as its page was never touched, ends as the parent did.
  void finish_the_rest(std::size_t orders, const Ending& ending) {
    for (std::uint32_t index = 0; index < orders; ++index) {
      if (settled_.count(index) == 0) finish(index, parent_, ending);
    }
  }

 private:
  void finish(std::uint32_t index, std::vector<fault_report> reports, const Ending& ending) {
    reports.insert(reports.end(), by_order_[index].begin(), by_order_[index].end());
    by_order_.erase(index);
    take_(index, {{rank_, std::move(reports)}}, ending);
  }

  std::uint32_t rank_;
  double pace_;
  const TakeRun& take_;
  std::vector<fault_report> parent_;
  std::optional<std::vector<fault_report>> child_;
  std::map<std::uint32_t, std::vector<fault_report>> by_order_;
  std::set<std::uint32_t> settled_;
  double parent_seconds_ = 0;
};

bool is_due_sooner(const PlannedTrial& a, const PlannedTrial& b) {
  return a.order.delay < b.order.delay;
}

class TrialRunner {
 public:
  TrialRunner(const Program& program, const Survey& survey,
              const std::function<void(const FinishedTrial&)>& take)
      : launcher_(program), survey_(survey), take_(take) {}

  void run(std::vector<PlannedTrial> trials, bool always_rerun) {
    if (!always_rerun && survey_.may_fork() && forks_faithfully(trials)) {
      trials = survey_.deck.program != 0 ? fork_in_batches(fork_in_batches(trials))
                                         : fork_trials(trials);
    }
    for (const PlannedTrial& planned : trials) rerun_trial(planned);
  }

 private:
  // Runs the program once, and has it fork for its orders. Returns whether it ended right itself.
  bool serve(std::vector<fault_order> orders, const TakeRun& take) {
    const std::uint32_t rank = survey_.ranks.begin()->first;
    fault_orders limits = survey_.limits(rank);
    limits.forks = 1;
    limits.most_cpu_seconds *= std::max(1.0, pace_);
    for (fault_order& order : orders) order.delay *= pace_;
    ForkedReports sorted(rank, pace_, take);
    const auto follow = [&](ReportsByRank& news) {
      for (const fault_report& report : std::exchange(news[rank], {})) sorted.add(report);
    };
    Run run = launcher_.run(limits, orders, follow);
    follow(run.reports);
    if (survey_.judge(sorted.parent(), run.ending) != Outcome::innocuous) return false;
    if (sorted.parent_seconds() > 0) pace_ = sorted.parent_seconds() / survey_.deck.cpu_seconds;
    if (survey_.deck.program != 0 && orders[0].kind != FAULT_NONE) {
      sorted.finish_the_rest(orders.size(), run.ending);
    }
    return true;
  }

  // The library sees threads, sockets and shared memory, but not a file that a trial would write
  // and its parent then read. Forking with no fault shows that.
  bool forks_faithfully(const std::vector<PlannedTrial>& trials) {
    std::vector<fault_order> controls = {trials.front().order, trials[trials.size() / 2].order};
    for (std::size_t i = 0; i < controls.size(); ++i) {
      controls[i].kind = FAULT_NONE;
      controls[i].delay = survey_.deck.cpu_seconds * static_cast<double>(i + 1) / 4;
    }
    Share faithful;
    const auto count = [&](std::size_t, const ReportsByRank& reports, const Ending& ending) {
      faithful.add(survey_.judge(reports, ending) == Outcome::innocuous);
    };
    // A short run can end before a late timer has rung, which says nothing against its forks.
    for (int tries = 0; tries < kMostTries && faithful.total < controls.size(); ++tries) {
      if (!serve(controls, count) || faithful.count < faithful.total) return false;
    }
    return faithful.total >= controls.size();
  }

  // Each fork slows its parent a little, so that many in one run would move the moments.
  std::vector<PlannedTrial> fork_in_batches(const std::vector<PlannedTrial>& trials) {
    std::vector<PlannedTrial> left;
    const std::size_t batches = (trials.size() + FAULT_MOST_POISONED - 1) / FAULT_MOST_POISONED;
    for (std::size_t number = 0; number < batches; ++number) {
      std::vector<PlannedTrial> batch;
      for (std::size_t i = number; i < trials.size(); i += batches) batch.push_back(trials[i]);
      std::sort(batch.begin(), batch.end(), is_due_sooner);
      for (const PlannedTrial& planned : fork_trials(batch)) left.push_back(planned);
    }
    return left;
  }

  // Returns the trials that are left. An unmodified parent holds pages poisoned, which could fail
  // one of its system calls. So an error counts only once a later trial, or the parent, ends right.
  std::vector<PlannedTrial> fork_trials(const std::vector<PlannedTrial>& trials) {
    std::vector<fault_order> orders;
    orders.reserve(trials.size());
    for (const PlannedTrial& planned : trials) orders.push_back(planned.order);
    std::vector<bool> done(trials.size());
    std::map<std::size_t, FinishedTrial> unproven;
    const auto prove = [&] {
      for (const auto& [index, finished] : std::exchange(unproven, {})) {
        take_(finished);
        done[index] = true;
      }
    };
    const auto take = [&](std::size_t index, const ReportsByRank& reports, const Ending& ending) {
      const auto finished = finish(trials.at(index).trial, reports, ending, true);
      if (!finished) return;
      unproven[index] = *finished;
      if (survey_.deck.program == 0 || !finished->trial.is_error()) prove();
    };
    if (serve(orders, take)) prove();
    std::vector<PlannedTrial> left;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!done[i]) left.push_back(trials[i]);
    }
    return left;
  }

  void rerun_trial(const PlannedTrial& planned) {
    for (int tries = 1;; ++tries) {
      const Run run = launcher_.run(survey_.limits(planned.trial.rank), {planned.order});
      if (const auto finished = finish(planned.trial, run.reports, run.ending, false)) {
        return take_(*finished);
      }
      if (tries < kMostTries) continue;
      throw InputError(
          survey_.deck.name, 0,
          "runs with no fault no longer end as the first did: " + launcher_.describe(run.ending));
    }
  }

  std::optional<FinishedTrial> finish(const Trial& trial, const ReportsByRank& reports,
                                      const Ending& ending, bool forked) const {
    FinishedTrial finished{trial, forked};
    if (const std::optional<fault_site> site = survey_.record(finished.trial, reports, ending)) {
      std::memcpy(finished.module, site->module, sizeof finished.module - 1);
    } else if (survey_.judge(reports, ending) != Outcome::innocuous) {
      return std::nullopt;
    }
    return finished;
  }

  Launcher launcher_;
  const Survey& survey_;
  const std::function<void(const FinishedTrial&)>& take_;
  // An unmodified parent's CPU time, as a multiple of the clean run's. After each fork it takes a
  // page fault for each page that it writes.
  double pace_ = 1;
};

}  // namespace

void run_trials(const Program& program, const Survey& survey, std::vector<PlannedTrial> trials,
                bool always_rerun, const std::function<void(const FinishedTrial&)>& take) {
  TrialRunner(program, survey, take).run(std::move(trials), always_rerun);
}

}  // namespace ueguard

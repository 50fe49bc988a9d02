#include "predictor/fault/campaign.hpp"

#include <algorithm>
#include <chrono>
#include <unordered_set>
#include <utility>

#include "predictor/domain/error.hpp"
#include "predictor/fault/bytes.hpp"
#include "predictor/fault/workers.hpp"

namespace ueguard {
namespace {

constexpr std::chrono::milliseconds kCommitInterval{250};
// A run that fails before it is struck says nothing of the fault, and is tried so often.
constexpr int kMostTries = 3;

struct FinishedTrial {
  Trial trial;
  bool forked;
};

// One worker's trials.
class TrialRunner {
 public:
  TrialRunner(const Program& program, const Survey& survey, const Post& post)
      : launcher_(program), survey_(survey), post_(post) {}

  void run(std::vector<PlannedTrial> trials, bool always_rerun) {
    if (!always_rerun && survey_.ranks.size() == 1 && forks_faithfully(trials)) {
      trials = fork_trials(trials);
    }
    for (const PlannedTrial& planned : trials) rerun_trial(planned);
  }

 private:
  using TakeRun = std::function<void(std::size_t, const ReportsByRank&, const Ending&)>;

  // Runs the program once, and has it fork for each order. What it returns is the parent's own.
  Run serve(const std::vector<fault_order>& orders, const TakeRun& take) {
    const std::uint32_t rank = survey_.ranks.begin()->first;
    fault_orders limits = survey_.limits(rank);
    limits.forks = 1;
    // A child does not repeat the results that its parent reported before the fork.
    ReportsByRank parent, child;
    bool in_child = false;
    Run run = launcher_.run(limits, orders, [&](ReportsByRank& news) {
      for (const fault_report& report : std::exchange(news[rank], {})) {
        if (report.news == FAULT_FORKED) child = parent;
        if (report.news == FAULT_ENDED) take(report.index, child, {report.status});
        in_child = report.news == FAULT_FORKED || (in_child && report.news != FAULT_ENDED);
        if (in_child || report.news == FAULT_RESULT)
          (in_child ? child : parent)[rank].push_back(report);
      }
    });
    run.reports = std::move(parent);
    return run;
  }

  // The library sees threads, sockets and shared memory, but not a file that a trial would write
  // and its parent then read. Forking with no fault shows that.
  bool forks_faithfully(const std::vector<PlannedTrial>& trials) {
    std::vector<fault_order> controls = {trials.front().order, trials[trials.size() / 2].order};
    for (fault_order& control : controls) control.kind = FAULT_NONE;
    std::size_t faithful = 0;
    const Run run = serve(controls, [&](std::size_t, const auto& reports, const Ending& ending) {
      faithful += survey_.judge(reports, ending) == Outcome::innocuous ? 1 : 0;
    });
    return faithful == controls.size() &&
           survey_.judge(run.reports, run.ending) == Outcome::innocuous;
  }

  // Returns the trials that are left.
  std::vector<PlannedTrial> fork_trials(const std::vector<PlannedTrial>& trials) {
    std::vector<fault_order> orders;
    orders.reserve(trials.size());
    for (const PlannedTrial& planned : trials) orders.push_back(planned.order);
    std::vector<bool> done(trials.size());
    serve(orders, [&](std::size_t index, const ReportsByRank& reports, const Ending& ending) {
      done.at(index) = finish(trials.at(index).trial, reports, ending, true);
    });
    std::vector<PlannedTrial> left;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!done[i]) left.push_back(trials[i]);
    }
    return left;
  }

  void rerun_trial(const PlannedTrial& planned) {
    for (int tries = 1;; ++tries) {
      const Run run = launcher_.run(survey_.limits(planned.trial.rank), {planned.order});
      if (finish(planned.trial, run.reports, run.ending, false)) return;
      if (tries < kMostTries) continue;
      throw InputError(
          survey_.deck.name, 0,
          "runs with no fault no longer end as the first did: " + launcher_.describe(run.ending));
    }
  }

  bool finish(Trial trial, const ReportsByRank& reports, const Ending& ending, bool forked) {
    survey_.record(trial, reports, ending);
    if (trial.outcome == Outcome::missed && survey_.judge(reports, ending) != Outcome::innocuous) {
      return false;
    }
    post_(bytes_of(FinishedTrial{trial, forked}));
    return true;
  }

  Launcher launcher_;
  const Survey& survey_;
  const Post& post_;
};

// Stores trials in batches, since a commit takes as long as several short trials.
class TrialKeeper {
 public:
  TrialKeeper(CampaignFile& file, const std::string& deck) : file_(file), deck_(deck) {}

  void add(const Trial& trial) {
    const auto now = std::chrono::steady_clock::now();
    if (unsaved_.empty()) due_ = now + kCommitInterval;
    unsaved_.push_back(trial);
    if (now >= due_) commit();
  }

  void commit() {
    if (!unsaved_.empty()) file_.add_trials(deck_, std::exchange(unsaved_, {}));
  }

 private:
  CampaignFile& file_;
  const std::string& deck_;
  std::vector<Trial> unsaved_;
  std::chrono::steady_clock::time_point due_;
};

// Deals the trials that are still to run among the workers.
std::vector<std::vector<PlannedTrial>> deal_trials(const std::vector<PlannedTrial>& plan,
                                                   const std::vector<Trial>& stored,
                                                   const CampaignOptions& options) {
  std::unordered_set<std::int64_t> done;
  for (const Trial& trial : stored) done.insert(trial.id);
  std::vector<std::vector<PlannedTrial>> hands(options.workers);
  std::size_t dealt = 0;
  for (const PlannedTrial& planned : plan) {
    const std::int64_t id = planned.trial.id;
    if (static_cast<std::uint64_t>(id) % options.parts != options.part) continue;
    if (done.insert(id).second) hands[dealt++ % hands.size()].push_back(planned);
  }
  hands.resize(std::min(hands.size(), dealt));
  return hands;
}

}  // namespace

DeckTally run_deck(CampaignFile& file, const Program& program, const std::string& deck,
                   const CampaignOptions& options, const std::function<void(double)>& show) {
  const Survey survey = survey_program(program, deck);
  file.add_deck(survey.deck);
  const std::vector<Trial> stored = file.trials(deck);
  const auto hands = deal_trials(plan_trials(survey, options.plan), stored, options);
  double total = 0;
  for (const auto& hand : hands) total += static_cast<double>(hand.size());

  DeckTally tally{{}, stored.size()};
  for (const DeckStructure& structure : survey.deck.structures) {
    if (structure.whole_exposure() == 0) tally.unpaged.push_back(structure.name);
  }
  TrialKeeper keeper(file, deck);
  const auto work = [&](std::size_t worker, const Post& post) {
    TrialRunner(program, survey, post).run(hands[worker], options.always_rerun);
  };
  const auto receive = [&](std::string_view message) {
    const auto finished = from_bytes<FinishedTrial>(message);
    keeper.add(finished.trial);
    ++(finished.forked ? tally.forked : tally.rerun);
    show(static_cast<double>(tally.forked + tally.rerun) / total);
  };
  run_workers(hands.size(), work, receive, [&] { keeper.commit(); });
  keeper.commit();
  return tally;
}

}  // namespace ueguard

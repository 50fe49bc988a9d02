// ueguard backtest: what each policy would have saved on this site's errors and jobs.
#include <fmt/core.h>

#include "predictor/backtest/page.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/risk/catalog.hpp"
#include "predictor/risk/history.hpp"
#include "predictor/store/node_names.hpp"
#include "tools/ueguard/backtest_listings.hpp"
#include "tools/ueguard/output_file.hpp"
#include "tools/ueguard/progress.hpp"
#include "tools/ueguard/site.hpp"

namespace ueguard {
namespace {

enum class Accounting { replay, paper };
constexpr std::array<std::string_view, 2> kAccountingNames{"replay", "paper"};

template <class Enum, class Names>
void add_choice(Options& options, std::string_view name, Enum& value, const Names& names,
                std::string_view help) {
  std::string choices;
  for (const std::string_view choice : names) choices += fmt::format(", {}", choice);
  choices.erase(0, 2);
  const auto take = [&value, &names, choices](const std::string& text) {
    const auto choice = parse_name<Enum>(names, text);
    if (!choice) throw UsageError(fmt::format("{} is none of {}", quote(text), choices));
    value = *choice;
  };
  options.add(name, take, fmt::format("{}: {}", help, choices));
}

Options::Take seconds_into(Seconds& value, Seconds least) {
  return [&value, least](const std::string& text) {
    value = whole_seconds(require_duration(text));
    if (value < least) throw UsageError("it must be at least " + format_duration(least));
  };
}

// Jobs name their nodes as Slurm does, and the kernel's logs by their hosts.
void name_hosts(JobTrace& trace, const Settings& settings) {
  const auto hosts = hosts_by_node_name(Store(settings.store.database, Store::Access::read));
  for (std::string& name : trace.node_names) {
    if (const auto host = hosts.find(lowercase(name)); host != hosts.end()) name = host->second;
  }
}

// As in the engine, base rates serve if the starter cannot.
std::optional<Model> starter_of(const Store& store, const Settings& settings) {
  try {
    return load_model(store, settings, std::string(kStarterName)).model;
  } catch (const Error& error) {
    complain(fmt::format("replaying without the starter model: {}", error.what()));
    return std::nullopt;
  }
}

// The paper counts only a node's first UE in a week, so the losses to its repeats are left out.
std::vector<NodeHours> losses_to_first_ues(const Walk& walk, const Timeline& timeline,
                                           const PolicyOutcome& outcome) {
  std::vector<NodeHours> losses;
  auto next = timeline.ues.begin();
  for (const CountedUe& ue : walk.ues) {
    // A UE that spared the jobs is not among these, and has cost nothing.
    while (next != timeline.ues.end() && next->time < ue.time) ++next;
    auto found = next;
    while (found != timeline.ues.end() && found->time == ue.time && found->node != ue.node) ++found;
    const bool killed = found != timeline.ues.end() && found->time == ue.time;
    losses.push_back(killed ? outcome.to_ues[found - timeline.ues.begin()] : NodeHours());
  }
  return losses;
}

class BacktestCommand : public Command {
 public:
  void declare(Options& options) override {
    site_.declare(options);
    options.add("--predictions FILE", predictions_,
                "take scores from this CSV file, not the store");
    options.add("--ues FILE", ues_, "the UEs that go with --predictions");
    options.add("--timezone ZONE", timezone_, "of the times in these files and in sacct's output");
    declare_replay(options);
    declare_scoring(options);
    add_choice(options, "--accounting NAME", accounting_, kAccountingNames,
               "how costs are counted");
    options.add(
        "--ue-cost NODE_HOURS", [this](const std::string& text) { add_ue_costs(text); },
        "what a UE costs in the paper's accounting (default: 5,50,500)", Options::kAny);
    options.flag("--calibration", calibration_, "list predicted and observed failures instead");
    options.flag("--by-year", by_year_, "with --calibration: by year and cause, not by hazard");
    options.add(
        "--ignore CAUSE", [this](const std::string& text) { ignore(text); },
        "hide dram, gpu or other failures from ueguard, but not from the jobs", Options::kAny);
    options.add(
        "--actions POLICY", [this](const std::string& text) { take_listed_policy(text); },
        "list what one of ueguard's policies did in one placement instead");
    options.add("--html FILE", html_, "also write a page to show others");
    options.add("--seed N", walk_.seed, "for the models and the placements (default: 1)");
    options.add("--threads N", threads_, "how many to use (default: one a core)", 1, 1024);
    style_.declare(options);
  }

  ExitStatus run() override {
    check_usage();
    Settings settings = site_.settings();
    refuse_to_overwrite(
        "--html", html_,
        {settings.store.database, site_.settings_path(), predictions_, ues_, jobs_});
    if (checkpoint_cost_) {
      override_setting(settings, "checkpoint", "default_cost", format_duration(*checkpoint_cost_));
    }
    walk_.mitigation_cost = node_hours(1, settings.checkpoint.default_cost);
    walk_.threads = threads_;
    const Zone zone = zone_of(settings);
    // The jobs come first, so that a fault in them shows before the long work.
    std::optional<JobTrace> trace;
    if (!jobs_.empty()) {
      trace = read_job_trace(jobs_, {static_cast<std::uint32_t>(cores_per_node_),
                                     static_cast<std::uint32_t>(nodes_), zone});
    }
    if (trace && predictions_.empty()) name_hosts(*trace, settings);
    History history = predictions_.empty()
                          ? score_store(settings)
                          : read_predictions(predictions_, ues_, zone, walk_.window);
    history.ignored = ignored_;
    if (needs_only_scores()) {
      list_paper_accounting(style_, history.walk, walk_, ue_costs(history.walk));
    } else {
      report(history, jobs_for(history.walk, std::move(trace)), settings);
    }
    return kDone;
  }

 private:
  void declare_replay(Options& options) {
    options.add("--jobs FILE", jobs_,
                "an SWF trace or sacct --parsable2 output (default: simulated jobs)");
    options.add("--cores-per-node N", cores_per_node_, "for a trace that counts processors", 1,
                100'000);
    options.add("--nodes N", nodes_, "the machine's size (default: the trace's)", 1,
                kMostMachineNodes);
    options.flag("--shrink", shrink_, "scale the machine and its jobs to the log's nodes");
    const auto take_cost = [this](const std::string& text) {
      checkpoint_cost_ = require_duration(text);
      if (checkpoint_cost_ < 1ms) throw UsageError("it must be at least 1ms");
    };
    options.add("--checkpoint-cost TIME", take_cost,
                "how long a checkpoint takes (default: [checkpoint] default_cost)");
    const auto take_share = [this](const std::string& text) {
      const auto share = parse_share(text);
      if (!share) throw UsageError(quote(text) + " is not a share, such as 0.3 or 30%");
      assumed_.checkpointing_share = *share;
    };
    options.add("--checkpointing-share SHARE", take_share,
                "how many of the jobs can checkpoint (default: 100%)");
    options.add("--repair-time TIME", seconds_into(assumed_.repair_time, 1s),
                "how long a node stays drained after a UE (default: 6h)");
    options.add("--placements N", placements_,
                "how often to replay (default: 20 to 1000, by the work)", 1, 100'000);
  }

  void declare_scoring(Options& options) {
    options.add("--window TIME", seconds_into(walk_.window, 1s),
                "how far ahead to predict (default: 24h)");
    options.add("--interval TIME", seconds_into(walk_.interval, 1s),
                "between a DIMM's scores (default: 1min)");
    options.add("--lead-time TIME", seconds_into(walk_.lead_time, 0s),
                "the least useful warning (default: 2min)");
    options.add("--maker NAME", walk_.maker, "only this maker's DIMMs");
    add_choice(options, "--learner NAME", walk_.learner, kLearnerNames, "the model");
    add_choice(options, "--sampling NAME", walk_.sampling, kSamplingNames,
               "how classes are levelled");
  }

  void add_ue_costs(std::string_view list) {
    for (const std::string_view text : split(list, ',')) {
      const auto cost = parse_number(trim(text));
      if (!cost || *cost < 0) throw UsageError(quote(text) + " is not a number of node-hours");
      if (ue_costs_.empty()) walk_.ue_cost = {*cost};
      ue_costs_.push_back(*cost);
    }
  }

  void ignore(const std::string& name) {
    for (const CauseKind cause : kCauses) {
      if (name_of(cause) != name) continue;
      ignored_[cause] = true;
      return;
    }
    throw UsageError(quote(name) + " is none of dram, gpu, other");
  }

  void take_listed_policy(const std::string& name) {
    listed_policy_ = parse_name<Policy>(kPolicyNames, name);
    if (listed_policy_ && measures_of(*listed_policy_).any()) return;
    throw UsageError(quote(name) +
                     " is none of steer-only, ueguard, ueguard-drain, ueguard-steer, ueguard-all");
  }

  void check_usage() const {
    const auto refuse = [](bool wrong, const char* message) {
      if (wrong) throw UsageError(message);
    };
    const WalkOptions usual;
    refuse(predictions_.empty() != ues_.empty(), "give --predictions and --ues together");
    refuse(!predictions_.empty() &&
               (!walk_.maker.empty() || walk_.learner != usual.learner ||
                walk_.sampling != usual.sampling || walk_.interval != usual.interval),
           "--maker, --learner, --sampling and --interval need a store, not --predictions");
    refuse(walk_.lead_time >= walk_.window, "--lead-time must be shorter than --window");
    refuse(calibration_ && (accounting_ == Accounting::paper || !html_.empty()),
           "--calibration goes with neither --accounting paper nor --html");
    refuse(by_year_ && !calibration_, "--by-year needs --calibration");
    refuse(listed_policy_ && (calibration_ || accounting_ == Accounting::paper || !html_.empty()),
           "--actions goes with none of --calibration, --accounting paper and --html");
    refuse(jobs_.empty() && (shrink_ || cores_per_node_ > 0),
           "--shrink and --cores-per-node need --jobs");
    refuse(style_.csv && style_.json, "give --csv or --json, not both");
  }

  bool needs_only_scores() const {
    return accounting_ == Accounting::paper && jobs_.empty() && html_.empty();
  }

  // Outside predictions give the same result wherever they are read.
  Zone zone_of(const Settings& settings) const {
    if (!timezone_.empty()) return Zone(timezone_);
    if (!predictions_.empty()) return Zone("UTC");
    return settings.sources.timezone.empty() ? Zone() : Zone(settings.sources.timezone);
  }

  History score_store(const Settings& settings) const {
    Progress progress("scoring, a week at a time");
    WalkOptions options = walk_;
    options.progress = [&](double done) { progress.show(done); };
    const Store store(settings.store.database, Store::Access::read);
    if (const auto wrong = wrong_dates(store, options.until)) complain(*wrong);
    // The paper's accounting needs neither the starter's scores nor the storms.
    if (needs_only_scores()) return {walk_forward(store, options), {}};
    return history_of(store, options, starter_of(store, settings));
  }

  JobTrace jobs_for(const Walk& walk, std::optional<JobTrace> trace) const {
    const std::uint32_t logged = walk.fleet.nodes.size();
    if (!trace) return made_up_jobs(nodes_ > 0 ? nodes_ : logged, walk_.seed);
    return shrink_ ? scaled_to(std::move(*trace), logged, walk_.seed) : std::move(*trace);
  }

  std::vector<UeCosts> ue_costs(const Walk& walk) const {
    std::vector<UeCosts> columns;
    for (const double cost : ue_costs_.empty() ? std::vector{5.0, 50.0, 500.0} : ue_costs_) {
      columns.push_back(
          {fmt::format("{:.15g}", cost), std::vector(walk.ues.size(), NodeHours{cost})});
    }
    return columns;
  }

  Replay replay_with_progress(const ReplayInputs& inputs) const {
    Progress progress("replaying");
    return replay(inputs, placements_ > 0 ? placements_ : default_placements(inputs), threads_,
                  [&](double done) { progress.show(done); });
  }

  void report(const History& history, const JobTrace& trace, const Settings& settings) const {
    const Timeline timeline = timeline_of(history, trace.machine_nodes);
    if (by_year_) return list_calibration(style_, calibration_by_year(timeline));
    if (calibration_) {
      return list_calibration(style_, calibration_of(timeline, walk_.lead_time));
    }
    const Workload workload = workload_of(trace, history.walk);
    const ReplayInputs inputs{history, timeline, workload, settings, assumed_, walk_.seed};
    if (listed_policy_) return list_actions(style_, inputs, trace, *listed_policy_);
    const Replay result = replay_with_progress(inputs);
    const Backtest backtest{inputs, trace, walk_, result,
                            predictions_.empty() ? settings.store.database : predictions_};
    const BacktestFindings findings = findings_of(backtest);
    if (accounting_ == Accounting::paper) {
      std::vector<UeCosts> columns = ue_costs(history.walk);
      if (!jobs_.empty())
        columns.push_back(
            {"jobs", losses_to_first_ues(history.walk, timeline, result[Policy::none])});
      for (const std::string& gap : describe(trace.gaps)) complain(gap);
      list_paper_accounting(style_, history.walk, walk_, columns);
    } else {
      list_policies(style_, backtest, findings);
    }
    if (!html_.empty()) write_output(html_, page_of(backtest, findings));
  }

  Site site_;
  ListingStyle style_;
  WalkOptions walk_;
  Assumptions assumed_;
  std::optional<Policy> listed_policy_;
  Accounting accounting_ = Accounting::replay;
  std::string predictions_, ues_, jobs_, html_, timezone_;
  std::vector<double> ue_costs_;
  std::optional<Duration> checkpoint_cost_;
  // Zero: not given.
  std::uint64_t cores_per_node_ = 0, nodes_ = 0, placements_ = 0, threads_ = 0;
  bool shrink_ = false;
  bool calibration_ = false;
  bool by_year_ = false;
  ByCause<bool> ignored_;
};

const Registered<BacktestCommand> kBacktest(Group::model, "backtest",
                                            "Show what each policy would have saved here");

}  // namespace
}  // namespace ueguard

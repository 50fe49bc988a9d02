// `ueguard doctor`: checks all that ueguard depends on, and says what to do.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "predictor/domain/plural.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/risk/history.hpp"
#include "tools/ueguard/findings.hpp"
#include "tools/ueguard/listing.hpp"
#include "tools/ueguard/pause.hpp"
#include "tools/ueguard/site.hpp"

namespace ueguard {
namespace {

void check_settings(const Settings& settings, const std::string& path, Findings& findings) {
  findings.add(
      Findings::kOk, "config",
      fmt::format("{} {}: checkpoint {}, steer {}, drain {}", path,
                  ::access(path.c_str(), F_OK) == 0 ? "is valid" : "is absent, so defaults hold",
                  name_of(settings.checkpoint.mode), name_of(settings.steer.mode),
                  name_of(settings.drain.mode)));
  if (settings.policy.time_scale != 1) {
    findings.add(
        Findings::kWarning, "config",
        fmt::format("time_scale is {:.15g}, which is for demos and tests; a real cluster needs 1",
                    settings.policy.time_scale));
  }
  for (const auto& [key, program] : {std::pair("[drain] program ", settings.drain.program),
                                     std::pair("[drain] check ", settings.drain.check)}) {
    if (program.empty() || ::access(program.c_str(), X_OK) == 0) continue;
    findings.add(Findings::kProblem, "config", system_failure(key + program).what());
  }
}

void check_engine(const std::string& database, Findings& findings) {
  const auto report = read_report(database);
  if (!report) {
    findings.add(
        Findings::kProblem, "engine",
        "it is not running; enable job_submit/ueguard and see slurmctld's log, or try ueguard run");
  } else if (report->time == Time()) {
    findings.add(Findings::kWarning, "engine",
                 fmt::format("process {} is still starting", report->pid));
  } else if (current_time() - report->time > 3 * kReportInterval) {
    findings.add(
        Findings::kProblem, "engine",
        fmt::format("process {} has not reported since {}; it may hang on a source or the store",
                    report->pid, format_local_time(report->time)));
  } else {
    findings.add(
        Findings::kOk, "engine",
        fmt::format("process {} is running{}{}", report->pid, report->standby ? " on standby" : "",
                    report->supervised ? "" : " by hand, so it only observes"));
  }
  for (const std::string& problem : report.value_or(EngineReport()).problems) {
    findings.add(Findings::kProblem, "engine", problem);
  }
  const Switches switches = site_switches(database);
  if (switches.paused)
    findings.add(Findings::kWarning, "engine", "it is paused; ueguard resume ends that");
  if (switches.breaker.tripped) {
    findings.add(Findings::kProblem, "engine",
                 "the breaker has tripped, so no node is drained; look at ueguard status, then "
                 "ueguard resume");
  }
}

void check_store_and_model(const Situation& now, Findings& findings) {
  const auto span = now.store.span();
  findings.add(Findings::kOk, "store",
               now.settings.store.database +
                   (span ? fmt::format(" has events from {} to {}", format_time(span->from),
                                       format_time(span->to - 1s))
                         : " has no events yet"));
  if (const auto wrong = wrong_dates(now.store, now.now + kClockSkew)) {
    findings.add(Findings::kWarning, "dates", *wrong);
  }
  for (const std::string& loss : now.store.losses())
    findings.add(Findings::kWarning, "store", loss);
  const auto problems = now.risk.problems();
  for (const std::string& problem : problems) findings.add(Findings::kProblem, "model", problem);
  if (!problems.empty()) return;
  findings.add(Findings::kOk, "model",
               now.risk.model_name() + (now.risk.model_is_trained()
                                            ? " is in use"
                                            : " is in use, so no score can drain a node"));
}

void check_burst(const Situation& now, Findings& findings) {
  const std::size_t spared = now.burst().size();
  if (spared == 0) return;
  findings.add(Findings::kProblem, "engine",
               fmt::format("the breaker spared {}; ueguard resume --drain or --dismiss decides",
                           count_of(spared, "node")));
}

void check_drains(const Situation& now, Findings& findings) {
  const ClusterSetup& setup = now.view.setup;
  if (now.settings.drain.mode == Mode::act && setup.has_epilog && !is_kept_log(setup.log_file)) {
    findings.add(Findings::kWarning, "drains",
                 "slurmctld logs its errors to no file, so ueguard cannot see an epilog fail on a "
                 "node that it has drained; set SlurmctldLogFile");
  }
  if (is_kept_log(setup.log_file) && ::access(setup.log_file.c_str(), F_OK) != 0 &&
      errno == ENOENT) {
    findings.add(Findings::kWarning, "drains",
                 "SlurmctldLogFile " + setup.log_file +
                     " is gone, so an epilog's failure on a "
                     "drained node may go unseen; send slurmctld SIGUSR2 to make it anew");
  }
  for (std::size_t i = 0; i < now.nodes.size(); ++i) {
    const AssessedNode& node = now.nodes[i];
    if (node.verdict.obstacle != Obstacle::check || node.memory.drain->check_failure.empty())
      continue;
    findings.add(Findings::kWarning, "drains",
                 fmt::format("{} stays drained, since its check {}", now.view.nodes[i].name,
                             node.memory.drain->check_failure));
  }
}

class DoctorCommand : public Command {
  void declare(Options& options) override {
    site_.declare(options);
    style_.declare(options);
  }

  ExitStatus run() override {
    Findings findings;
    examine(findings);
    constexpr std::array<const char*, 3> kLevels{"ok", "warning", "problem"};
    Listing listing(style_, {"result", "check", "finding"});
    for (const auto& finding : findings.list)
      listing.add({kLevels.at(finding.level), finding.check, finding.text});
    listing.finish();
    const bool sick =
        std::any_of(findings.list.begin(), findings.list.end(),
                    [](const auto& finding) { return finding.level == Findings::kProblem; });
    return sick ? kFailed : kDone;
  }

  void examine(Findings& findings) const {
    const auto view = check_slurm(findings);
    const char* check = "config";
    try {
      const Settings settings = site_.settings();
      check_settings(settings, site_.settings_path(), findings);
      if (view) check_steering(*view, settings, findings);
      check = "store";
      check_engine(settings.store.database, findings);
      const Situation now(settings);
      check_store_and_model(now, findings);
      check_burst(now, findings);
      check_drains(now, findings);
      check_coverage(now, findings);
    } catch (const Error& error) {
      findings.add(Findings::kProblem, check, error.what());
    }
  }

  Site site_;
  ListingStyle style_;
};

const Registered<DoctorCommand> kDoctor(Group::cluster, "doctor",
                                        "Check the config, plugins, engine, sources and coverage");

}  // namespace
}  // namespace ueguard

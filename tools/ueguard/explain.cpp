// `ueguard explain NODE|JOB`: the evidence and the sum behind what ueguard does, or does not do.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "predictor/domain/feature_list.hpp"
#include "predictor/domain/plural.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/engine/wording.hpp"
#include "predictor/risk/deaths.hpp"
#include "predictor/risk/watches.hpp"
#include "tools/ueguard/owner_view.hpp"
#include "tools/ueguard/site.hpp"
#include "tools/ueguard/situation.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kMostReasons = 5;

void fact(std::string_view label, std::string_view text) {
  fmt::print("  {:<11}{}\n", label, printable(text));
}

// One bar a day, on a logarithmic scale, since a few days hold most of a DIMM's errors.
std::string error_chart(const std::vector<std::uint64_t>& days) {
  constexpr std::array<const char*, 8> kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::uint64_t peak = days.empty() ? 0 : *std::max_element(days.begin(), days.end());
  std::string chart;
  for (const std::uint64_t errors : days) {
    chart += errors == 0 ? "·" : kBars.at(std::lround(7 * std::log1p(errors) / std::log1p(peak)));
  }
  return fmt::format("{}  last {} days, peak {} a day", chart, days.size(), peak);
}

std::string describe_module(const Module& module, bool gpu) {
  std::vector<std::string> parts;
  if (!module.maker.empty()) parts.push_back(module.maker);
  if (!module.part.empty()) parts.push_back(module.part);
  if (module.size_mib) parts.push_back(format_number(*module.size_mib / 1024.0, 4) + " GiB");
  parts.push_back(!module.serial.empty() ? "serial " + module.serial
                  : gpu                  ? "serial unknown (run ueguard collect on the node)"
                                         : "serial unknown (import the node's dmidecode -t 17)");
  return fmt::format("{}", fmt::join(parts, ", "));
}

void explain_dimm(const Situation& now, const AssessedNode& node, SlotId slot) {
  const SlotSummary summary = now.risk.summary(slot, now.now);
  const bool gpu = now.risk.fleet().slots[slot].gpu;
  fact(gpu ? "GPU" : "DIMM",
       node.dimm(now.risk.fleet()).empty() ? "not named in the log" : node.dimm(now.risk.fleet()));
  fact("module", describe_module(module_in(now.risk.fleet(), slot), gpu));
  fact("errors",
       fmt::format("{} corrected, {} uncorrected, {} warnings; the last at {}", summary.ces,
                   summary.ues, summary.warnings,
                   format_local_time(std::max(node.evidence.last_event, node.evidence.last_ue)
                                         .value_or(node.last_error().value_or(now.now)))));
  fact("history", error_chart(summary.daily_errors));
  if (node.evidence.last_ue) fact("last UE", format_local_time(*node.evidence.last_ue));
  if (gpu && node.evidence.last_ue && node.verdict.call == NodeVerdict::Call::none &&
      node.facts.holder == Holder::nobody) {
    fact("", "a GPU's UE drains only if [xid] drain lists it, and only until the next boot");
  }
  if (!node.evidence.score || (gpu && summary.contributions.empty())) return;
  fact("score",
       fmt::format("{:.2f} from the model {}", *node.evidence.score, now.risk.model_name()));
  std::size_t shown = 0;
  for (const Contribution& raised : summary.contributions) {
    if (raised.score_change <= 0 || shown == kMostReasons) continue;
    fact(shown++ == 0 ? "raised by" : "",
         fmt::format("{:+.2f}  {} = {}", raised.score_change, raised.feature,
                     std::isnan(raised.value) ? "unknown" : format_number(raised.value, 3)));
  }
}

std::string describe_drain_sum(const DrainVerdict& drain) {
  const NodeHours idle = node_hours(1, kDrainWindow);
  if (drain.stake <= idle) {
    return fmt::format(
        "a prediction cannot pay: a day's drain idles {:g} node-hours, and only {} are at stake",
        idle.value, format_number(drain.stake.value));
  }
  return fmt::format("risk {} is {} the threshold {} ({:g} idle / {} node-hours at stake)",
                     format_percent(drain.risk), drain.due() ? "at or above" : "below",
                     format_percent(drain.threshold), idle.value, format_number(drain.stake.value));
}

void explain_decisions(const Situation& now, std::string_view node, std::string_view job) {
  const auto decisions = now.store.decisions(Time(), node, job, kMostReasons);
  for (const Decision& decision : decisions) {
    fact(&decision == &decisions.front() ? "decisions" : "",
         fmt::format("{}  {}{}: {}", format_local_time(decision.time), decision.action,
                     job.empty() && !decision.job.empty() ? " job " + decision.job : "",
                     decision.reason));
  }
}

void explain_causes(const Situation& now, const AssessedNode& node, const FleetRates& rates) {
  constexpr ByNodeKind<std::string_view> kLike{{"the fleet", "CPU nodes", "GPU nodes"}};
  const NodeKind kind = node.evidence.classes.kind;
  bool first = true;
  for (const CauseKind cause : kCauses) {
    if (!now.risk.hazards().watches(cause)) continue;
    const Rates& own = rates.causes[cause];
    fact(std::exchange(first, false) ? "causes" : "",
         fmt::format("{}: {}; {} on {}{}", failure_name(cause), format_percent(node.risk_of(cause)),
                     format_percent(chance_within(own.usual(kind), kDrainWindow)), kLike[kind],
                     own.trend < 0.8 || own.trend > 1.25
                         ? fmt::format(", {} times the long-run rate", format_number(own.trend))
                         : ""));
  }
  if (const auto death = node.evidence.last_death) {
    fact("last death", format_local_time(*death) +
                           (node.evidence.classes.one_user ? ", under one user's jobs alone" : ""));
  }
}

// Such a death leaves no trace in the node's risk, which would puzzle an admin who saw it.
void explain_outage(const Situation& now, const AssessedNode& node) {
  if (!node.host) return;
  const auto deaths = deaths_in(read_reports(now.store, {now.now - Days(7), now.now + 1s}),
                                now.risk.hazards()[CauseKind::other].census().size());
  const auto last = std::find_if(deaths.rbegin(), deaths.rend(), [&](const Evidence& death) {
    return death.node == *node.host && death.type != Evidence::Type::ue;
  });
  if (last == deaths.rend()) return;
  fact("outage", format_local_time(last->time) +
                     "; many nodes died at once, which counts against none of them");
}

void explain_drain(const AssessedNode& node) {
  const NodeVerdict& verdict = node.verdict;
  if (node.facts.holder == Holder::ue || verdict.call == NodeVerdict::Call::ue) return;
  fact("drain", describe_drain_sum(verdict.drain));
  if (verdict.drain.due() && verdict.call == NodeVerdict::Call::none && !is_ours(node.facts.holder))
    fact("", "but a prediction drains only a node with three times the rate of its kind");
}

void explain_node(const Situation& now, std::size_t index) {
  const AssessedNode& node = now.nodes[index];
  const ClusterNode& record = now.view.nodes[index];
  fmt::print("node {}: {}\n", printable(record.name), now.node_state(index));
  if (!record.reason.empty()) fact("reason", record.reason);
  const FleetRates rates = now.risk.rates();
  fact("risk", fmt::format("{} of a failure within a day; this hour, {} times the fleet's rate",
                           format_percent(node.verdict.drain.risk),
                           format_number(node.facts.hazard / rates.usual())));
  explain_causes(now, node, rates);
  explain_outage(now, node);
  fact("grade", name_of(node.grade()));
  if (node.feed != FeedState::alive)
    fact("feed", "missing or stale, so it has at least the fleet's rate");
  if (const auto slot = node.slot()) {
    explain_dimm(now, node, *slot);
  } else {
    fact("errors", node.evidence.last_death ? "none in its memory" : "none that bear on its risk");
  }
  explain_drain(node);
  if (node.verdict.obstacle == Obstacle::check && !node.memory.drain->check_failure.empty()) {
    const DrainMemory& drain = *node.memory.drain;
    fact("check", fmt::format("{} {}", now.settings.drain.check, drain.check_failure));
    fact("", fmt::format("{} in a row; the next try is due at {}",
                         count_of(drain.check_retry.failures, "failure"),
                         format_local_time(drain.check_retry.at)));
  }
  for (const AssessedJob& job : now.jobs) {
    if (std::count(job.record->nodes.begin(), job.record->nodes.end(), index) == 0) continue;
    fact("job", fmt::format("{}: {}", job.record->id, now.job_state(job)));
  }
  explain_decisions(now, record.name, "");
}

void explain_job(const Situation& now, const AssessedJob& job) {
  fmt::print("job {} {}: {}\n", job.record->id, quote(job.record->name), now.job_state(job));
  if (job.terms.checkpoint && !job.facts.times_itself)
    fact("signal", format_signal(*job.terms.checkpoint));
  const std::string nodes = count_of(job.facts.nodes, "node");
  fact("exposure",
       fmt::format("{} node-hours: {} x {} since {}{}",
                   format_number(job.verdict.checkpoint.exposure.value), nodes,
                   format_roughly(job.verdict.risk.unsaved),
                   job.memory.saved ? "its last checkpoint" : "its start",
                   job.terms.survival > 0
                       ? fmt::format(", less the {} of failures that it survives ({} of DRAM UEs)",
                                     format_percent({job.facts.survival()}),
                                     format_percent({job.terms.survival}))
                       : ""));
  fact("cost",
       fmt::format("{} node-hours: {} x {}{}", format_number(job.verdict.checkpoint.cost.value),
                   nodes, format_duration(job.cost()),
                   job.memory.measured_cost ? ", as measured"
                   : job.terms.cost         ? ""
                                            : ", the site's default"));
  if (job.verdict.risk.left) fact("time left", format_roughly(*job.verdict.risk.left));
  if (job.terms.requeue)
    fact("requeue", "only ue_risk nodes that this run has not been asked for count");
  fact("verdict", describe_sum(job.verdict.checkpoint));
  explain_decisions(now, "", job.record->id);
  if (!job.riskiest || !now.nodes[*job.riskiest].last_error()) return;
  fmt::print("\nIts riskiest ");
  explain_node(now, *job.riskiest);
}

class ExplainCommand : public Command {
  void declare(Options& options) override {
    site_.declare(options);
    options.add("NODE_OR_JOB", subject_, "a node's NodeName or host name, or a job's id",
                Options::kOne);
  }

  ExitStatus run() override {
    if (is_out_of_reach(site_)) return explain_from_slurm(subject_), kDone;
    const Situation now(site_.settings());
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < now.nodes.size(); ++i) {
      if (now.view.nodes[i].name == subject_) return explain_node(now, i), kDone;
      names.push_back(now.view.nodes[i].name);
    }
    for (const AssessedJob& job : now.jobs) {
      if (names_job(*job.record)) return explain_job(now, job), kDone;
    }
    NodeNames known = *read_node_names(now.store);
    if (now.cluster_problem.empty()) known.set_slurm_nodes(now.view.nodes);
    const std::vector<std::string> meant = known.slurm_nodes(subject_);
    for (std::size_t i = 0; i < now.nodes.size() && !meant.empty(); ++i) {
      if (known.slurm_nodes(now.view.nodes[i].name) == meant) return explain_node(now, i), kDone;
    }
    const bool queued = std::any_of(now.view.jobs.begin(), now.view.jobs.end(),
                                    [&](const ClusterJob& job) { return names_job(job); });
    if (!subject_.empty() && (queued || !now.store.decisions(Time(), "", subject_, 1).empty())) {
      fmt::print("job {}: not running, so ueguard does not judge it now\n", printable(subject_));
      explain_decisions(now, "", subject_);
      return kDone;
    }
    const std::string hint = did_you_mean(subject_, names);
    throw Error(
        fmt::format("{} is neither a node nor a job{}{}", quote(subject_),
                    now.cluster_problem.empty() ? "" : " in the store, and " + now.cluster_problem,
                    hint.empty() ? "; ueguard status --all lists them" : hint));
  }

  bool names_job(const ClusterJob& job) const {
    return job.id == subject_ || std::to_string(job.number) == subject_;
  }

  Site site_;
  std::string subject_;
};

const Registered<ExplainCommand> kExplain(Group::cluster, "explain",
                                          "Show why a node or job is acted on, or is not");

}  // namespace
}  // namespace ueguard

#include "tools/ueguard/situation.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "plugin/slurm/slurm_cluster.hpp"
#include "predictor/engine/wording.hpp"
#include "predictor/policy/decide.hpp"
#include "tools/ueguard/command.hpp"
#include "tools/ueguard/owner_view.hpp"
#include "tools/ueguard/pause.hpp"

namespace ueguard {
namespace {

constexpr auto kWorthSaving = 150ms;

// Why something that is due is not done, if anything stands in its way.
std::string obstacle(const Situation& situation, Mode mode, std::string_view section) {
  if (mode != Mode::act) return fmt::format("; [{}] mode is {}", section, name_of(mode));
  if (situation.switches.paused) return "; ueguard is paused";
  if (!situation.engine || !situation.engine->supervised) return "; no engine is acting";
  return "";
}

std::string drain_obstacle(const Situation& situation, const AssessedNode& node) {
  const std::string why = obstacle(situation, situation.settings.drain.mode, "drain");
  const std::string_view other = describe_drain_obstacle(node.verdict.obstacle);
  return !why.empty() || other.empty() ? why : "; " + std::string(other);
}

std::string drain_state(const AssessedNode& node, const ClusterNode& record) {
  const DrainMemory& drain = *node.memory.drain;
  std::string text(describe_drain(record));
  if (node.verdict.obstacle == Obstacle::check) {
    text += drain.check_failure.empty() ? " that has faded; it awaits its check"
                                        : " that has faded; its check failed";
  }
  return drain.other_fault ? text + "; " + describe(*drain.other_fault) : text;
}

std::string request_obstacle(const Situation& situation, const AssessedJob& job) {
  std::string why = obstacle(situation, situation.settings.checkpoint.mode, "checkpoint");
  if (!why.empty()) return why;
  if (job.verdict.obstacle == Obstacle::max_nodes) return "; [checkpoint] max_nodes is reached";
  if (job.verdict.obstacle == Obstacle::failed) return "; the last request failed";
  if (job.verdict.obstacle == Obstacle::no_receiver) return "; no step is older than min_interval";
  return "";
}

// The core decides as it does for the engine, on a copy of the engine's memory.
void decide(Situation& now) {
  const Parameters parameters(now.settings, !now.switches.paused);
  now.nodes = gather_nodes(now.view, now.store, now.risk, now.state, now.settings, now.now);
  decide_nodes(pointers_to<Node>(now.nodes), gather_fleet(now.view, now.risk, now.switches.breaker),
               now.state.fleet, parameters, now.now);
  now.jobs = gather_jobs(now.view, now.nodes, now.state, now.settings, now.now);
  decide_jobs(pointers_to<Job>(now.jobs), now.nodes.size(), parameters, now.now);
  std::stable_sort(now.jobs.begin(), now.jobs.end(), [](const Job& a, const Job& b) {
    return a.verdict.checkpoint.expected_loss() > b.verdict.checkpoint.expected_loss();
  });
}

std::string_view why_unproven(const AssessedNode& node) {
  const NodeClasses& classes = node.evidence.classes;
  const CauseKind cause = node.likeliest_cause();
  // On most fleets "other" is the likeliest cause, also on a node that has never died.
  const bool deaths = cause == CauseKind::other && node.evidence.last_death;
  if (!deaths && cause != CauseKind::dram &&
      classes.causes[CauseKind::gpu].ue_age != RiskClass::kNone) {
    return "a GPU's UE drains only if [xid] drain lists it";
  }
  if (!deaths) return "the starter model never drains";
  if (classes.one_user) return "deaths under one user's jobs drain nothing";
  return classes.causes[cause].record == 0 ? "one death drains nothing"
                                           : "the site has too few failures to drain on";
}

}  // namespace

Situation::Situation(Settings site_settings)
    : settings(std::move(site_settings)),
      engine(read_report(settings.store.database)),
      store(settings.store.database, keeps_state() ? Store::Access::write : Store::Access::read),
      risk(store, settings, now,
           [this](double done) {
             if (progress) progress->show(done);
           }),
      state(load_state(store)),
      switches(site_switches(settings.store.database)) {
  risk.catch_up(now);
  progress.reset();
  if (keeps_state() && std::chrono::steady_clock::now() - started > kWorthSaving) {
    try {
      risk.save();
    } catch (const Error& error) {
      complain(error.what() + std::string("; the next command reads the history again"));
    }
  }
  try {
    SlurmCluster cluster;
    cluster.require_controller();
    view = std::move(cluster.refresh());
    risk.set_census(census_of(view, store, risk.fleet()));
    risk.watch_deaths(now);
  } catch (const Error& error) {
    cluster_problem = error.what();
    for (const std::string& host : risk.fleet().nodes) view.nodes.emplace_back().name = host;
  }
  decide(*this);
}

bool Situation::keeps_state() const {
  return !engine && ::access(settings.store.database.c_str(), W_OK) == 0;
}

std::vector<std::size_t> Situation::burst() const {
  std::vector<std::size_t> spared;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].memory.in_burst) spared.push_back(i);
  }
  return spared;
}

std::string Situation::node_state(std::size_t index) const {
  using Call = NodeVerdict::Call;
  const AssessedNode& node = nodes[index];
  const Call call = node.verdict.call;
  const Holder holder = node.facts.holder;
  if (is_ours(holder)) return drain_state(node, view.nodes[index]);
  if (holder == Holder::admin || holder == Holder::health_check) {
    const bool pending = call == Call::ue && (!node.memory.drain || node.memory.drain->undone);
    return fmt::format("out of service by {}{}", holder == Holder::admin ? "an admin" : "NHC",
                       pending ? "; its UE calls for a drain once it is back" : "");
  }
  if (node.verdict.calls_for_drain()) {
    return (call == Call::ue ? "would drain after a UE" : "would drain") +
           drain_obstacle(*this, node);
  }
  if (call == Call::unproven) return fmt::format("at risk; {}", why_unproven(node));
  if (call == Call::answered) return "back in service; only new errors can drain it";
  if (node.at_risk()) return "at risk";
  if (node.feed == FeedState::alive || !cluster_problem.empty()) return "ok";
  return node.feed == FeedState::stale ? "feed is stale" : "no feed";
}

std::string Situation::job_state(const AssessedJob& job) const {
  using Why = CheckpointVerdict::Why;
  const Why why = job.verdict.checkpoint.why;
  const RequestState request = job.memory.request;
  if (const auto trouble = describe_trouble(job.protection, job.terms)) return *trouble;
  if (job.verdict.checkpointing || job.facts.saving) return "checkpointing";
  if (request == RequestState::sent) return "asked, and has yet to report";
  if (why == Why::below_threshold) return "below its threshold";
  if (why == Why::about_to_end) return "too near its time limit to be asked";
  if (why == Why::due) return "due" + request_obstacle(*this, job);
  if (!job.facts.launched) return "not yet seen to be past its Prolog";
  if (request == RequestState::unanswered) return "did not answer; it will be asked again";
  if (request == RequestState::failed) return "its request failed; it will be asked again";
  return "started or asked within min_interval";
}

std::string Situation::engine_state() const {
  std::string text = "not running";
  if (engine) {
    text = fmt::format("running as process {}", engine->pid);
    if (engine->standby) text += ", on standby";
    if (!engine->supervised && engine->time != Time()) text += ", by hand, so it only observes";
  }
  if (switches.paused) text += "; paused since " + format_local_time(*switches.paused);
  if (switches.breaker.tripped)
    text += "; breaker tripped at " + format_local_time(*switches.breaker.tripped);
  return text;
}

}  // namespace ueguard

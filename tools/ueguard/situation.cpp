#include "tools/ueguard/situation.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "plugin/slurm/slurm_cluster.hpp"
#include "tools/ueguard/command.hpp"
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

std::string drain_obstacle(const Situation& situation, const ClusterNode& node) {
  std::string why = obstacle(situation, situation.settings.drain.mode, "drain");
  if (!why.empty()) return why;
  if (situation.switches.breaker) return "; the breaker has tripped";
  if (node.in_transition()) return "; it is powering up or rebooting";
  const auto memory = situation.ledger.nodes.find(node.name);
  const std::string noted = memory == situation.ledger.nodes.end() ? "" : memory->second.noted;
  return noted.substr(std::min(noted.find(';'), noted.size()));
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
      ledger(load_ledger(store)),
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
    risk.set_fleet_size(view.nodes.size());
  } catch (const Error& error) {
    cluster_problem = error.what();
    for (const std::string& host : risk.fleet().nodes) view.nodes.emplace_back().name = host;
  }
  nodes = assess_nodes(view, store, risk, ledger, settings, now);
  jobs = assess_jobs(view, nodes, ledger, settings, now);
}

bool Situation::keeps_state() const {
  return !engine && ::access(settings.store.database.c_str(), W_OK) == 0;
}

std::string Situation::node_state(std::size_t index) const {
  using Call = NodeOutlook::Call;
  const NodeOutlook& node = nodes[index];
  if (node.holder == Holder::ue) return "drained after a UE";
  if (node.holder == Holder::prediction) return "drained on a prediction";
  if (node.holder == Holder::admin) return "out of service by an admin";
  if (node.calls_for_drain()) {
    return (node.call == Call::ue ? "would drain after a UE" : "would drain") +
           drain_obstacle(*this, view.nodes[index]);
  }
  if (node.call == Call::starter) return "at risk; the starter model never drains";
  if (node.call == Call::answered) return "back in service; only new errors can drain it";
  if (node.at_risk) return "at risk";
  if (node.feed == FeedState::alive || !cluster_problem.empty()) return "ok";
  return node.feed == FeedState::stale ? "feed is stale" : "no feed";
}

std::string Situation::job_state(const JobOutlook& job) const {
  using Why = CheckpointVerdict::Why;
  if (!job.terms.checkpoint) return "did not opt in";
  if (job.checkpointing) return "checkpointing";
  if (job.verdict.why == Why::below_threshold) return "below its threshold";
  if (job.verdict.why == Why::about_to_end) return "too near its time limit to be asked";
  if (job.verdict.why == Why::resting) return "started or asked within min_interval";
  return "due" + obstacle(*this, settings.checkpoint.mode, "checkpoint");
}

std::string Situation::engine_state() const {
  std::string state = "not running";
  if (engine) {
    state = fmt::format("running as process {}", engine->pid);
    if (engine->standby) state += ", on standby";
    if (!engine->supervised && engine->time != Time()) state += ", by hand, so it only observes";
  }
  if (switches.paused) state += "; paused since " + format_local_time(*switches.paused);
  if (switches.breaker) state += "; breaker tripped at " + format_local_time(*switches.breaker);
  return state;
}

}  // namespace ueguard

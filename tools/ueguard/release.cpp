// `ueguard release`: takes every drain, token, grade and constraint of ueguard's out of Slurm.
#include <fmt/core.h>
#include <unistd.h>

#include <thread>

#include "plugin/slurm/slurm_cluster.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/path.hpp"
#include "predictor/domain/plural.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/domain/trust.hpp"
#include "predictor/engine/epilogs.hpp"
#include "predictor/engine/node_checks.hpp"
#include "predictor/engine/site_check.hpp"
#include "predictor/engine/wording.hpp"
#include "predictor/policy/node_history.hpp"
#include "tools/ueguard/pause.hpp"
#include "tools/ueguard/site.hpp"

namespace ueguard {
namespace {

std::optional<std::string> if_changed(std::string text, const std::string& before) {
  return text == before ? std::nullopt : std::optional(std::move(text));
}

struct ReadableSettings {
  Settings settings;
  // What is wrong with the line that names the check, if anything.
  std::string check_fault;
};

// Where the file has a fault, each other line still counts, so that no check is skipped.
ReadableSettings readable_settings(const std::string& path) {
  const std::string text = read_settings_file(path).value_or("");
  ReadableSettings readable;
  std::string sound;
  for (const std::string_view line : split(text, '\n')) {
    try {
      readable.settings = parse_settings(sound + std::string(line), path);
      sound += line;
    } catch (const InputError& error) {
      const std::string_view key = trim(line).substr(0, trim(line).find_first_of(" \t=:"));
      if (lowercase(key) == "check") readable.check_fault = error.what();
    }
    sound += '\n';
  }
  return readable;
}

// By node, how each check that did not pass ended.
std::map<std::string, std::string> run_checks(const Settings& settings,
                                              const std::vector<ClusterNode>& nodes) {
  EngineLog log(false);
  Children children(log);
  std::map<std::string, std::string> running;
  std::map<std::string, std::string> failures;
  for (auto next = nodes.begin(); next != nodes.end() || !running.empty();) {
    for (; next != nodes.end() && running.size() < kMostChecks; ++next) {
      const auto task = check_task(settings.drain.check, settings.drain.check_timeout, *next);
      children.start(task);
      running[task.name] = next->name;
    }
    std::this_thread::sleep_for(20ms);
    children.reap();
    for (const auto& [name, result] : children.take_results()) {
      if (!result.succeeded) failures[running[name]] = result.ending + result.output;
      running.erase(name);
    }
  }
  return failures;
}

class ReleaseCommand : public Command {
  void declare(Options& options) override { site_.declare(options); }

  ExitStatus run() override {
    SlurmCluster cluster;
    cluster.require_controller();
    const bool pauses = pause_engine();
    const ClusterView view = cluster.refresh();
    for (const ClusterJob& job : view.jobs) attempt([&] { release_job(cluster, job); });
    std::vector<ClusterNode> drained;
    std::copy_if(view.nodes.begin(), view.nodes.end(), std::back_inserter(drained),
                 [](const ClusterNode& node) { return is_ours(holder_of(node)); });
    if (!drained.empty()) examine(drained, view.setup);
    for (const ClusterNode& node : view.nodes) attempt([&] { release_node(cluster, node); });
    fmt::print("lifted {}; cleared {} and {}\n", count_of(drains_, "drain"),
               count_of(nodes_, "node"), count_of(jobs_, "job"));
    if (still_steered_ > 0) {
      fmt::print(
          "steering stays on {}, since Slurm changes only a pending job's constraint; keep the "
          "nodes' features while such a job could be requeued\n",
          count_of(still_steered_, "running job"));
    }
    if (pauses) fmt::print("ueguard is paused; `ueguard resume` starts it again\n");
    return failed_ ? kFailed : kDone;
  }

  // Backing out must work when ueguard itself does not.
  bool pause_engine() const {
    std::string database;
    try {
      database = site_.settings().store.database;
    } catch (const InputError& error) {
      complain(error.what() +
               std::string("; the engine is idle until that is mended, and then acts again"));
      return false;
    }
    // With no folder for a store, there is no engine to put things back.
    if (::access(folder_of(database).c_str(), F_OK) != 0 && errno == ENOENT) return false;
    pause_and_wait(database);
    return true;
  }

  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      complain(error.what());
      failed_ = true;
    }
  }

  // Gathers what speaks against giving the nodes back.
  void examine(const std::vector<ClusterNode>& drained, const ClusterSetup& setup) {
    ReadableSettings readable;
    try {
      readable = readable_settings(site_.settings_path());
    } catch (const InputError&) {
      complain("the settings cannot be read, so the drains are lifted with no check");
    }
    Settings& settings = readable.settings;
    if (!site_.database().empty()) settings.store.database = site_.database();
    if (!settings.drain.check.empty() || !readable.check_fault.empty()) check(readable, drained);
    try {
      state_ = load_state(Store(settings.store.database, Store::Access::read));
      ControllerLog log;
      while (!log.read(setup.log_file, state_.controller_log)) continue;
    } catch (const Error& error) {
      complain(error.what() + std::string("; an epilog's failure on a drained node goes unseen"));
    }
  }

  void check(const ReadableSettings& readable, const std::vector<ClusterNode>& drained) {
    const Settings& settings = readable.settings;
    try {
      if (!readable.check_fault.empty()) throw Error(readable.check_fault);
      require_trusted(site_.settings_path(), settings.store.database);
      require_trusted(settings.drain.check, settings.store.database);
      fmt::print("checking {} with {}\n", count_of(drained.size(), "node"), settings.drain.check);
      std::fflush(stdout);
      failed_checks_ = run_checks(settings, drained);
    } catch (const Error& error) {
      for (const ClusterNode& node : drained) {
        failed_checks_[node.name] = std::string("could not be run: ") + error.what();
      }
    }
  }

  std::optional<OtherFault> other_fault(Cluster& cluster, const ClusterNode& record) {
    Node node;
    node.memory = state_.nodes[record.name];
    if (record.boot) node.memory.boot = record.boot;
    read_slurm_state(record, node.facts);
    node.facts.epilog_failed = state_.controller_log.tells_of(record.name) &&
                               may_have_run_epilog(record.name, state_, cluster);
    take_over(node, state_.fleet, current_time());
    find_other_fault(node, current_time());
    return node.memory.drain->other_fault;
  }

  // Adds to `change` what becomes of ueguard's drain.
  void end_drain(Cluster& cluster, const ClusterNode& node, NodeChange& change) {
    if (const auto failure = failed_checks_.find(node.name); failure != failed_checks_.end()) {
      complain(
          fmt::format("{} stays drained, since its check {}; mend it and release again, or "
                      "resume it with scontrol",
                      node.name, failure->second));
      change.comment.reset();
      failed_ = true;
    } else if (const auto fault = other_fault(cluster, node)) {
      fmt::print("{} stays drained, since {}\n", node.name, describe(*fault));
      change.state = NodeChange::State::drain;
      change.reason = hand_over_reason(*fault);
    } else {
      change.state = NodeChange::State::undrain;
    }
  }

  void release_job(Cluster& cluster, const ClusterJob& seen) {
    // Someone may have written a comment since the view was read.
    const bool has_token = Token::find(seen.admin_comment) || Token::find(seen.comment);
    const ClusterJob job =
        has_token ? cluster.job(std::to_string(seen.number)).value_or(seen) : seen;
    JobChange change;
    change.admin_comment = if_changed(without_token(job.admin_comment), job.admin_comment);
    change.comment = if_changed(without_token(job.comment), job.comment);
    change.constraint = own_constraint(job);
    if (change.constraint && job.state != ClusterJob::State::pending) {
      change.constraint.reset();
      ++still_steered_;
    }
    if (!change.admin_comment && !change.comment && !change.constraint) return;
    cluster.change_job(job.id, change);
    ++jobs_;
  }

  void release_node(Cluster& cluster, const ClusterNode& seen) {
    // An admin may have taken the node over since the view was read.
    const ClusterNode node = is_ours(holder_of(seen)) ? cluster.node(seen.name) : seen;
    NodeChange change = grade_change(node, Grade::ok).value_or(NodeChange());
    change.comment = if_changed(without_token(node.comment), node.comment);
    if (is_ours(holder_of(node))) end_drain(cluster, node, change);
    if (change.state == NodeChange::State::keep && !change.comment && !change.available_features)
      return;
    cluster.change_nodes({node.name}, change);
    ++nodes_;
    if (change.state == NodeChange::State::undrain) ++drains_;
  }

  Site site_;
  SavedState state_;
  std::map<std::string, std::string> failed_checks_;
  std::size_t drains_ = 0;
  std::size_t nodes_ = 0;
  std::size_t jobs_ = 0;
  std::size_t still_steered_ = 0;
  bool failed_ = false;
};

const Registered<ReleaseCommand> kRelease(Group::cluster, "release",
                                          "Pause, and remove all that ueguard set in Slurm");

}  // namespace
}  // namespace ueguard

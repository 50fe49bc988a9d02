// The cluster's nodes and jobs, as the controller last described them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "predictor/domain/steering.hpp"
#include "predictor/domain/time.hpp"

namespace ueguard {

struct ClusterNode {
  std::string name;
  std::string hostname;
  std::string address;
  std::string comment;
  std::string reason;
  std::string available_features;
  std::string active_features;
  std::uint32_t cpus = 1;
  // Less those that are kept for the system.
  std::uint32_t usable_cpus = 1;
  std::uint32_t threads_per_core = 1;
  std::uint64_t megabytes = 0;
  // The same text for nodes that can run the same jobs.
  std::string hardware;
  // Its GRES names a GPU.
  bool has_gpu = false;
  std::optional<Time> boot;
  Time slurmd_start;
  std::optional<Time> reason_time;
  // Indices into ClusterView::partitions.
  std::vector<std::size_t> partitions;
  bool drained = false;
  bool down = false;
  // It did not answer slurmctld's last call.
  bool silent = false;
  // It is in a maintenance reservation, or is to reboot or power down.
  bool planned_work = false;
  bool asleep = false;
  bool rebooting = false;
  // Its reboot was asked for with a nextstate, which takes any drain off.
  bool reboot_ends_drain = false;
  // Slurm would requeue the job for which it is being powered up, if it were drained now.
  bool waking_for_job = false;
  // Its epilog or its registration may yet give Slurm a reason of its own to drain it.
  bool unsettled = false;
  // The record is no older than this, if the engine has read it.
  std::optional<Time> read;

  bool in_transition() const { return rebooting || waking_for_job; }
};

struct ClusterJob {
  // A requeued job is `leaving` until its nodes are clear.
  enum class State { pending, running, suspended, leaving, ended };

  // Names this job alone: "123", "123_4" for an array task, "123+1" for a component.
  std::string id;
  std::uint32_t number = 0;
  // The leader's number if it is a component of a heterogeneous job, else 0.
  std::uint32_t leader = 0;
  std::string name;
  std::uint32_t user = 0;
  State state = State::pending;
  std::string partition;
  std::string qos;
  // Indices into ClusterView::nodes.
  std::vector<std::size_t> nodes;
  // What it has or, while it is pending, asks for.
  std::uint32_t node_count = 0;
  std::uint32_t cpus = 0;
  // Slurm holds it, having found that it can never run.
  bool has_bad_constraints = false;
  std::uint32_t excluded_nodes = 0;  // how many --exclude names
  bool batch = false;
  std::string batch_host;
  // How often it has been requeued, and when it last joined the queue.
  std::uint32_t restarts = 0;
  Time submitted;
  // The earliest that a pending job may start.
  Time eligible;
  Time start;
  // When it last began to run, and how long it had run before; a suspension moves these.
  Time resumed;
  Seconds earlier_run{};
  // When it may be killed: its time limit and OverTimeLimit.
  std::optional<Time> deadline;
  std::string admin_comment;
  std::string comment;
  std::string constraint;
  // The record is no older than this, if the engine has read it.
  std::optional<Time> read;
};

// Slurm lists a job for MinJobAge after its end.
struct EndedJob {
  // `other`: it completed, or was stopped at a limit or for another job.
  enum class Outcome { failed, cancelled, other };

  std::uint32_t number = 0;
  Time start;
  Time end;
  Outcome outcome = Outcome::other;
  std::string admin_comment;
  std::string comment;
};

struct ClusterStep {
  std::uint32_t number = 0;
  std::string name;
  Time start;
  // The process that started it.
  std::uint32_t srun = 0;
};

struct ClusterPartition {
  std::string name;
  std::size_t nodes = 0;
  bool is_default = false;
  // MaxCPUsPerNode, and DefMemPerCPU or 0.
  std::uint32_t max_cpus_per_node = UINT32_MAX;
  std::uint64_t megabytes_per_cpu = 0;
  // MaxMemPerCPU or 0, and MinNodes.
  std::uint64_t max_megabytes_per_cpu = 0;
  std::uint32_t min_nodes = 0;
};

// What slurm.conf says of plugins and scheduling.
struct ClusterSetup {
  std::string version;
  // When the controller started.
  Time boot;
  std::vector<std::string> job_submit_plugins;
  std::vector<std::string> node_features_plugins;
  std::string plugstack_file;
  // Other hosts fetch slurm.conf, and the files beside it that Slurm knows, from the controller.
  bool configless = false;
  // There is a Prolog or a PrologSlurmctld.
  bool has_prolog = false;
  bool has_epilog = false;
  // SlurmctldLogFile, if errors are written there.
  std::string log_file;
  // When the controller said so.
  Time read;
  Topology topology = Topology::flat;
  // Preemption is on, and Slurm would use it for one alternative of a constraint before it has
  // tried the next.
  bool preempts_for_features = false;
  bool saves_power = false;
  // MaxNodeCount, or 0 if it is not set.
  std::size_t max_nodes = 0;
};

inline bool uses_ueguard(const std::vector<std::string>& plugins) {
  return std::find(plugins.begin(), plugins.end(), "ueguard") != plugins.end();
}

struct ClusterView {
  ClusterSetup setup;
  std::vector<ClusterPartition> partitions;
  std::vector<ClusterNode> nodes;
  // Those that have not ended.
  std::vector<ClusterJob> jobs;
  std::vector<EndedJob> ended_jobs;
};

}  // namespace ueguard

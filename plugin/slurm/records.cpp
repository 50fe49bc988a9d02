#include "plugin/slurm/records.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <unordered_map>

#include "predictor/domain/path.hpp"
#include "predictor/domain/settings.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard::slurm {
namespace {

using IndexByName = std::unordered_map<std::string_view, std::size_t>;

// Slurm takes "ueguard" and "job_submit/ueguard" alike.
std::vector<std::string> plugin_names(const char* list) {
  std::vector<std::string> names;
  for (const std::string_view name : split(list != nullptr ? list : "", ',')) {
    names.emplace_back(trim(name.substr(name.find('/') + 1)));
  }
  return names;
}

Topology topology_of(const slurm_conf_t& config) {
  // From 25.05 this file overrides the plugin, and may give each partition its own topology.
  if (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0) &&
      ::access(sibling_of(slurm_conf_path(), "topology.yaml").c_str(), F_OK) == 0) {
    return Topology::other;
  }
  const auto names = plugin_names(config.topology_plugin);
  const std::string name = names.empty() ? "none" : lowercase(names.front());
  if (name == "none" || name == "default" || name == "flat") return Topology::flat;
  return name == "tree" ? Topology::tree : Topology::other;
}

bool preempts_for_features(const slurm_conf_t& config) {
  const auto names = plugin_names(config.preempt_type);
  return SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 11, 6) && !names.empty() &&
         names.front() != "none";
}

IndexByName index_by_name(const std::vector<ClusterNode>& nodes) {
  IndexByName index(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) index[nodes[i].name] = i;
  return index;
}

// By name, since the indices in one message need not fit the nodes of an earlier one.
std::vector<std::size_t> node_indices(const char* names, const IndexByName& index) {
  std::vector<std::size_t> indices;
  if (names == nullptr) return indices;
  auto* list = slurm_hostlist_create(names);
  if (list == nullptr) return indices;
  while (char* name = slurm_hostlist_shift(list)) {
    if (const auto found = index.find(name); found != index.end()) indices.push_back(found->second);
    std::free(name);
  }
  slurm_hostlist_destroy(list);
  return indices;
}

// A bare array id names every task, and a heterogeneous leader's id every component.
std::string id_of(const slurm_job_info_t& record) {
  if (record.array_task_str != nullptr) {
    // One record stands for all the pending tasks: "4-9%2".
    const std::string_view tasks = record.array_task_str;
    return fmt::format("{}_{}", record.array_job_id, tasks.substr(0, tasks.find('%')));
  }
  if (record.array_task_id != NO_VAL) {
    return fmt::format("{}_{}", record.array_job_id, record.array_task_id);
  }
  if (record.het_job_id != 0) return fmt::format("{}+{}", record.het_job_id, record.het_job_offset);
  return std::to_string(record.job_id);
}

ClusterJob::State state_of(const slurm_job_info_t& record) {
  using State = ClusterJob::State;
  switch (record.job_state & JOB_STATE_BASE) {
    case JOB_PENDING:
      return (record.job_state & JOB_COMPLETING) != 0 ? State::leaving : State::pending;
    case JOB_SUSPENDED:
      return State::suspended;
    case JOB_RUNNING:
      if ((record.job_state & JOB_STOPPED) != 0) return State::suspended;
      return (record.job_state & JOB_CONFIGURING) != 0 ? State::pending : State::running;
    default:
      return State::ended;
  }
}

EndedJob to_ended_job(const slurm_job_info_t& record) {
  using Outcome = EndedJob::Outcome;
  const std::uint32_t state = record.job_state & JOB_STATE_BASE;
  Outcome outcome = state == JOB_CANCELLED ? Outcome::cancelled : Outcome::other;
  if (state == JOB_FAILED || state == JOB_NODE_FAIL) outcome = Outcome::failed;
  return {record.job_id, from_epoch(record.start_time), from_epoch(record.end_time),
          outcome,       text(record.admin_comment),    text(record.comment)};
}

// 0 if the setting in force is for a whole node.
std::uint64_t megabytes_per_cpu(std::uint64_t of_partition, std::uint64_t of_site) {
  const std::uint64_t memory = of_partition != 0 ? of_partition : of_site;
  return (memory & MEM_PER_CPU) != 0 ? memory & ~MEM_PER_CPU : 0;
}

void add_overtime(ClusterJob& job, const slurm_conf_t& config, const partition_info_t* partition) {
  const bool own = partition != nullptr && partition->over_time_limit != NO_VAL16;
  const std::uint16_t minutes = own ? partition->over_time_limit : config.over_time_limit;
  if (minutes == INFINITE16) job.deadline.reset();
  if (job.deadline) *job.deadline += std::chrono::minutes(minutes);
}

}  // namespace

ClusterSetup to_setup(const slurm_conf_t& config) {
  ClusterSetup setup;
  setup.version = text(config.version);
  setup.boot = from_epoch(config.boot_time);
  setup.job_submit_plugins = plugin_names(config.job_submit_plugins);
  setup.node_features_plugins = plugin_names(config.node_features_plugins);
  setup.plugstack_file = text(config.plugstack);
  setup.has_prolog = config.prolog != nullptr || config.prolog_slurmctld != nullptr;
  setup.configless = contains(lowercase(text(config.slurmctld_params)), "enable_configless");
  setup.has_epilog = config.epilog != nullptr;
  constexpr int kErrorLevel = 2;
  if (config.slurmctld_debug >= kErrorLevel) setup.log_file = text(config.slurmctld_logfile);
  setup.read = from_epoch(config.last_update);
  setup.topology = topology_of(config);
  setup.preempts_for_features = preempts_for_features(config);
  setup.saves_power = !text(config.suspend_program).empty();
  // The controller would give the count of its nodes, hidden ones too, for a key that is not set.
  setup.max_nodes = slurm_conf.max_node_cnt != NO_VAL ? slurm_conf.max_node_cnt : 0;
  return setup;
}

ClusterNode to_node(const node_info_t& record) {
  const auto flagged = [&](std::uint32_t flags) { return (record.node_state & flags) != 0; };
  const std::uint32_t base = record.node_state & NODE_STATE_BASE;
  ClusterNode node;
  node.name = text(record.name);
  node.hostname = text(record.node_hostname);
  node.address = text(record.node_addr);
  node.comment = text(record.comment);
  node.reason = text(record.reason);
  node.available_features = text(record.features);
  node.active_features = text(record.features_act);
  node.cpus = record.cpus;
  node.usable_cpus = record.cpus_efctv;
  node.threads_per_core = record.threads;
  node.megabytes = record.real_memory - std::min(record.mem_spec_limit, record.real_memory);
  node.hardware = fmt::format("{} {} {} {} {} {}", node.usable_cpus, record.sockets, record.threads,
                              node.megabytes, record.tmp_disk, text(record.gres));
  // "gpu:a100:4(S:0-1),nic:2"
  const std::string gres = "," + text(record.gres) + ":";
  node.has_gpu = gres.find(",gpu:") != std::string::npos || gres.find(",gpu,") != std::string::npos;
  if (record.boot_time != 0) node.boot = from_epoch(record.boot_time);
  node.slurmd_start = from_epoch(record.slurmd_start_time);
  if (record.reason_time != 0) node.reason_time = from_epoch(record.reason_time);
  node.silent = flagged(NODE_STATE_NO_RESPOND);
  node.planned_work =
      flagged(NODE_STATE_MAINT | NODE_STATE_POWERING_DOWN) ||
      (flagged(NODE_STATE_REBOOT_REQUESTED | NODE_STATE_POWER_DOWN) && base == NODE_STATE_IDLE);
  node.drained = flagged(NODE_STATE_DRAIN | NODE_STATE_FAIL);
  node.down = base == NODE_STATE_DOWN;
  node.asleep = flagged(NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP);
  // "scontrol reboot ASAP" drains the node until it is back.
  node.rebooting =
      flagged(NODE_STATE_REBOOT_ISSUED) || (node.drained && flagged(NODE_STATE_REBOOT_REQUESTED));
  node.reboot_ends_drain = node.rebooting && record.next_state != NO_VAL;
  node.waking_for_job = node.asleep && (base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED);
  node.unsettled =
      flagged(NODE_STATE_COMPLETING | NODE_STATE_INVALID_REG) || base == NODE_STATE_UNKNOWN;
  return node;
}

ClusterJob to_job(const slurm_job_info_t& record) {
  ClusterJob job;
  job.id = id_of(record);
  job.number = record.job_id;
  job.leader = record.het_job_id;
  job.name = text(record.name);
  job.user = record.user_id;
  job.state = state_of(record);
  job.partition = text(record.partition);
  job.qos = text(record.qos);
  job.node_count = record.num_nodes;
  job.cpus = record.num_cpus;
  job.has_bad_constraints = record.state_reason == FAIL_BAD_CONSTRAINTS;
  job.excluded_nodes = count_hosts(record.exc_nodes);
  job.batch = record.batch_flag != 0;
  job.batch_host = text(record.batch_host);
  job.restarts = record.restart_cnt;
  job.submitted = from_epoch(record.submit_time);
  job.eligible = from_epoch(record.eligible_time);
  job.start = from_epoch(record.start_time);
  job.resumed = record.suspend_time != 0 ? from_epoch(record.suspend_time) : job.start;
  job.earlier_run = Seconds(record.pre_sus_time);
  if (record.time_limit != INFINITE) job.deadline = from_epoch(record.end_time);
  job.admin_comment = text(record.admin_comment);
  job.comment = text(record.comment);
  job.constraint = text(record.features);
  return job;
}

bool take_nodes(const node_info_msg_t& message, ClusterView& view) {
  std::vector<ClusterNode>& nodes = view.nodes;
  bool same = true;
  std::size_t count = 0;
  for (std::size_t i = 0; i < message.record_count; ++i) {
    const node_info_t& record = message.node_array[i];
    if (record.name == nullptr || (record.node_state & NODE_STATE_BASE) == NODE_STATE_FUTURE)
      continue;
    ClusterNode& held = count < nodes.size() ? nodes[count] : nodes.emplace_back();
    ++count;
    ClusterNode node = to_node(record);
    same &= node.name == held.name;
    node.partitions = std::move(held.partitions);
    held = std::move(node);
  }
  same &= count == nodes.size();
  nodes.resize(count);
  return same;
}

void take_partitions(const partition_info_msg_t& message, const slurm_conf_t& config,
                     ClusterView& view) {
  const IndexByName index = index_by_name(view.nodes);
  view.partitions.clear();
  for (ClusterNode& node : view.nodes) node.partitions.clear();
  for (std::size_t p = 0; p < message.record_count; ++p) {
    const partition_info_t& record = message.partition_array[p];
    const auto members = node_indices(record.nodes, index);
    for (const std::size_t i : members) view.nodes[i].partitions.push_back(p);
    view.partitions.push_back({record.name, members.size(), (record.flags & PART_FLAG_DEFAULT) != 0,
                               record.max_cpus_per_node,
                               megabytes_per_cpu(record.def_mem_per_cpu, config.def_mem_per_cpu),
                               megabytes_per_cpu(record.max_mem_per_cpu, config.max_mem_per_cpu),
                               record.min_nodes});
  }
}

void take_jobs(const job_info_msg_t& message, const slurm_conf_t& config,
               const partition_info_msg_t& partitions, ClusterView& view) {
  const IndexByName index = index_by_name(view.nodes);
  std::unordered_map<std::string_view, const partition_info_t*> by_name;
  for (std::size_t p = 0; p < partitions.record_count; ++p) {
    by_name[partitions.partition_array[p].name] = &partitions.partition_array[p];
  }
  view.jobs.clear();
  view.ended_jobs.clear();
  for (std::size_t j = 0; j < message.record_count; ++j) {
    const slurm_job_info_t& record = message.job_array[j];
    if (state_of(record) == ClusterJob::State::ended) {
      view.ended_jobs.push_back(to_ended_job(record));
      continue;
    }
    ClusterJob& job = view.jobs.emplace_back(to_job(record));
    job.nodes = node_indices(record.nodes, index);
    const auto partition = by_name.find(job.partition);
    add_overtime(job, config, partition == by_name.end() ? nullptr : partition->second);
  }
}

}  // namespace ueguard::slurm

#include "plugin/slurm/slurm_cluster.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <future>

#include "plugin/slurm/records.hpp"
#include "predictor/domain/settings.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// The controller's message, or null if nothing has changed since `seen`, which then moves on.
template <class Owner, class Load>
Owner load_news(time_t& seen, const char* what, Load load) {
  // After the clock has stepped back, every change would seem older than what was seen.
  if (seen > to_epoch(current_time())) seen = 0;
  typename Owner::pointer message = nullptr;
  if (load(seen, &message) == SLURM_SUCCESS && message != nullptr) {
    seen = message->last_update;
    return Owner(message);
  }
  if (seen != 0 && errno == SLURM_NO_CHANGE_IN_DATA) return nullptr;
  throw slurm::failure(fmt::format("cannot read Slurm's {}", what));
}

// For each job, libslurm allocates lists with room for every node: 160 MB for 2,000 jobs on 10,000
// nodes, of which it touches little. On a thread they get a heap of their own. In ours, they would
// scatter what lives longer over all that room, until all of it was in use.
template <class Owner>
Owner load_records(time_t& seen, const char* what,
                   int (*load)(time_t, typename Owner::pointer*, std::uint16_t)) {
  const auto with_flags = [&](time_t since, auto** message) {
    return load(since, message, slurm::kShow);
  };
  return std::async(std::launch::async, [&] { return load_news<Owner>(seen, what, with_flags); })
      .get();
}

// As slurmctld finds it: a host that is named as no backup is the primary.
std::uint32_t own_controller() {
  std::array<char, 256> own{};
  ::gethostname(own.data(), own.size() - 1);
  const std::string_view full = own.data();
  for (std::uint32_t i = 1; i < slurm_conf.control_cnt; ++i) {
    const std::string name = slurm::text(slurm_conf.control_machine[i]);
    if (name == full || name == full.substr(0, full.find('.'))) return i;
  }
  return 0;
}

std::optional<std::uint32_t> first_to_answer() {
  for (std::uint32_t i = 0; i < slurm_conf.control_cnt; ++i) {
    if (slurm_ping(i) == SLURM_SUCCESS) return i;
  }
  return std::nullopt;
}

char* field_of(const std::optional<std::string>& value) {
  return value ? const_cast<char*>(value->c_str()) : nullptr;
}

// For an array task, Slurm gives its verdict in a message of its own.
void check_answers(int status, job_array_resp_msg_t* message, const std::string& what) {
  const slurm::ArrayAnswers answers(message);
  for (std::size_t i = 0; answers && i < answers->job_array_count; ++i) {
    if (answers->error_code[i] != SLURM_SUCCESS) status = errno = answers->error_code[i];
  }
  if (status != SLURM_SUCCESS) throw slurm::failure(what);
}

void signal_batch_step(const ClusterJob& job, int signal, std::uint16_t flags) {
  const std::string id = job.leader != 0 ? std::to_string(job.leader) : job.id;
  if (slurm_kill_job2(id.c_str(), signal, flags, nullptr) != SLURM_SUCCESS) {
    throw slurm::failure("cannot signal the batch shell of job " + job.id);
  }
}

}  // namespace

// The messages of nodes and jobs are many times the size of the view, so they are not kept.
struct SlurmCluster::Messages {
  slurm::Config config;
  slurm::Partitions partitions;
  // When each was last read, or 0 if it must be read again.
  time_t config_seen = 0;
  time_t nodes_seen = 0;
  time_t partitions_seen = 0;
  time_t jobs_seen = 0;
};

bool SlurmCluster::is_configured() {
  // slurmd keeps one in /run on a cluster whose nodes have no copy of their own. A host with no
  // slurmd may be told where to fetch one.
  return (std::getenv("SLURM_CONF") == nullptr &&
          (::access("/run/slurm/conf/slurm.conf", R_OK) == 0 ||
           std::getenv("SLURM_CONF_SERVER") != nullptr)) ||
         ::access(slurm_conf_path().c_str(), R_OK) == 0;
}

SlurmCluster::SlurmCluster() : messages_(std::make_unique<Messages>()) {
  // Without a slurm.conf, libslurm waits a minute for one and then ends the process.
  if (!is_configured()) {
    throw Error(system_failure(slurm_conf_path()).what() +
                std::string("; set SLURM_CONF to the cluster's slurm.conf or, if the cluster is "
                            "configless, SLURM_CONF_SERVER to its controller"));
  }
  // Otherwise libslurm cuts the list of an array's pending tasks short.
  ::setenv("SLURM_BITSTR_LEN", "0", 1);
  [[maybe_unused]] static const bool once = (slurm_init(nullptr), true);
}

SlurmCluster::~SlurmCluster() = default;

// A standby's engine reaches the primary just as well, so only the order of the hosts tells.
bool SlurmCluster::in_charge() {
  return slurm_conf.control_cnt == 1 || first_to_answer() == own_controller();
}

std::string SlurmCluster::shared_folder() const {
  return slurm_conf.control_cnt > 1 ? slurm::text(slurm_conf.state_save_location) : "";
}

void SlurmCluster::require_controller() {
  if (!first_to_answer()) throw Error("slurmctld does not answer; see scontrol ping");
}

ClusterView& SlurmCluster::refresh() {
  Messages& held = *messages_;
  if (auto config =
          load_news<slurm::Config>(held.config_seen, "configuration", slurm_load_ctl_conf)) {
    held.config = std::move(config);
    view_.setup = slurm::to_setup(*held.config);
    held.jobs_seen = 0;
  }
  if (const auto nodes = load_records<slurm::Nodes>(held.nodes_seen, "nodes", slurm_load_node)) {
    if (!slurm::take_nodes(*nodes, view_)) held.partitions_seen = 0;
  }
  if (auto partitions = load_records<slurm::Partitions>(held.partitions_seen, "partitions",
                                                        slurm_load_partitions)) {
    held.partitions = std::move(partitions);
    slurm::take_partitions(*held.partitions, *held.config, view_);
    held.jobs_seen = 0;
  }
  if (const auto jobs = load_records<slurm::Jobs>(held.jobs_seen, "jobs", slurm_load_jobs)) {
    slurm::take_jobs(*jobs, *held.config, *held.partitions, view_);
  }
  return view_;
}

ClusterNode SlurmCluster::node(const std::string& name) {
  node_info_msg_t* message = nullptr;
  if (slurm_load_node_single(&message, const_cast<char*>(name.c_str()), slurm::kShow) != 0) {
    throw slurm::failure("cannot read node " + name);
  }
  const slurm::Nodes nodes(message);
  if (!nodes || nodes->record_count == 0) throw Error("Slurm no longer has the node " + name);
  return slurm::to_node(nodes->node_array[0]);
}

std::optional<ClusterJob> SlurmCluster::job(const std::string& id) {
  const auto number = parse_integer<std::uint32_t>(id.substr(0, id.find_first_of("_+")));
  if (!number || *number == 0) return std::nullopt;
  job_info_msg_t* message = nullptr;
  if (slurm::load_job(&message, *number) != SLURM_SUCCESS) {
    if (errno == ESLURM_INVALID_JOB_ID) return std::nullopt;
    throw slurm::failure("cannot read job " + id);
  }
  const slurm::Jobs jobs(message);
  for (std::size_t i = 0; jobs && i < jobs->record_count; ++i) {
    const ClusterJob job = slurm::to_job(jobs->job_array[i]);
    if (job.id == id || std::to_string(job.number) == id) return job;
  }
  return std::nullopt;
}

std::vector<ClusterStep> SlurmCluster::steps(const ClusterJob& job) {
  job_step_info_response_msg_t* message = nullptr;
  if (slurm::load_steps(&message, job.number) != SLURM_SUCCESS) {
    throw slurm::failure("cannot read the steps of job " + job.id);
  }
  const slurm::Steps records(message);
  std::vector<ClusterStep> steps;
  for (std::size_t i = 0; records && i < records->job_step_count; ++i) {
    const job_step_info_t& record = records->job_steps[i];
    const std::uint32_t number = record.step_id.step_id;
    // The answer for an array's own id holds every task's steps, and a heterogeneous step comes
    // once for each of its parts.
    const bool listed = std::any_of(steps.begin(), steps.end(),
                                    [&](const ClusterStep& step) { return step.number == number; });
    if (record.step_id.job_id != job.number || number > SLURM_MAX_NORMAL_STEP_ID || listed ||
        record.state != JOB_RUNNING) {
      continue;
    }
    steps.push_back(
        {number, slurm::text(record.name), from_epoch(record.start_time), record.srun_pid});
  }
  return steps;
}

bool SlurmCluster::has_started(const ClusterJob& job, const std::optional<ClusterStep>& step) {
  slurm_step_id_t id = slurm::step_id(job.number, step ? step->number : SLURM_BATCH_SCRIPT);
  std::string host = job.batch_host;
  job_step_stat_response_msg_t* message = nullptr;
  const int status = slurm_job_step_stat(&id, step ? nullptr : host.data(), NO_VAL16, &message);
  if (message != nullptr) slurm_job_step_stat_response_msg_free(message);
  return status == SLURM_SUCCESS;
}

void SlurmCluster::change_nodes(const std::vector<std::string>& names, const NodeChange& change) {
  std::string list = fmt::format("{}", fmt::join(names, ","));
  update_node_msg_t request;
  slurm_init_update_node_msg(&request);
  request.node_names = list.data();
  // RESUME would also bring a DOWN node back.
  if (change.state == NodeChange::State::undrain) request.node_state = NODE_STATE_UNDRAIN;
  if (change.state == NodeChange::State::drain) request.node_state = NODE_STATE_DRAIN;
  request.reason = field_of(change.reason);
  request.comment = field_of(change.comment);
  request.features = field_of(change.available_features);
  request.features_act = field_of(change.active_features);
  if (slurm_update_node(&request) != SLURM_SUCCESS) {
    throw slurm::failure("cannot update node " + names.front() +
                         (names.size() > 1 ? " and others" : ""));
  }
}

void SlurmCluster::change_job(const std::string& id, const JobChange& change) {
  job_desc_msg_t request;
  slurm_init_job_desc_msg(&request);
  request.admin_comment = field_of(change.admin_comment);
  request.comment = field_of(change.comment);
  request.features = field_of(change.constraint);
  if (change.eligible) request.begin_time = to_epoch(*change.eligible);
  if (change.requeueable) request.requeue = 1;
  request.job_id_str = const_cast<char*>(id.c_str());
  job_array_resp_msg_t* answers = nullptr;
  const int status = slurm_update_job2(&request, &answers);
  check_answers(status, answers, "cannot update job " + id);
}

void SlurmCluster::signal_batch_shell(const ClusterJob& job, int signal) {
  signal_batch_step(job, signal, KILL_JOB_BATCH);
}

void SlurmCluster::signal_batch_group(const ClusterJob& job, int signal) {
  // With both flags, slurmctld calls the batch host alone.
  signal_batch_step(job, signal, KILL_JOB_BATCH | KILL_FULL_JOB);
}

void SlurmCluster::tell_owner(const ClusterJob& job, const std::string& text) {
  std::string line = "ueguard: " + printable(text);
  if (slurm::notify_job(job.leader != 0 ? job.leader : job.number, line.data()) != SLURM_SUCCESS) {
    throw slurm::failure("cannot write to the output of job " + job.id);
  }
}

void SlurmCluster::signal_step(const ClusterJob& job, const ClusterStep& step, int signal) {
  if (slurm::signal_step(job.number, step.number, signal) != SLURM_SUCCESS) {
    throw slurm::failure(fmt::format("cannot signal step {}.{}", job.id, step.number));
  }
}

void SlurmCluster::requeue(const ClusterJob& job) {
  std::string id = job.leader != 0 ? std::to_string(job.leader) : job.id;
  job_array_resp_msg_t* answers = nullptr;
  const int status = slurm_requeue2(id.data(), 0, &answers);
  check_answers(status, answers, "cannot requeue job " + id);
}

}  // namespace ueguard

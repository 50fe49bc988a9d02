// The libslurm calls whose form differs between Slurm's versions, and owners for its messages.
#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <string>

#include "predictor/domain/error.hpp"

// libslurm exports these, but no public header declares them.
extern "C" {
// The local slurm.conf, after slurm_init().
extern slurm_conf_t slurm_conf;
void slurm_xfree(void** pointer);
}

namespace ueguard::slurm {

template <class Message, void (*Free)(Message*)>
struct Deleter {
  void operator()(Message* message) const { Free(message); }
};

template <class Message, void (*Free)(Message*)>
using Owner = std::unique_ptr<Message, Deleter<Message, Free>>;

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
using Config = Owner<slurm_conf_t, slurm_free_conf>;
#else
using Config = Owner<slurm_conf_t, slurm_free_ctl_conf>;
#endif

// libslurm forgets these fields when it frees a message: most of them in 22.05, and some still
// in 26.05. The engine would lose every token's bytes at each review.
template <class Record, class... Fields>
void free_fields(Record* records, std::uint32_t count, Fields... fields) {
  for (std::uint32_t i = 0; i < count; ++i) {
    (slurm_xfree(reinterpret_cast<void**>(&(records[i].*fields))), ...);
  }
}

inline void free_partitions(partition_info_msg_t* message) {
  free_fields(message->partition_array, message->record_count, &partition_info_t::nodesets);
  slurm_free_partition_info_msg(message);
}

inline void free_nodes(node_info_msg_t* message) {
  free_fields(message->node_array, message->record_count, &node_info_t::bcast_address,
              &node_info_t::comment, &node_info_t::extra);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
  free_fields(message->node_array, message->record_count, &node_info_t::parameters);
#endif
  slurm_free_node_info_msg(message);
}

inline void free_jobs(job_info_msg_t* message) {
  using Job = slurm_job_info_t;
  free_fields(message->job_array, message->record_count, &Job::admin_comment,
              &Job::cluster_features, &Job::cronspec, &Job::prefer, &Job::system_comment);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 0)
  free_fields(message->job_array, message->record_count, &Job::resv_ports);
#endif
  slurm_free_job_info_msg(message);
}

inline void free_steps(job_step_info_response_msg_t* message) {
  free_fields(message->job_steps, message->job_step_count, &job_step_info_t::cpus_per_tres,
              &job_step_info_t::submit_line);
  slurm_free_job_step_info_response_msg(message);
}

using Partitions = Owner<partition_info_msg_t, free_partitions>;
using Nodes = Owner<node_info_msg_t, free_nodes>;
using Jobs = Owner<job_info_msg_t, free_jobs>;
using Steps = Owner<job_step_info_response_msg_t, free_steps>;
using ArrayAnswers = Owner<job_array_resp_msg_t, slurm_free_job_array_resp>;

// Hidden partitions too, and nothing from the other clusters of a federation.
inline constexpr std::uint16_t kShow = SHOW_ALL | SHOW_LOCAL;

inline std::string text(const char* field) { return field != nullptr ? field : ""; }

inline std::uint32_t count_hosts(const char* names) {
  auto* list = names != nullptr ? slurm_hostlist_create(names) : nullptr;
  if (list == nullptr) return 0;
  const int count = slurm_hostlist_count(list);
  slurm_hostlist_destroy(list);
  return count;
}

// "WHAT: " and Slurm's words for errno.
inline Error failure(const std::string& what) {
  const int cause = errno;
  return Error(what + ": " + slurm_strerror(cause));
}

inline slurm_step_id_t step_id(std::uint32_t job, std::uint32_t step) {
  slurm_step_id_t id{};
  id.job_id = job;
  id.step_id = step;
  id.step_het_comp = NO_VAL;
  return id;
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)

inline int load_steps(job_step_info_response_msg_t** message, std::uint32_t job) {
  slurm_step_id_t id = step_id(job, NO_VAL);
  return slurm_get_job_steps(&id, message, kShow);
}

inline int signal_step(std::uint32_t job, std::uint32_t step, int signal) {
  slurm_step_id_t id = step_id(job, step);
  return slurm_kill_job_step(&id, signal, 0);
}

#else

inline int load_steps(job_step_info_response_msg_t** message, std::uint32_t job) {
  return slurm_get_job_steps(0, job, NO_VAL, message, kShow);
}

inline int signal_step(std::uint32_t job, std::uint32_t step, int signal) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
  return slurm_kill_job_step(job, step, signal, 0);
#else
  return slurm_kill_job_step(job, step, signal);
#endif
}

#endif

// A job's id, as slurm_load_job() and slurm_notify_job() take it.
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
inline slurm_step_id_t job_id(std::uint32_t job) { return step_id(job, NO_VAL); }
#else
inline std::uint32_t job_id(std::uint32_t job) { return job; }
#endif

inline int load_job(job_info_msg_t** message, std::uint32_t job) {
  return slurm_load_job(message, job_id(job), kShow);
}

inline int notify_job(std::uint32_t job, char* text) { return slurm_notify_job(job_id(job), text); }

}  // namespace ueguard::slurm

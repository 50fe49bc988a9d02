// The libslurm calls whose form differs between Slurm's versions, and owners for its messages.
#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <string>

#include "predictor/domain/error.hpp"

// The local slurm.conf, after slurm_init(). libslurm exports it, but no public header declares it.
extern "C" slurm_conf_t slurm_conf;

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
using Partitions = Owner<partition_info_msg_t, slurm_free_partition_info_msg>;
using Nodes = Owner<node_info_msg_t, slurm_free_node_info_msg>;
using Jobs = Owner<job_info_msg_t, slurm_free_job_info_msg>;
using Steps = Owner<job_step_info_response_msg_t, slurm_free_job_step_info_response_msg>;
using ArrayAnswers = Owner<job_array_resp_msg_t, slurm_free_job_array_resp>;

// Hidden partitions too, and nothing from the other clusters of a federation.
inline constexpr std::uint16_t kShow = SHOW_ALL | SHOW_LOCAL;

inline std::string text(const char* field) { return field != nullptr ? field : ""; }

// "WHAT: " and Slurm's words for errno.
inline Error failure(const std::string& what) {
  const int cause = errno;
  return Error(what + ": " + slurm_strerror(cause));
}

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)

inline slurm_step_id_t step_id(std::uint32_t job, std::uint32_t step) {
  slurm_step_id_t id{};
  id.job_id = job;
  id.step_id = step;
  id.step_het_comp = NO_VAL;
  return id;
}

inline int load_job(job_info_msg_t** message, std::uint32_t job) {
  return slurm_load_job(message, step_id(job, NO_VAL), kShow);
}

inline int load_steps(job_step_info_response_msg_t** message, std::uint32_t job) {
  slurm_step_id_t id = step_id(job, NO_VAL);
  return slurm_get_job_steps(&id, message, kShow);
}

inline int signal_step(std::uint32_t job, std::uint32_t step, int signal) {
  slurm_step_id_t id = step_id(job, step);
  return slurm_kill_job_step(&id, signal, 0);
}

#else

inline int load_job(job_info_msg_t** message, std::uint32_t job) {
  return slurm_load_job(message, job, kShow);
}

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

}  // namespace ueguard::slurm

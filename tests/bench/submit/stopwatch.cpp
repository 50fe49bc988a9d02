// job_submit/stopwatch. Listed before and after another plugin, it tells the submitter how many
// nanoseconds that one's hook took.
#include <chrono>
#include <optional>

#include "plugin/host/host.hpp"

UEGUARD_PLUGIN("stopwatch", "job_submit/stopwatch")

extern "C" {

int job_submit(job_desc_msg_t*, std::uint32_t, char** message) {
  static thread_local std::optional<std::chrono::steady_clock::time_point> start;
  if (!start) {
    start = std::chrono::steady_clock::now();
    return SLURM_SUCCESS;
  }
  const std::chrono::nanoseconds spent = std::chrono::steady_clock::now() - *start;
  start.reset();
  ueguard::assign(*message, std::to_string(spent.count()));
  return SLURM_SUCCESS;
}

int job_modify() { return SLURM_SUCCESS; }
}

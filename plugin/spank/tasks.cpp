#include "plugin/spank/tasks.hpp"

#include <csignal>

#include "plugin/host/variables.h"
#include "predictor/domain/terms.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

std::string_view job_terms(spank_t spank) {
  constexpr std::string_view kPrefix = UEGUARD_JOB_TERMS_VARIABLE "=";
  char** variable = nullptr;
  spank_get_item(spank, S_JOB_ENV, &variable);
  for (; variable != nullptr && *variable != nullptr; ++variable) {
    if (starts_with(*variable, kPrefix)) return *variable + kPrefix.size();
  }
  return {};
}

// A shell cannot trap a signal that was ignored at its start, so none is ignored without need: URG
// is harmless as it is, and only numbered steps are signalled. TERM must still end a task.
bool needs_ignoring(CheckpointSignal signal, std::uint32_t step) {
  return step <= SLURM_MAX_NORMAL_STEP_ID && !signal.batch_shell && signal.number != SIGURG &&
         signal.number != SIGTERM;
}

}  // namespace

void prepare_task(spank_t spank) {
  std::uint32_t step = 0;
  spank_get_item(spank, S_JOB_STEPID, &step);
  std::string numbers;
  for (const std::string_view text : split(job_terms(spank), ' ')) {
    const auto signal = terms_in(Token::find(text).value_or(Token())).checkpoint;
    if (!signal) continue;
    if (needs_ignoring(*signal, step)) std::signal(signal->number, SIG_IGN);
    numbers += (numbers.empty() ? "" : " ") + std::to_string(signal->number);
  }
  if (!numbers.empty()) spank_setenv(spank, UEGUARD_SIGNAL_VARIABLE, numbers.c_str(), 1);
}

}  // namespace ueguard

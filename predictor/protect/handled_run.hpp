// Runs a command under the fault handler where no request can reach it: outside Slurm, in a step,
// or under salloc.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "predictor/fault/fault_watch.hpp"
#include "predictor/protect/own_job.hpp"

namespace ueguard {

// From now on, what this process starts has the handler. The notes go in the first of `parents`
// that allows it. Without a model it returns nothing, and likewise on a failure, which it tells.
std::unique_ptr<FaultWatch> start_fault_watch(const std::string& model,
                                              const std::vector<std::string>& parents);
// Says once why a process cannot use the model, as soon as one has found that.
void tell_fault_warning(FaultWatch& watch);
// Says so if no process has found the model to be its own.
void tell_if_model_was_idle(const FaultWatch& watch);

// Passes on signals, and ends as the command does. If a memory fault needs recovery, it requeues
// the job where there is one, and exits with 75. With no model it just becomes the command.
[[noreturn]] void run_under_handler(const std::vector<std::string>& command,
                                    const std::string& model, OwnJob& job);

}  // namespace ueguard

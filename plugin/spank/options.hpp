// The --ue-* options in sbatch, salloc and srun.
#pragma once

#include "plugin/host/host.hpp"

namespace ueguard {

// Also forgets the terms of a job from inside which a new one is being submitted.
void register_options(spank_t spank);

// Sends the options given since the last call to job_submit/ueguard and to the job's steps.
void pass_on_options(spank_t spank);

// Makes sure that a step knows the terms of the job that it joins.
void prepare_step(spank_t spank);

}  // namespace ueguard

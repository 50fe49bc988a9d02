// The checkpoint signal in a job's tasks.
#pragma once

#include "plugin/host/host.hpp"

namespace ueguard {

// Tells the task its checkpoint signal, and makes that harmless until the program sets a handler.
void prepare_task(spank_t spank);

}  // namespace ueguard

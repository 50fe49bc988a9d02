// The switches as the commands see them.
#pragma once

#include <string>

#include "predictor/engine/switches.hpp"

namespace ueguard {

// Those of the site's slurm.conf, if there is one, and of `database`.
Switches site_switches(const std::string& database);

// Returns once no engine on `database` is acting any more, or says that one has not confirmed it.
void pause_and_wait(const std::string& database);

}  // namespace ueguard

// The library that is preloaded into an unmodified program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "predictor/fault/model.h"

namespace ueguard {

// NAME=VALUE, with the library before any that the user preloads. Throws if it is not found.
std::vector<std::string> preload_settings();

// "nwchem", or three offsets as in "16,48,56". Throws a UsageError.
fault_arena parse_arena(std::string_view text);

}  // namespace ueguard

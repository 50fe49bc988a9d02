// The ways in which an admin names several nodes at once.
#pragma once

#include <string_view>

namespace ueguard {

// `pattern` is a list as in Slurm, "cn[001-100,200],gpu1". An item with a * or ?, or with letters
// in brackets, is a shell pattern.
bool node_matches(std::string_view pattern, std::string_view name);

}  // namespace ueguard

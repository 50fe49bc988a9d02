// Slurm's short form for a list of nodes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ueguard {

// "n[08-10],gpu1" is n08, n09, n10 and gpu1. Throws an Error if the list is malformed, or names
// more than a million nodes.
std::vector<std::string> expand_hostlist(std::string_view list);

}  // namespace ueguard

// dmesg works out its dates from the clock as it is then, so two dumps may differ on every line.
#pragma once

#include <vector>

#include "predictor/store/stored_node.hpp"

namespace ueguard {

// Moves the reports of a dump, whose lines run from `first` to `last`, to the times that earlier
// dumps gave them. A dump has every line between its first and last. So it is moved only if it
// lacks a stored report of that time, and if one shift gives it all of them.
void undo_drift(StoredNode& node, Time first, Time last, std::vector<Report>& dump);

}  // namespace ueguard

// Folding: storms and old corrected errors give up their detail and keep their counts.
#pragma once

#include <vector>

#include "predictor/store/stored_node.hpp"

namespace ueguard {

// Has Store::fold_some() look at the node again; `reports` hold new ones within `given`.
void note_unfolded(StoredNode& node, const std::vector<Report>& reports, TimeRange given);

}  // namespace ueguard

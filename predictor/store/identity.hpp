// Which labels name the same slot, by the inventory and the site's table.
#pragma once

#include <vector>

#include "predictor/ingest/record.hpp"
#include "predictor/store/node_history.hpp"

namespace ueguard {

void add_inventory(NodeHistory& node, Time time, const std::vector<InventoryEntry>& entries);

// Works out anew which of the node's labels are other names of a slot.
void identify_slots(NodeHistory& node);

}  // namespace ueguard

// Puts new reports among a node's stored ones, so that each error counts once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "predictor/store/fold_ledger.hpp"
#include "predictor/store/stored_node.hpp"

namespace ueguard {

// What became of the records given to the store.
struct SinkTally {
  // The rise in the number of events.
  std::uint64_t added = 0;
  // Records that it had, or that are another reporter's word on an error that it counts.
  std::uint64_t known = 0;
};

// Merges a leading part of the reports from `first` up to `last`, as much as makes a short step,
// and returns its end. They are of one lane, and in the node's order.
const Report* merge_some(StoredNode& node, const Report* first, const Report* last,
                         FoldLedger& ledger, SinkTally& tally);

}  // namespace ueguard

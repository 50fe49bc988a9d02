// Folding: storms and old corrected errors give up their detail and keep their counts.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "predictor/store/stored_node.hpp"

namespace ueguard {

// Has Store::fold_some() look at the node again; `reports` hold new ones within `given`.
void note_unfolded(StoredNode& node, const std::vector<Report>& reports, TimeRange given);

// Recognises reports that were folded. Nothing is left of them but their number, so a source's
// reports from a folded time count as known until they exceed it.
class FoldLedger {
 public:
  // Gets ready for reports of `node` within `range`, which come by time.
  void open(const StoredNode& node, Lane lane, TimeRange range);
  bool empty() const { return folds_.empty(); }
  // Whether it was itself folded.
  bool holds(const Report& report) { return !empty() && take(report, true); }
  // Whether it tells, in a voice that the fold never heard, of an error that was folded. Such a
  // voice has its own labels and clock, so it is set against all the fold's errors.
  bool holds_error_of(const Report& report) { return take(report, false); }

 private:
  bool take(const Report& report, bool as_heard);

  struct Fold {
    std::int64_t id = 0;
    Time first, last;
    std::optional<unsigned> voice;
    std::optional<SlotId> slot;
    SourceId source = 0;
    std::uint64_t errors = 0;
  };
  std::vector<Fold> folds_;  // by `last`
  // The errors set against each fold so far, by source and voice.
  std::map<std::tuple<std::int64_t, SourceId, unsigned>, std::uint64_t> used_;
};

}  // namespace ueguard

// What is left of folded reports, by which they are known when they come again.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "predictor/store/stored_node.hpp"

namespace ueguard {

constexpr Seconds kLongestFold = 1h + 2 * kLongWindow;

inline bool foldable(const Report& report) {
  return report.kind == Kind::ce && !report.stands_in();
}

// Notes that `reports` of one voice and slot were folded or, with neither, that their errors were.
void enter_fold(StoredNode& node, std::optional<unsigned> voice, std::optional<SlotId> slot,
                const std::vector<const Report*>& reports);

// A source's reports from a folded time that pass the fold's filter count as known, until they
// exceed the fold's number of errors.
class FoldLedger {
 public:
  // Gets ready for reports of `node` within `range`, which come by time.
  void open(const StoredNode& node, Lane lane, TimeRange range);
  bool empty() const { return folds_.empty(); }
  // Whether it was itself folded.
  bool holds(const Report& report) { return !empty() && take(report, true); }
  // Whether it tells, in a voice that the fold never heard, of an error that was folded. Such a
  // voice has its own labels and clock, so it is set against all the fold's errors that it fits.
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
    std::string filter;
  };
  std::vector<Fold> folds_;  // by `last`
  // The errors set against each fold so far, by source and voice.
  std::map<std::tuple<std::int64_t, SourceId, unsigned>, std::uint64_t> used_;
};

}  // namespace ueguard

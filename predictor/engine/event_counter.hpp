// Running totals of errors and failures, for the metrics. They never fall, whatever is forgotten,
// and outlast a restart. An event counts if the store gets it within a day, so that an import of
// old logs makes no spike.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "predictor/risk/causes.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

struct EventCounts {
  ByCause<std::uint64_t> ces;
  ByCause<std::uint64_t> ues;
  ByCause<std::uint64_t> failures;

  void keep(State& state) { state(ces, ues, failures); }
};

class EventCounter {
 public:
  // It is cheap while the history stays the same, and else takes at most a hundredth of the time.
  void count(Store& store, const Fleet& fleet, std::size_t fleet_size, Time now);
  EventCounts totals() const { return counted_ ? counted_->totals : EventCounts(); }

 private:
  struct Counted {
    Time from;
    // What the store had from then on, when it was last asked.
    EventCounts recent;
    EventCounts totals;

    void keep(State& state) { state(from, recent, totals); }
  };

  std::optional<Counted> counted_;
  std::optional<Revision> revision_;
  std::chrono::steady_clock::time_point rested_;
};

}  // namespace ueguard

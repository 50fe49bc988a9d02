// For which nodes, and from when to when, some source could have reported each cause.
#pragma once

#include <optional>
#include <vector>

#include "predictor/risk/hazard.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

// What Slurm has said of the cluster, as the engine left it in the store.
struct KnownCluster {
  // Empty if Slurm has never been asked.
  Census census;
  // When the engine first saw the nodes, and so their deaths.
  std::optional<Time> watched_since;

  static KnownCluster read(const Store& store);
  // Sets watched_since in a store that lacks it.
  static void note_watching(Store& store, Time now);
  void write_census(Store& store) const;
  // Without Slurm's word, the nodes are those of the logs.
  Census census_or(const Fleet& fleet) const;
};

// The UEs and failures in `range`, by time.
std::vector<Event> read_reports(const Store& store, TimeRange range);

// `span` is the store's watched_span() before `now`, and `reports` are those in it.
ByCause<Watch> watches_of(const Store& store, const Fleet& fleet, const KnownCluster& cluster,
                          const std::vector<Event>& reports, TimeRange span, Time now);

// The one for the cause "other", from deaths_in().
Watch watch_of_deaths(const std::vector<Evidence>& deaths, const KnownCluster& cluster, Time start,
                      Time now);

}  // namespace ueguard

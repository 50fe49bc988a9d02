// The cluster as the engine would judge it now, for `status`, `explain` and `doctor`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "predictor/engine/job_outlook.hpp"
#include "predictor/engine/presence.hpp"
#include "predictor/engine/switches.hpp"

namespace ueguard {

struct Situation {
  // Throws if the store cannot be read. Without a controller, the store's hosts stand in for the
  // cluster's nodes.
  explicit Situation(Settings site_settings);
  Situation(const Situation&) = delete;
  Situation& operator=(const Situation&) = delete;

  // A few words each, on what ueguard does about it and why.
  std::string node_state(std::size_t index) const;
  std::string job_state(const JobOutlook& job) const;
  std::string engine_state() const;

  Settings settings;
  Time now = current_time();
  Store store;
  LiveRisk risk;
  Ledger ledger;
  Switches switches;
  std::optional<EngineReport> engine;
  // Why there is no view of the real cluster, if there is none.
  std::string cluster_problem;
  ClusterView view;
  std::vector<NodeOutlook> nodes;
  std::vector<JobOutlook> jobs;
};

}  // namespace ueguard

// One look at the cluster, and the steps that the engine takes on it, in order.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "predictor/engine/children.hpp"
#include "predictor/engine/cluster.hpp"
#include "predictor/engine/job_outlook.hpp"
#include "predictor/engine/switches.hpp"

namespace ueguard {

struct Review {
  Cluster& cluster;
  Store& store;
  const LiveRisk& risk;
  Ledger& ledger;
  EngineLog& log;
  Children& children;
  // No mode is `act` unless the engine may write to Slurm.
  const Settings& settings;
  bool may_write;
  Switches switches;
  Time now;
  // It follows what the review changes.
  ClusterView& view;
  // Whether to show what has changed with time alone. Any update makes slurmctld rewrite its state
  // files, so on a quiet cluster these are gathered.
  bool shows_aged_nodes = true;
  bool shows_aged_jobs = true;
  std::vector<NodeOutlook> nodes{};
  std::vector<JobOutlook> jobs{};
  std::vector<std::string> failures{};
  // Work is left, so the next review should come soon.
  bool unfinished = false;
  // Something may need doing at any moment, so reviews should come as often as is cheap.
  bool watchful = false;

  // Stores and logs a decision. It comes before the action, so that none goes unrecorded.
  void record(Decision decision);
  // A failure on one node or job leaves the others their turn.
  void attempt(const std::function<void()>& action);
};

// Drains, would-be drains and the lifting of drains.
void review_drains(Review& review);

// Keeps ue_ok or ue_risk active on each node. Returns whether jobs may now be steered by them.
bool publish_features(Review& review);

// Takes ue_ok off the jobs that would otherwise wait because of it.
void unsteer_waiting_jobs(Review& review);

// Checkpoint requests. They follow the drains, so that a job that requeues lands elsewhere.
void review_checkpoints(Review& review);

// Rewrites the tokens whose figures have doubled or halved. Returns whether any was a job's.
bool refresh_tokens(Review& review);

// The node's token with its present figures.
Token node_token(const ClusterNode& node, const NodeOutlook& outlook);

}  // namespace ueguard

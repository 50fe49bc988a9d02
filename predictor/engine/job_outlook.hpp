// Where each running job stands: what it would lose, its threshold, and whether it is due.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "predictor/domain/terms.hpp"
#include "predictor/engine/node_outlook.hpp"
#include "predictor/policy/checkpoint.hpp"

namespace ueguard {

struct JobOutlook {
  const ClusterJob* job = nullptr;
  // What its AdminComment holds; a job that gave no option has no terms.
  Token token;
  Terms terms;
  // In this run.
  std::optional<Time> asked;
  std::optional<Time> saved;
  // It was asked, and has neither reported nor used up its cost.
  bool checkpointing = false;
  // Indices into ClusterView::nodes: its node with the highest hazard and, for a --ue-requeue job,
  // the nodes that a request would be for.
  std::optional<std::size_t> riskiest;
  std::vector<std::size_t> leaving;
  // What the policy was told, and what it said.
  JobAtRisk facts;
  CheckpointVerdict verdict;
};

// One for each running job of the view, into which they point; the largest expected loss first.
std::vector<JobOutlook> assess_jobs(const ClusterView& view, const std::vector<NodeOutlook>& nodes,
                                    const Ledger& ledger, const Settings& settings, Time now);

// The job's token with its present figures.
Token token_with_figures(const JobOutlook& outlook);

// Adds the nodes that a --ue-requeue job is being asked for to its token.
void note_leaving(Token& token, const JobOutlook& outlook, const ClusterView& view);

// The comparison behind the verdict, in words.
std::string describe_sum(const JobOutlook& outlook);

// Adds the time since the last review to each partition's stake.
void record_stakes(const ClusterView& view, const std::vector<JobOutlook>& jobs, Duration elapsed,
                   Time now, Ledger& ledger);

}  // namespace ueguard

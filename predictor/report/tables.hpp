// The parts of a report. docs/report.md has their methods.
#pragma once

#include <string>
#include <vector>

#include "predictor/report/report.hpp"
#include "predictor/report/work.hpp"

namespace ueguard {

// "12 node-hours".
std::string format_node_hours(NodeHours amount);

struct Balance {
  NodeHours kept;
  // The part of that which rests on checkpoints that no job reported.
  NodeHours presumed;
  // The jobs that it was kept for, and by how much luck alone could move it.
  std::uint64_t rescued = 0;
  NodeHours noise;
  CheckpointSum answered;
  CheckpointSum unanswered;
  NodeHours idle_after_ue;
  NodeHours idle_on_prediction;

  NodeHours checkpoints() const { return answered.time + unanswered.time; }
  NodeHours idle() const { return idle_after_ue + idle_on_prediction; }
  NodeHours spent() const { return checkpoints() + idle(); }
  NodeHours net() const { return kept - spent(); }
};

struct Verdict {
  // unknown, no-action, negative, too-small-to-tell or saved.
  std::string word;
  std::string sentence;
};

// None without an engine's records.
std::optional<Balance> balance_of(const ReportInputs& inputs, const JobWork& work);
Verdict verdict_on(const std::optional<Balance>& balance);
ReportTable savings_table(const std::optional<Balance>& balance);

// What some failures came to.
struct FailureSum {
  // Each outage is one.
  std::uint64_t failures = 0;
  // Those whose cost is known, since an engine was watching.
  std::uint64_t watched = 0;
  std::uint64_t jobs = 0;
  NodeHours lost;
};

class FailureTables {
 public:
  FailureTables(const ReportInputs& inputs, const JobWork& work);

  FailureSum total() const;
  // The UEs that an engine watched, after which no job failed.
  std::uint64_t ended_no_job() const;
  ReportTable causes() const;
  ReportTable partitions() const;
  ReportTable weeks() const;
  ReportTable losses() const;
  ReportTable nodes() const;

 private:
  // Calls `sum_for` with each failure of the period, and adds the failure to the sum that it gives.
  template <class SumFor>
  void add_up(SumFor sum_for) const;

  const ReportInputs& inputs_;
  const JobWork& work_;
  // One for each of ReportInputs::failures.
  std::vector<FailureSum> sums_;
};

ReportTable unprotected_jobs_table(const ReportInputs& inputs, const JobWork& work);
ReportTable unprotected_users_table(const ReportInputs& inputs, const JobWork& work);

class ModuleLives;
struct ReplacementList {
  ReportTable table;
  // So many of its first rows have had a UE or a GPU fault.
  std::uint64_t failed = 0;
};
ReplacementList replacement_list(const ReportInputs& inputs, const ModuleLives& lives);
ReportTable parts_table(const ReportInputs& inputs, const ModuleLives& lives);

ReportTable grades_table(const ReportInputs& inputs);
// "forecasts" and "hazards". It does not touch the store, so it may run on another thread.
std::vector<ReportTable> replayed_tables(const ReportInputs& inputs);

}  // namespace ueguard

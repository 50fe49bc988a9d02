// What became of the jobs' work in a period: what failures destroyed, and what was protected.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "predictor/report/inputs.hpp"
#include "predictor/store/job_records.hpp"

namespace ueguard {

// A run that a failure ended.
struct JobLoss {
  JobRun run;
  // An index into ReportInputs::failures.
  std::size_t failure = 0;
  // From its last checkpoint to its end.
  NodeHours lost;
  // From its last checkpoint of its own, or its start, to the last one that ueguard asked for.
  NodeHours kept;
  // The job never reported that checkpoint.
  bool presumed = false;
};

struct Usage {
  NodeHours worked;
  NodeHours protected_work;

  NodeHours unprotected() const { return worked - protected_work; }
  void add(NodeHours more, NodeHours more_protected) {
    worked += more;
    protected_work += more_protected;
  }
};

struct JobUsage {
  JobRun run;
  Usage usage;
};

struct JobWork {
  std::vector<JobLoss> losses;
  Usage all;
  std::map<std::string, Usage> by_user;
  // Those with the most unprotected work, largest first.
  std::vector<JobUsage> largest;
};

JobWork job_work_in(const ReportInputs& inputs);

}  // namespace ueguard

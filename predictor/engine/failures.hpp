// The failures that a history's UEs and deaths tell of, and the runs that they may have ended.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "predictor/risk/hazard.hpp"
#include "predictor/store/job_records.hpp"
#include "predictor/store/node_names.hpp"

namespace ueguard {

// A job ends no later than this after the UE or death that killed it.
inline constexpr Seconds kEndsWithin = 15min;

// From read_reports(): by time, each failure once, as the hazards count them, and the further
// deaths of each outage.
std::vector<Evidence> failures_in(const std::vector<Event>& reports, const Fleet& fleet,
                                  std::size_t fleet_size);

class FailuresOnNodes {
 public:
  // `reports` are from read_reports(), and must outlast it.
  FailuresOnNodes(const Store& store, const Fleet& fleet, const std::vector<Event>& reports);

  // By time: the UEs and deaths on the run's nodes that fit the time and the manner of its end.
  std::vector<const Event*> near_end_of(const JobRun& run) const;

 private:
  const std::vector<Event>& reports_;
  std::shared_ptr<const NodeNames> names_;
  std::unordered_map<std::string, std::vector<const Event*>> by_slurm_node_;
};

}  // namespace ueguard

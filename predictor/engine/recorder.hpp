// Keeps the records from which `ueguard report` tells what failures cost and what ueguard saved.
// It writes only what has changed since the last review.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "predictor/engine/review.hpp"
#include "predictor/store/job_records.hpp"
#include "predictor/store/node_records.hpp"

namespace ueguard {

// A run is kept whole for so long after its end, for the failures that are imported late.
inline constexpr Days kSettlesAfter{7};
// Of the runs that end in an hour, so many with the most unprotected work are kept for good.
inline constexpr std::size_t kLargestRunsKept = 20;

// Adds the oldest hour's runs that are due to the daily sums. It drops them, but for the largest
// and those that a failure may have ended.
void settle_runs(Store& store, const Fleet& fleet, Time now);

// The node's name in the history.
inline const std::string& logged_name(const Review& review, std::size_t node) {
  const auto& host = review.nodes[node].host;
  return host ? review.risk.fleet().nodes[*host] : review.view.nodes[node].name;
}

class RunRecorder {
 public:
  explicit RunRecorder(Store& store);
  // `last_review` is that of any engine on this store.
  void record(const Review& review, Time last_review);

 private:
  struct OpenRun {
    // Without its nodes.
    JobRun run;
    std::optional<RequestedCheckpoint> request;
    // The last review at which it ran.
    std::uint64_t round = 0;
  };
  struct Sighting;

  void note_running(const Review& review, const Sighting& seen, Time last_review);
  OpenRun begin(const Review& review, const Sighting& seen);
  bool follow(OpenRun& open, const AssessedJob& job, Time now);
  void take_request(OpenRun& open, const AssessedJob& job);
  bool take_report(OpenRun& open, std::optional<Time> reported, Time now);
  void end_missing(const Review& review, Time last_review);
  void end_requeued(OpenRun& open, const ClusterJob& job, TimeRange unseen);
  void end(OpenRun& open, JobRun::State state, Time time, std::optional<Time> reported);

  Store& store_;
  // By job number.
  std::unordered_map<std::uint32_t, OpenRun> open_;
  std::unordered_map<std::uint32_t, std::string> user_names_;
  std::uint64_t round_ = 0;
};

class Recorder {
 public:
  explicit Recorder(Store& store);
  // One commit. After an exception it is out of step with the store, so make a new one.
  void record(const Review& review);

 private:
  void record_nodes(const Review& review);
  void record_hour(const Review& review);

  Store& store_;
  RunRecorder runs_;
  // By NodeName.
  std::unordered_map<std::string, NodeState> nodes_;
  std::optional<WatchedHour> hour_;
  // An hour's worth at the last review's hazards.
  std::optional<GradeTallies> rates_;
};

}  // namespace ueguard

// The scored error log that a backtest runs on: from a store, or from someone else's predictions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "predictor/risk/model.hpp"
#include "predictor/risk/walk_forward.hpp"
#include "predictor/risk/watches.hpp"
#include "predictor/text/timestamp.hpp"

namespace ueguard {

// From `time` on, a node is drained, or no longer is.
struct DrainChange {
  Time time;
  NodeId node = 0;
  bool drained = false;
};

// Today's tools drain a node at so many CEs in a day.
inline constexpr std::uint32_t kStormCes = 50;

// Finds when each node has had that many in the last day.
class StormFinder {
 public:
  // In order of time.
  void add(Time time, NodeId node, std::uint32_t ces);
  // By time.
  std::vector<DrainChange> finish();

 private:
  struct Recent {
    // The fewest latest CEs that make a storm, or all if there are too few.
    std::vector<std::pair<Time, std::uint32_t>> ces;
    std::uint64_t total = 0;
    Time storm_end = Time::min();
  };

  std::vector<Recent> nodes_;
  std::vector<DrainChange> changes_;
};

struct History {
  // That of DRAM, with the evidence of the other causes and the GPUs' UEs merged in. Its lists that
  // go by score are of DRAM's scores alone.
  Walk walk;
  std::vector<DrainChange> storms;
  // The scores came from a file, which has no CEs: each of its rows counts as one.
  bool outside_scores = false;
  // What the starter learned of its scores, if the walk has those.
  std::optional<HazardModel> starter_prior = std::nullopt;
  // None for a log of DRAM alone that was watched from its start.
  std::optional<ByCause<Watch>> watches = std::nullopt;
  Census census{};
  // As Walk::own_model_from.
  Time own_gpu_model_from = Time::max();
  // The GPUs' events that are no corrected errors. Some of them call for a drain.
  std::vector<Event> gpu_faults{};
  // The causes that ueguard's policies are not told of. Jobs die of them all the same.
  ByCause<bool> ignored{};
};

// `starter` serves until the log has enough UEs for a model of its own, as it does in the engine.
History history_of(const Store& store, WalkOptions options, const std::optional<Model>& starter);

// Reads CSV files with the columns date_time, id_blade, y_prob_1 and, optionally, dimm_id and
// y_true; and date_time and id_blade. Throws an InputError that names the line.
History read_predictions(const std::string& scores_path, const std::string& ues_path,
                         const Zone& zone, Seconds window);

}  // namespace ueguard

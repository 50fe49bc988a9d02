// What the engine saw of the nodes: when it watched, what it predicted, and which stood drained.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "predictor/domain/grade.hpp"
#include "predictor/domain/units.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

// From `time` on, until the node's next state.
struct NodeState {
  // Why ueguard keeps it without a job. These numbers are stored.
  enum class Idle : std::uint8_t { no, after_ue, on_prediction };

  // As the logs call it.
  std::string node;
  Time time;
  // Its NodeName.
  std::string slurm_name;
  // With commas.
  std::string partitions;
  Grade grade = Grade::ok;
  Idle idle = Idle::no;
};

// The time that nodes spent in one grade, and the failures that their hazards added up to.
struct GradeTally {
  NodeHours time;
  double predicted = 0;
};
using GradeTallies = std::array<GradeTally, 3>;

// About an hour in which the engine reviewed the cluster without a break.
struct WatchedHour {
  TimeRange range;
  // By Grade.
  GradeTallies grades{};
};

void put_node_state(Store& store, const NodeState& state);
// By time.
std::vector<NodeState> node_states(const Store& store);
std::vector<NodeState> last_node_states(const Store& store);

// It takes the place of one with the same start.
void put_watched_hour(Store& store, const WatchedHour& hour);
// By time.
std::vector<WatchedHour> watched_hours(const Store& store);
std::optional<WatchedHour> last_watched_hour(const Store& store);

}  // namespace ueguard

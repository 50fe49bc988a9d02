// Each node's hazard through a whole history, as the engine would have known it at each moment.
// It does not depend on where jobs run, so it is worked out once for all placements.
#pragma once

#include <cstddef>
#include <vector>

#include "predictor/backtest/history.hpp"
#include "predictor/risk/hazard.hpp"

namespace ueguard {

struct RiskChange {
  // In the place of a node: the next of Timeline::rates holds from now on.
  static constexpr NodeId kRefit = UINT32_MAX;

  Time time;
  NodeId node = 0;
  RiskClass risk;
};

// All is in order of time.
struct Timeline {
  TimeRange span;
  // Those of the log. The rest of the fleet stays at the background.
  std::size_t nodes = 0;
  std::size_t fleet_size = 0;
  std::vector<RiskChange> changes;
  // The first holds from the start.
  std::vector<Rates> rates;
  // When nodes become ue_risk, and ue_ok again.
  std::vector<Flip> avoided;
};

// Without its score, a trigger still says that something happened.
enum class Scores { used, ignored };

// Only the UEs that count are evidence, since only they cost anything in a replay.
Timeline timeline_of(const Walk& walk, std::size_t fleet_size, Scores scores = Scores::used);

// A reader's place in a timeline.
class RiskCursor {
 public:
  explicit RiskCursor(const Timeline& timeline)
      : timeline_(timeline), classes_(timeline.nodes), rates_(timeline.rates.data()) {}

  Time next_time() const {
    return next_ < timeline_.changes.size() ? timeline_.changes[next_].time : Time::max();
  }
  NodeId next_node() const { return timeline_.changes[next_].node; }
  void step() {
    const RiskChange& change = timeline_.changes[next_++];
    if (change.node == RiskChange::kRefit) {
      ++rates_;
    } else {
      classes_[change.node] = change.risk;
    }
  }

  const Rates& rates() const { return *rates_; }
  Hazard hazard(NodeId node) const {
    return rates_->of(node < classes_.size() ? classes_[node] : RiskClass());
  }
  Hazard lasting(NodeId node) const { return rates_->lasting(classes_[node]); }
  // In the week after a UE, when no other counts.
  bool in_repeat_week(NodeId node) const { return classes_[node].ue_age == 0; }

 private:
  const Timeline& timeline_;
  std::vector<RiskClass> classes_;
  const Rates* rates_;
  std::size_t next_ = 0;
};

// The node-hours that were given a hazard from `least` up to ten times that, and their UEs.
struct CalibrationBand {
  Hazard least;
  double node_hours = 0;
  double expected_ues = 0;
  std::size_t observed_ues = 0;
};

struct Calibration {
  // Empty ones are left out.
  std::vector<CalibrationBand> bands;
  // Of the UEs, given the hazards.
  double log_likelihood = 0;
};

// A UE is set against the hazard that its node had `lead_time` before it.
Calibration calibration_of(const Timeline& timeline, const Walk& walk, Seconds lead_time);

}  // namespace ueguard

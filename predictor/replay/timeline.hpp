// Each node's hazard and grade through a whole history, as the engine would have known them at each
// moment. They do not depend on where jobs run, so they are worked out once for all placements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "predictor/policy/node.hpp"
#include "predictor/replay/history.hpp"
#include "predictor/risk/hazard_sum.hpp"

namespace ueguard {

// What a node's hazard rests on.
struct NodeEvidence {
  NodeClasses classes;
  // As of its last score.
  bool lone_errors = false;
  // In a run of errors it may be up to an hour old. Time::min() if there is none.
  Time last_error = Time::min();
};

struct RiskChange {
  // In the place of a node: the next of Timeline::fits holds from now on.
  static constexpr NodeId kRefit = UINT32_MAX;

  Time time;
  NodeId node = 0;
  NodeEvidence evidence;
};

struct RateFit {
  FleetRates rates;
  // A node's mean rate of failures so far, of all causes. Unlike Rates::fleet, it has the repeats.
  Hazard all_ues;
};

struct GradeChange {
  Time time;
  NodeId node = 0;
  Grade grade{};
  Reason reason{};
};

// A UE, or another failure.
struct LoggedUe {
  Time time;
  NodeId node = 0;
  // The hazard foretells crashes: it takes UEs within an hour of one for records of the same, and
  // an outage for one.
  bool new_crash = false;
  // When its module was next replaced.
  Time replaced = Time::max();
  CauseKind cause = CauseKind::dram;
};

// All is in order of time.
struct Timeline {
  TimeRange span;
  // Those of the log. The rest of the fleet stays at the background.
  std::size_t nodes = 0;
  std::size_t fleet_size = 0;
  std::vector<RiskChange> changes;
  // The first holds from the start.
  std::vector<RateFit> fits;
  std::vector<GradeChange> grades;
  // Every failure that kills jobs, repeats too.
  std::vector<LoggedUe> ues;
  // Every UE in DRAM, also those that spared the jobs.
  std::vector<LoggedUe> dram_ues;
  // By node.
  std::vector<NodeKind> kinds;
  // The causes that had a source.
  ByCause<bool> watched{};
};

// As they stand before any of the history's evidence.
HazardSum fresh_hazards(const History& history, std::size_t fleet_size);

// Grades take a look at each node at each refit, and only a replay of the jobs needs them.
enum class Grading : std::uint8_t { on, off };

// Throws an Error if the log spans over 30 years.
Timeline timeline_of(const History& history, std::size_t fleet_size, Grading grading = Grading::on);

// Sets the facts that follow from a node's evidence.
void set_risk_facts(NodeFacts& facts, const NodeEvidence& evidence, const FleetRates& rates);

// A reader's place in a timeline.
class RiskCursor {
 public:
  explicit RiskCursor(const Timeline& timeline)
      : timeline_(timeline), nodes_(timeline.nodes), fit_(timeline.fits.data()) {
    for (NodeId node = 0; node < timeline.kinds.size(); ++node) {
      nodes_[node].classes.kind = timeline.kinds[node];
    }
    look_up_backgrounds();
  }

  Time next_time() const {
    return next_ < timeline_.changes.size() ? timeline_.changes[next_].time : Time::max();
  }
  NodeId next_node() const { return timeline_.changes[next_].node; }
  void step() {
    const RiskChange& change = timeline_.changes[next_++];
    if (change.node == RiskChange::kRefit) {
      ++fit_;
      look_up_backgrounds();
    } else {
      nodes_[change.node] = change.evidence;
    }
  }

  const RateFit& fit() const { return *fit_; }
  const FleetRates& rates() const { return fit_->rates; }
  const NodeEvidence& evidence(NodeId node) const { return nodes_[node]; }
  Hazard hazard(NodeId node) const {
    if (node >= nodes_.size()) return background();
    const NodeEvidence& evidence = nodes_[node];
    return evidence.last_error == Time::min() ? backgrounds_[evidence.classes.kind]
                                              : rates().of(evidence.classes);
  }
  // Of a node that the log lacks.
  Hazard background() const { return backgrounds_[NodeKind::unknown]; }

 private:
  void look_up_backgrounds() {
    for (const NodeKind kind : kNodeKinds) backgrounds_[kind] = rates().of({{}, kind});
  }

  const Timeline& timeline_;
  std::vector<NodeEvidence> nodes_;
  const RateFit* fit_;
  ByNodeKind<Hazard> backgrounds_;
  std::size_t next_ = 0;
};

}  // namespace ueguard

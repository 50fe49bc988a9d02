#include "predictor/backtest/calibration.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace ueguard {
namespace {

constexpr std::array<double, 6> kBandFloors{0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2};

// The fleet's nodes by their classes. A refit changes every node's hazard, but few of them differ.
class NodesByClass {
 public:
  struct Group {
    NodeClasses classes;
    double nodes = 0;
    // Its node-hours are counted up to here.
    Time counted;
  };
  using Key = std::pair<std::array<RiskClass, kCauses.size()>, NodeKind>;

  NodesByClass(const Timeline& timeline, const RiskCursor& cursor) : start_(timeline.span.from) {
    of({}).nodes = timeline.fleet_size - timeline.nodes;
    for (NodeId node = 0; node < timeline.nodes; ++node) ++of(cursor.evidence(node).classes).nodes;
  }

  Group& of(const NodeClasses& classes) {
    return groups.try_emplace({classes.causes.values, classes.kind}, Group{classes, 0, start_})
        .first->second;
  }

  std::map<Key, Group> groups;

 private:
  Time start_;
};

class Calibrator {
 public:
  explicit Calibrator(const Timeline& timeline)
      : timeline_(timeline), cursor_(timeline), nodes_(timeline, cursor_) {
    for (const double floor : kBandFloors) bands_.push_back({{floor}});
  }

  void add_ue(NodeId node, Time judged) {
    advance(judged);
    ++band_of(cursor_.hazard(node)).observed_ues;
  }

  std::vector<CalibrationBand> finish() {
    advance(timeline_.span.to);
    count_all(timeline_.span.to);
    const auto empty = [](const CalibrationBand& band) {
      return band.node_hours == 0 && band.observed_ues == 0;
    };
    bands_.erase(std::remove_if(bands_.begin(), bands_.end(), empty), bands_.end());
    return bands_;
  }

 private:
  CalibrationBand& band_of(Hazard hazard) {
    return bands_[std::upper_bound(kBandFloors.begin(), kBandFloors.end(), hazard.value) -
                  kBandFloors.begin() - 1];
  }

  void advance(Time now) {
    while (cursor_.next_time() < now) {
      const Time time = cursor_.next_time();
      const NodeId node = cursor_.next_node();
      node == RiskChange::kRefit ? count_all(time) : add(node, -1, time);
      cursor_.step();
      if (node != RiskChange::kRefit) add(node, 1, time);
    }
  }

  void add(NodeId node, double nodes, Time now) {
    NodesByClass::Group& group = nodes_.of(cursor_.evidence(node).classes);
    count(group, now);
    group.nodes += nodes;
  }

  void count_all(Time now) {
    for (auto& [key, group] : nodes_.groups) count(group, now);
  }

  void count(NodesByClass::Group& group, Time now) {
    const double hours = group.nodes * to_hours(now - std::exchange(group.counted, now));
    const Hazard hazard = cursor_.rates().of(group.classes);
    CalibrationBand& band = band_of(hazard);
    band.node_hours += hours;
    band.expected_ues += hours * hazard.value;
  }

  const Timeline& timeline_;
  RiskCursor cursor_;
  NodesByClass nodes_;
  std::vector<CalibrationBand> bands_;
};

int year_of(Time time) { return std::stoi(format_time(time)); }

// Keeps each cause's sum of hazards over the fleet as the timeline goes on.
class FleetHazards {
 public:
  explicit FleetHazards(const Timeline& timeline) : cursor_(timeline), nodes_(timeline, cursor_) {
    add_up();
  }

  Time next_time() const { return cursor_.next_time(); }
  Hazard of(CauseKind cause) const { return sums_[cause]; }

  void step() {
    const NodeId node = cursor_.next_node();
    if (node != RiskChange::kRefit) add(cursor_.evidence(node).classes, -1);
    cursor_.step();
    node != RiskChange::kRefit ? add(cursor_.evidence(node).classes, 1) : add_up();
  }

 private:
  void add(const NodeClasses& classes, double nodes) {
    nodes_.of(classes).nodes += nodes;
    add_hazards(classes, nodes);
  }

  void add_hazards(const NodeClasses& classes, double nodes) {
    for (const CauseKind cause : kCauses)
      sums_[cause] += cursor_.rates().of(cause, classes) * nodes;
  }

  void add_up() {
    sums_ = {};
    for (const auto& [key, group] : nodes_.groups) add_hazards(group.classes, group.nodes);
  }

  RiskCursor cursor_;
  NodesByClass nodes_;
  ByCause<Hazard> sums_;
};

}  // namespace

std::vector<CalibrationYear> calibration_by_year(const Timeline& timeline) {
  std::map<int, ByCause<CalibrationYear>> years;
  FleetHazards hazards(timeline);
  for (Time counted = timeline.span.from; counted < timeline.span.to;) {
    const Time day_end =
        std::min<Time>(std::chrono::floor<Days>(counted) + Days(1), timeline.span.to);
    ByCause<CalibrationYear>& year = years[year_of(counted)];
    while (counted < day_end) {
      const Time next = std::clamp(hazards.next_time(), counted, day_end);
      for (const CauseKind cause : kCauses) {
        year[cause].predicted += hazards.of(cause).value * to_hours(next - counted);
      }
      counted = next;
      if (hazards.next_time() <= counted) hazards.step();
    }
  }
  for (const LoggedUe& ue : timeline.ues) {
    if (ue.new_crash) ++years[year_of(ue.time)][ue.cause].observed;
  }
  std::vector<CalibrationYear> rows;
  for (const auto& [year, causes] : years) {
    for (const CauseKind cause : kCauses) {
      if (!timeline.watched[cause]) continue;
      rows.push_back({year, cause, causes[cause].predicted, causes[cause].observed});
    }
  }
  return rows;
}

std::vector<CalibrationBand> calibration_of(const Timeline& timeline, Seconds lead_time) {
  Calibrator calibrator(timeline);
  for (const LoggedUe& ue : timeline.ues) {
    if (ue.new_crash) calibrator.add_ue(ue.node, ue.time - lead_time);
  }
  return calibrator.finish();
}

double gain_of_scores(const History& history) {
  const Walk& walk = history.walk;
  HazardSum with_scores = fresh_hazards(history, walk.fleet.nodes.size());
  HazardSum without_scores = with_scores;
  for (Evidence evidence : walk.evidence) {
    if (evidence.cause == CauseKind::other) continue;
    with_scores.observe(evidence);
    evidence.score = 0;
    without_scores.observe(evidence);
  }
  with_scores.advance(walk.span.to);
  without_scores.advance(walk.span.to);
  return with_scores.log_likelihood() - without_scores.log_likelihood();
}

}  // namespace ueguard

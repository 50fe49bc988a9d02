// Predicted against observed failures: as the engine predicted them, and as a replay does.
#include <fmt/core.h>

#include "predictor/backtest/calibration.hpp"
#include "predictor/backtest/html.hpp"
#include "predictor/domain/feature_list.hpp"
#include "predictor/report/tables.hpp"
#include "predictor/risk/history.hpp"

namespace ueguard {
namespace {

std::vector<ReportColumn> prediction_columns(std::vector<ReportColumn> keys) {
  keys.insert(
      keys.end(),
      {{"predicted", "Predicted"}, {"low", "From"}, {"high", "To"}, {"observed", "Observed"}});
  return keys;
}

void add_prediction(ReportTable& table, std::vector<ReportValue> row, double predicted,
                    std::uint64_t observed) {
  const auto [low, high] = likely_counts(predicted);
  row.insert(row.end(), {predicted, low, high, observed});
  table.rows.push_back(std::move(row));
}

// It has no scores, since those take a reading of every corrected error.
History history_of_failures(const ReportInputs& inputs) {
  History history;
  history.watches = inputs.watches;
  history.census = inputs.cluster.census;
  Walk& walk = history.walk;
  walk.fleet.nodes = inputs.fleet.nodes;
  walk.span = {inputs.history.from, inputs.period.to};
  const auto add = [&](Time time, SlotId id, Evidence::Type type) {
    const Slot& slot = inputs.fleet.slots[id];
    if (holds(walk.span, time))
      walk.evidence.push_back({time, slot.node, id, type, 0, memory_of(slot)});
  };
  for (const Installation& installation : inputs.fleet.installations) {
    if (installation.replacement)
      add(installation.time, installation.slot, Evidence::Type::replacement);
  }
  for (const Event& report : inputs.reports) {
    if (const auto type = direct_evidence(report)) add(report.time, report.slot, *type);
  }
  std::copy_if(inputs.failures.begin(), inputs.failures.end(), std::back_inserter(walk.evidence),
               [&](const Evidence& failure) {
                 return failure.cause == CauseKind::other && holds(walk.span, failure.time);
               });
  std::stable_sort(walk.evidence.begin(), walk.evidence.end(),
                   [](const Evidence& a, const Evidence& b) { return a.time < b.time; });
  return history;
}

// What came before still sets the hazards, but takes no time and has no failures.
void start_at(Timeline& timeline, Time start) {
  timeline.span.from = start;
  for (RiskChange& change : timeline.changes) change.time = std::max(change.time, start);
  auto& ues = timeline.ues;
  ues.erase(ues.begin(), std::partition_point(ues.begin(), ues.end(),
                                              [&](const LoggedUe& ue) { return ue.time < start; }));
}

void add_causes(ReportTable& table, const std::vector<CalibrationYear>& years) {
  std::map<CauseKind, CalibrationYear> sums;
  for (const CalibrationYear& year : years) {
    sums[year.cause].predicted += year.predicted;
    sums[year.cause].observed += year.observed;
  }
  for (const auto& [cause, sum] : sums) {
    add_prediction(table, {std::string(name_of(cause))}, sum.predicted, sum.observed);
  }
}

}  // namespace

ReportTable grades_table(const ReportInputs& inputs) {
  ReportTable table{"grades", "Predicted and observed failures, as the engine ran", "",
                    prediction_columns({{"grade", "Grade"}, {"node_hours", "Node-hours"}})};
  if (!inputs.recorded) return table;
  table.lead =
      "The sum of the hazards that the engine acted on, and the failures that came, by the grade "
      "that their nodes had two minutes before. From and To are the range that chance allows.";
  GradeTallies tallies{};
  for (const WatchedHour& hour : inputs.hours) {
    const double share = share_within(hour.range, inputs.period);
    for (std::size_t grade = 0; grade < tallies.size(); ++grade) {
      tallies[grade].time += hour.grades[grade].time * share;
      tallies[grade].predicted += hour.grades[grade].predicted * share;
    }
  }
  std::array<std::uint64_t, 3> observed{};
  for (const Evidence& failure : inputs.failures) {
    if (failure.type == Evidence::Type::in_outage || !holds(inputs.period, failure.time) ||
        !inputs.was_watched(failure.time)) {
      continue;
    }
    const NodeState* state = inputs.state_of(failure.node, failure.time - kLeadTime);
    if (state != nullptr) ++observed.at(static_cast<std::size_t>(state->grade));
  }
  std::vector<Bar> bars;
  for (std::size_t grade = 0; grade < tallies.size(); ++grade) {
    const std::string name(name_of(static_cast<Grade>(grade)));
    add_prediction(table, {name, tallies[grade].time.value}, tallies[grade].predicted,
                   observed[grade]);
    bars.push_back(observed_bar(name, observed[grade], tallies[grade].predicted));
  }
  table.chart = bar_chart(table.title, bars, kWide);
  return table;
}

std::vector<ReportTable> replayed_tables(const ReportInputs& inputs) {
  ReportTable causes{"forecasts", "Predicted and observed failures, replayed",
                     "Each moment's hazards, worked out again from the failures before it. This "
                     "leaves out the forest's scores; `ueguard backtest --calibration` has them.",
                     prediction_columns({{"cause", "Cause"}})};
  ReportTable hazards{"hazards", "The same, by hazard",
                      "Nodes are grouped by their failures an hour, as predicted: from this figure "
                      "up to ten times it.",
                      prediction_columns({{"hazard", "Hazard"}, {"node_hours", "Node-hours"}})};
  if (inputs.period.from == inputs.period.to) return {causes, hazards};
  Timeline timeline = timeline_of(history_of_failures(inputs),
                                  inputs.cluster.census_or(inputs.fleet).size(), Grading::off);
  start_at(timeline, inputs.period.from);
  const std::vector<CalibrationBand> bands = calibration_of(timeline, kLeadTime);
  for (const CalibrationBand& band : bands) {
    add_prediction(hazards, {band.least.value, band.node_hours}, band.expected_ues,
                   band.observed_ues);
  }
  add_causes(causes, calibration_by_year(timeline));
  return {causes, hazards};
}

}  // namespace ueguard

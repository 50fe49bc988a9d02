#include "tools/ueguard/backtest_listings.hpp"

#include <fmt/core.h>

#include "predictor/backtest/paper.hpp"
#include "predictor/domain/feature_list.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

Cell rounded(double value, int decimals) {
  const double scale = std::pow(10, decimals);
  // Adding zero drops the sign of a negative zero.
  return {std::round(value * scale) / scale + 0.0, 15};
}

void print_wrapped(std::string_view paragraph) {
  const std::string safe = printable(paragraph);
  std::string_view text = safe;
  constexpr std::size_t kWidth = 79;
  while (text.size() > kWidth && text.rfind(' ', kWidth) != std::string_view::npos) {
    const std::size_t space = text.rfind(' ', kWidth);
    fmt::print("{}\n", text.substr(0, space));
    text.remove_prefix(space + 1);
  }
  fmt::print("{}\n", text);
}

void list_policies_for_people(const Backtest& backtest, const BacktestFindings& findings) {
  for (const std::string& input : findings.inputs) print_wrapped(input);
  print_wrapped(findings.assumptions);
  fmt::print("\n");
  Listing listing(
      {}, {"policy", "lost_node_hours", "saved_percent", "low", "high", "checkpoints", "drains"});
  for (std::size_t i = 0; i < kPolicyNames.size(); ++i) {
    const PolicyOutcome& outcome = backtest.replay.policies[i];
    const Saving saving = backtest.savings().of(outcome);
    listing.add({kPolicyNames[i], rounded(outcome.lost().value, 0), rounded(saving.percent, 0),
                 rounded(saving.low, 0), rounded(saving.high, 0), rounded(outcome.checkpoints, 0),
                 rounded(outcome.drains, 0)});
  }
  listing.finish();
  fmt::print("\n");
  std::string verdict = findings.verdict;
  for (const std::string& detail : findings.details) verdict += " " + detail;
  print_wrapped(verdict);
  for (const std::string& caution : findings.cautions) {
    fmt::print("\n");
    print_wrapped(caution);
  }
  fmt::print("\nRecommended: the policy {}. --html gives its settings.\n",
             name_of(findings.recommended));
}

std::vector<Cell> action_row(const ReplayedAction& action, const ReplayInputs& inputs,
                             const JobTrace& trace) {
  return {action.time,
          name_of(action.type),
          action.node ? Cell(inputs.history.walk.fleet.nodes[*action.node]) : Cell(),
          action.job ? Cell(trace.job_ids[inputs.workload.jobs[*action.job].id]) : Cell(),
          action.grade ? Cell(name_of(*action.grade)) : Cell(),
          name_of(action.reason)};
}

// As pandas prints a duration, so that the column can stand beside the paper's.
Cell pandas_duration(std::optional<Duration> duration) {
  if (!duration) return {};
  const std::int64_t seconds = std::llround(duration->count());
  return fmt::format("{} days {:02}:{:02}:{:02}", seconds / 86400, seconds / 3600 % 24,
                     seconds / 60 % 60, seconds % 60);
}

}  // namespace

void list_policies(ListingStyle style, const Backtest& backtest, const BacktestFindings& findings) {
  if (style.is_table()) return list_policies_for_people(backtest, findings);
  for (const std::string& input : findings.inputs) complain(input);
  complain(findings.assumptions);
  for (const std::string& caution : findings.cautions) complain(caution);
  Listing listing(style,
                  {"policy", "lost_node_hours", "saved_percent", "lost_node_hours_se",
                   "saved_percent_se", "saved_percent_low", "saved_percent_high", "checkpoints",
                   "drains", "drain_gain_se", "added_wait_seconds", "threshold", "recommended"});
  const Savings savings = backtest.savings();
  for (std::size_t i = 0; i < kPolicyNames.size(); ++i) {
    const auto policy = static_cast<Policy>(i);
    const PolicyOutcome& outcome = backtest.replay[policy];
    const Saving saving = savings.of(policy);
    double drain_error = NAN;
    double threshold = NAN;
    if (policy == Policy::ueguard_drain)
      drain_error = savings.of(policy, Policy::ueguard).standard_error;
    if (policy == Policy::ueguard_all)
      drain_error = savings.of(policy, Policy::ueguard_steer).standard_error;
    if (policy == Policy::fixed_half) threshold = 0.5;
    if (policy == Policy::fixed_best) threshold = backtest.replay.best_threshold;
    listing.add({kPolicyNames[i], rounded(outcome.lost().value, 2), rounded(saving.percent, 2),
                 rounded(standard_error(outcome.by_placement), 2),
                 rounded(saving.standard_error, 2), rounded(saving.low, 2), rounded(saving.high, 2),
                 rounded(outcome.checkpoints, 2), rounded(outcome.drains, 2),
                 rounded(drain_error, 2), rounded(outcome.added_wait.count(), 2),
                 rounded(threshold, 2), policy == findings.recommended ? "yes" : "no"});
  }
  listing.finish();
}

void list_calibration(ListingStyle style, const std::vector<CalibrationBand>& bands) {
  Listing listing(style, {"hazard_from", "node_hours", "expected_ues", "observed_ues"});
  for (const CalibrationBand& band : bands) {
    listing.add({{band.least.value, 2},
                 rounded(band.node_hours, 0),
                 rounded(band.expected_ues, 2),
                 band.observed_ues});
  }
  listing.finish();
}

void list_calibration(ListingStyle style, const std::vector<CalibrationYear>& years) {
  Listing listing(style, {"year", "cause", "predicted", "observed"});
  for (const CalibrationYear& row : years) {
    listing.add(
        {rounded(row.year, 0), name_of(row.cause), rounded(row.predicted, 1), row.observed});
  }
  listing.finish();
}

void list_actions(ListingStyle style, const ReplayInputs& inputs, const JobTrace& trace,
                  Policy policy) {
  Listing listing(style, {"time", "action", "node", "job", "grade", "reason"});
  for (const ReplayedAction& action : replay_actions(inputs, policy)) {
    listing.add(action_row(action, inputs, trace));
  }
  listing.finish();
}

void list_paper_accounting(ListingStyle style, const Walk& walk, const WalkOptions& options,
                           const std::vector<UeCosts>& ue_costs) {
  std::vector<std::string> columns{"threshold", "mitigations", "ues_predicted", "ues_predictable",
                                   "lead_time_maxs_average"};
  for (const UeCosts& costs : ue_costs) columns.push_back("total_cost_ue_" + costs.name);
  columns.insert(columns.end(), {"precision", "recall", "f1"});
  const int decimals = style.is_table() ? 2 : 10;
  Listing listing(style, columns);
  for (int tenths = 0; tenths <= 10; ++tenths) {
    const PaperRow row = paper_row(walk, tenths / 10.0, options);
    std::vector<Cell> cells{rounded(row.threshold, 1), row.mitigations, row.ues_predicted(),
                            row.ues_predictable, pandas_duration(row.mean_warning())};
    for (const UeCosts& costs : ue_costs) {
      cells.push_back(
          rounded(row.total_cost(options.mitigation_cost, costs.costs).value, decimals));
    }
    for (const double share : {row.precision, row.recall, row.f1})
      cells.push_back(rounded(share, decimals));
    listing.add(cells);
  }
  listing.finish();
}

}  // namespace ueguard

#include "predictor/backtest/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predictor/backtest/calibration.hpp"
#include "predictor/backtest/html.hpp"
#include "predictor/backtest/paper.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/replay/peers.hpp"

namespace ueguard {
namespace {

struct PolicyLook {
  std::string_view words;
  std::string_view style;
  bool moves_jobs = false;
};
constexpr std::array<PolicyLook, kPolicyNames.size()> kLooks{{
    {"No action", "peer"},
    {"A checkpoint every hour", "peer"},
    {"Periodic checkpoints (Young/Daly)", "peer"},
    {"Drain at 50 corrected errors a day", "peer"},
    {"Checkpoint above a score of 0.5", "peer"},
    {"Best fixed threshold, in hindsight", "peer"},
    {"ueguard: steering alone", "ours", true},
    {"ueguard: checkpoints", "ours"},
    {"ueguard: checkpoints and drains", "ours", true},
    {"ueguard: checkpoints and steering", "ours", true},
    {"ueguard: all three", "ours", true},
    {"Checkpoints with perfect foresight", "bound"},
}};

std::string savings_section(const Backtest& backtest, bool partial) {
  std::vector<Bar> bars;
  for (std::size_t i = 1; i < kLooks.size(); ++i) {
    const Saving saving = backtest.savings().of(static_cast<Policy>(i));
    bars.push_back({std::string(kLooks[i].words), saving.percent,
                    fmt::format("{}%  ({} to {})", std::lround(saving.percent),
                                std::lround(saving.low), std::lround(saving.high)),
                    partial && kLooks[i].moves_jobs ? "inflated" : kLooks[i].style,
                    std::pair(saving.low, saving.high)});
  }
  return section("Savings by policy",
                 fmt::format("The share of the node-hours lost with no action that each policy "
                             "saves, net of its own cost. Lines are 90% intervals, from resampling "
                             "the nodes that failed. Bars stop at -100%.{}",
                             partial ? " Pale bars may be inflated: see above." : ""),
                 scrolling(bar_chart("Savings by policy", bars, kWide)));
}

std::string threshold_section(const Backtest& backtest) {
  const Savings savings = backtest.savings();
  Curve fixed{"fixed threshold", "other", {}};
  for (const PolicyOutcome& outcome : backtest.replay.thresholds) {
    fixed.values.push_back(savings.of(outcome).percent);
  }
  const auto level = [&](Policy policy) { return std::vector(2, savings.of(policy).percent); };
  return section(
      "Saving against threshold",
      fmt::format("Checkpointing whenever a score is above one fixed threshold does best at {:g}. "
                  "ueguard sets a threshold for each job instead. The chart stops at -50%.",
                  backtest.replay.best_threshold),
      curve_chart("Saving against threshold",
                  {{"Young/Daly", "peer", level(Policy::young_daly)},
                   {"ueguard", "ours", level(Policy::ueguard)},
                   fixed},
                  kNarrow));
}

std::string calibration_section(const Backtest& backtest) {
  std::vector<Bar> bars;
  for (const CalibrationBand& band :
       calibration_of(backtest.inputs.timeline, backtest.options.lead_time)) {
    const double one_in = band.node_hours / 24 / band.expected_ues;
    bars.push_back(observed_bar(band.node_hours > 0 ? "1 in " + format_amount(one_in) : "other",
                                band.observed_ues, band.expected_ues));
  }
  return section(
      "Calibration",
      "Nodes are grouped by the daily chance of a failure that they were given beforehand. "
      "Bars are the failures that came; lines, the range that was predicted.",
      bar_chart("Observed and predicted failures", bars, kNarrow));
}

std::string lead_time_section(const Backtest& backtest) {
  constexpr std::array<Seconds, 4> kEnds{10min, 1h, 6h, 12h};
  std::vector<Bar> bars;
  for (const char* label :
       {"no warning", "under 10 min", "10 min to 1 h", "1 to 6 h", "6 to 12 h", "over 12 h"}) {
    bars.push_back({label, 0, "", bars.empty() ? "peer" : "ours"});
  }
  for (const auto& warning :
       paper_row(backtest.inputs.history.walk, 0.5, backtest.options).warnings) {
    ++bars[warning ? 1 + std::upper_bound(kEnds.begin(), kEnds.end(), *warning) - kEnds.begin() : 0]
          .value;
  }
  for (Bar& bar : bars) bar.text = format_amount(bar.value);
  return section(
      "Lead times",
      fmt::format(
          "UEs, without repeats, by how long before them their node first scored above 0.5, "
          "looking back {}.",
          format_duration(backtest.options.window)),
      bar_chart("UEs by lead time", bars, kNarrow));
}

std::string importance_section(const History& history) {
  std::vector<Bar> bars;
  for (const auto& [group, share] : history.walk.importance) {
    bars.push_back({group, 100 * share, fmt::format("{:.0f}%", 100 * share), "ours"});
  }
  constexpr std::string_view kTitle = "Feature importance by group";
  if (bars.empty()) {
    return section(kTitle,
                   history.outside_scores ? "Not known: the scores came from a file."
                                          : "Not known: no trees were trained.",
                   "");
  }
  return section(kTitle, "What the trees split on (Gini importance), over all weekly models.",
                 bar_chart(kTitle, bars, kNarrow));
}

std::string figures_section(const Backtest& backtest, const BacktestFindings& findings) {
  std::vector<std::vector<std::string>> rows{
      {"Policy", "Name", "Node-hours lost", "Checkpoints", "Drains", "Added wait a job"}};
  for (std::size_t i = 0; i < kLooks.size(); ++i) {
    const PolicyOutcome& outcome = backtest.replay.policies[i];
    rows.push_back({std::string(kLooks[i].words), std::string(kPolicyNames[i]),
                    format_amount(outcome.lost().value), format_amount(outcome.checkpoints),
                    format_amount(outcome.drains), format_roughly(outcome.added_wait)});
  }
  std::string inputs;
  for (const std::string& input : findings.inputs) inputs += input + " ";
  return section("What was replayed", inputs, html_table(rows, {"name", "name"}));
}

}  // namespace

std::string page_of(const Backtest& backtest, const BacktestFindings& findings) {
  std::string details;
  for (const std::string& detail : findings.details) details += detail + " ";
  std::string html = paragraph("details", details);
  html += paragraph("soft", findings.assumptions);
  for (const std::string& caution : findings.cautions) html += paragraph("caution", caution);
  const bool any_loss = backtest.replay[Policy::none].lost().value > 0;
  if (any_loss) html += savings_section(backtest, findings.partial);
  html += "<div class='pair'>\n" + (any_loss ? threshold_section(backtest) : "") +
          calibration_section(backtest) + lead_time_section(backtest) +
          importance_section(backtest.inputs.history) + "</div>\n";
  html += figures_section(backtest, findings);
  html +=
      section("Recommended settings",
              fmt::format("For ueguard.conf. They are those with which the policy {} was replayed.",
                          name_of(findings.recommended)),
              "<pre>" + escape_html(findings.settings) + "</pre>\n");
  return html_page("ueguard backtest",
                   "the cost of uncorrected memory errors (UEs) and other failures",
                   findings.verdict, html);
}

}  // namespace ueguard

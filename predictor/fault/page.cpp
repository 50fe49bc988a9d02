#include "predictor/fault/page.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "predictor/backtest/chart.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Fault model</title><style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 64em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2em .7em; text-align: right; border: 1px solid #fff; white-space: nowrap }
th:first-child { text-align: left }
thead th { font-weight: 500; color: #555 }
small { font-weight: 400; color: #666 }
.map td { min-width: 2.6em }
.map td.gap { min-width: 0 }
.chosen { background: #e8f0fa; font-weight: 600 }
meter { width: 16em }
</style></head><body><h1>Fault model</h1>
)";

constexpr std::array<std::string_view, FAULT_STAGES> kStageHeadings = {
    "&gt; 64×", "≤ 64×",    "≤ 32×",     "≤ 16×",     "≤ 8×",      "≤ 4×",
    "≤ 2×",     "0 to 25%", "25 to 50%", "50 to 75%", "75 to 100%"};
constexpr std::array<std::string_view, FAULT_BIT_BUCKETS> kBitHeadings = {"lowest", "low", "high",
                                                                          "highest"};

std::string shown(std::string_view name) { return escape_html(printable(name)); }

std::string label_of(const FaultEvidence& evidence, const std::string& structure) {
  const auto source = evidence.sources.find(structure);
  if (source == evidence.sources.end() || source->second.empty()) return shown(structure);
  return fmt::format("{} <small>{}</small>", shown(source->second), shown(structure));
}

struct Fragility {
  Share overall;
  std::array<Share, FAULT_STAGES> by_stage;
  std::array<Share, FAULT_BIT_BUCKETS> by_bits;
};

std::string heat_cell(const Share& errors) {
  if (errors.total == 0) return "<td></td>";
  return fmt::format(
      R"(<td style="background:hsl(8 75% {:.0f}%);color:{}" title="{} of {}: {}">{:.0f}</td>)",
      97 - 57 * errors.value(), errors.value() > 0.65 ? "#fff" : "#222", errors.count, errors.total,
      with_interval(errors), 100 * errors.value());
}

std::string map_head(const std::vector<std::uint32_t>& stages, bool has_bits) {
  std::string html = fmt::format(
      R"(<table class="map"><thead><tr><th colspan="4"></th><th colspan="{}">{}</th>{}</tr>)"
      "<tr><th>Structure</th><th>All</th><th>Trials</th><th></th>",
      stages.size(),
      stages.front() < FAULT_SOLVER_STAGES ? "Distance from convergence, in tolerances"
                                           : "Progress of the run",
      has_bits ? R"(<th></th><th colspan="4">Quarter of the word</th>)" : "");
  for (const std::uint32_t stage : stages)
    html += fmt::format("<th>{}</th>", kStageHeadings[stage]);
  if (has_bits) html += fmt::format("<th></th><th>{}</th>", fmt::join(kBitHeadings, "</th><th>"));
  return html + "</tr></thead>\n";
}

// The structure that brought the most errors comes first.
std::string fragility_map(const FaultEvidence& evidence, fault_kind kind) {
  std::map<std::string, Fragility> by_name;
  for (const std::string& name : evidence.structures) by_name[name] = {};
  std::vector<std::uint32_t> stages;
  for (const DeckTrials& part : evidence.decks) {
    for (const Trial& trial : part.trials) {
      if (trial.kind != kind || trial.outcome == Outcome::untried) continue;
      const fault_signature& at = trial.signature;
      Fragility& row = by_name[trial.structure];
      for (Share* share : {&row.overall, &row.by_stage[at.stage], &row.by_bits[at.bits]}) {
        share->add(trial.is_error());
      }
      if (std::count(stages.begin(), stages.end(), at.stage) == 0) stages.push_back(at.stage);
    }
  }
  if (stages.empty()) return "";
  std::sort(stages.begin(), stages.end());
  std::vector<std::pair<std::string, Fragility>> rows(by_name.begin(), by_name.end());
  std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) {
    return a.second.overall.count > b.second.overall.count;
  });
  constexpr std::string_view kGap = R"(<td class="gap"></td>)";
  const bool has_bits = kind != FAULT_PAGE_LOSS;
  std::string html = fmt::format("<h3>{}</h3>\n{}", kFaultNames[kind], map_head(stages, has_bits));
  for (const auto& [name, row] : rows) {
    html += fmt::format("<tr><th>{}</th>{}<td>{}</td>{}", label_of(evidence, name),
                        heat_cell(row.overall), row.overall.total, kGap);
    for (const std::uint32_t stage : stages) html += heat_cell(row.by_stage[stage]);
    if (has_bits) html += kGap;
    for (const Share& bucket : row.by_bits) html += has_bits ? heat_cell(bucket) : "";
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string learners_section(const FaultEvidence& studied, const Study& study) {
  const auto decks = [&](bool held_out) {
    return shown(fmt::format("{}", fmt::join(studied.deck_names(held_out), ", ")));
  };
  std::string html = fmt::format(
      "<h2>Learners, on {} faults</h2>\n<p>Trained on {}. Measured on {}, with 95% intervals. "
      "The marked model passed the most in training.</p>\n<table><thead><tr><th>Learner</th>"
      "<th>Innocuous-error mix</th><th>Sampling</th><th>Errors caught</th><th>Innocuous passed</th>"
      "</tr></thead>\n",
      kFaultNames[studied.decks[0].trials[0].kind], decks(false), decks(true));
  for (const Candidate& candidate : study.candidates) {
    const Recipe& recipe = candidate.recipe;
    html += fmt::format("<tr{}><th>{}</th><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n",
                        &candidate == &study.candidates[study.chosen] ? R"( class="chosen")" : "",
                        name_of(recipe.learner), recipe.mix(), name_of(recipe.sampling),
                        with_interval(candidate.caught), with_interval(candidate.passed));
  }
  html += "</table>\n<h2>What the model goes by</h2>\n<table>\n";
  for (const Importance& importance : study.importances) {
    html += fmt::format(
        R"(<tr><th>{0}</th><td><meter value="{1:.3f}"></meter></td><td>{1:.2f}</td></tr>)",
        shown(importance.feature), importance.share);
  }
  return html + "\n</table>\n";
}

}  // namespace

std::string with_interval(const Share& share) {
  return fmt::format("{:.1f}% ({:.1f} to {:.1f})", 100 * share.value(), 100 * share.low(),
                     100 * share.high());
}

std::string describe(const Survival& survival, fault_kind kind) {
  return fmt::format(
      "It survives {:.1f}% of all {}: {:.1f}% are never touched again, and need no "
      "handler, and the model passes {:.1f}%.",
      100 * survival.total(), kind == FAULT_PAGE_LOSS ? "page losses" : "flips",
      100 * survival.untouched, 100 * survival.passed);
}

std::string fault_page(const FaultEvidence& campaign, const FaultEvidence& studied,
                       const Study& study) {
  std::string html(kPageHead);
  if (studied.has(FAULT_PAGE_LOSS))
    html += "<p>" + describe(study.survival, FAULT_PAGE_LOSS) + "</p>\n";
  html +=
      "<h2>Which structures are fragile, and when</h2>\n<p>The percentage of injected faults "
      "that gave a wrong result, a crash or a run over twice as long, on all decks. Time runs "
      "from left to right.</p>\n";
  for (const fault_kind kind : {FAULT_PAGE_LOSS, FAULT_TRANSIENT, FAULT_PERMANENT}) {
    if (campaign.has(kind)) html += fragility_map(campaign, kind);
  }
  return html + learners_section(studied, study) + "</body></html>\n";
}

}  // namespace ueguard

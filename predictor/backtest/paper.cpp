#include "predictor/backtest/paper.hpp"

#include <algorithm>
#include <utility>

namespace ueguard {
namespace {

// Scores are floats, so a score of 0.3 is above the double 0.3.
bool is_positive(const Evidence& evidence, double threshold) {
  return evidence.type == Evidence::Type::score && evidence.score > static_cast<float>(threshold);
}

void count_scores(const Walk& walk, PaperRow& row) {
  std::vector<Time> last_minute(walk.fleet.nodes.size(), Time::min());
  double raised = 0;
  double hits = 0;
  double real = 0;
  for (std::size_t i = 0; i < walk.evidence.size(); ++i) {
    const Evidence& evidence = walk.evidence[i];
    real += walk.labels[i] == Label::positive ? 1 : 0;
    if (!is_positive(evidence, row.threshold)) continue;
    const Time minute = std::chrono::floor<std::chrono::minutes>(evidence.time);
    row.mitigations += std::exchange(last_minute[evidence.node], minute) != minute ? 1 : 0;
    raised += walk.labels[i] != Label::censored ? 1 : 0;
    hits += walk.labels[i] == Label::positive ? 1 : 0;
  }
  row.precision = hits / raised;
  row.recall = hits / real;
  row.f1 = 2 * hits / (raised + real);
}

void find_warnings(const Walk& walk, const WalkOptions& options, PaperRow& row) {
  for (const CountedUe& ue : walk.ues) {
    const auto first = std::partition_point(
        walk.evidence.begin(), walk.evidence.end(),
        [&](const Evidence& evidence) { return evidence.time < ue.time - options.window; });
    std::optional<Seconds> warning;
    bool predictable = false;
    for (auto it = first; it != walk.evidence.end() && it->time < ue.time - options.lead_time;
         ++it) {
      if (it->node != ue.node) continue;
      predictable |= walk.labels[it - walk.evidence.begin()] == Label::positive;
      if (!warning && is_positive(*it, row.threshold)) warning = ue.time - it->time;
    }
    row.warnings.push_back(warning);
    row.ues_predictable += predictable ? 1 : 0;
  }
}

}  // namespace

std::size_t PaperRow::ues_predicted() const {
  return warnings.size() - std::count(warnings.begin(), warnings.end(), std::nullopt);
}

std::optional<Duration> PaperRow::mean_warning() const {
  if (ues_predicted() == 0) return std::nullopt;
  Duration sum{};
  for (const auto& warning : warnings) sum += warning.value_or(0s);
  return sum / ues_predicted();
}

NodeHours PaperRow::total_cost(NodeHours mitigation_cost,
                               const std::vector<NodeHours>& ue_costs) const {
  NodeHours total = mitigation_cost * mitigations;
  for (std::size_t ue = 0; ue < warnings.size(); ++ue) {
    if (!warnings[ue]) total += ue_costs[ue];
  }
  return total;
}

PaperRow paper_row(const Walk& walk, double threshold, const WalkOptions& options) {
  PaperRow row;
  row.threshold = threshold;
  count_scores(walk, row);
  find_warnings(walk, options, row);
  return row;
}

}  // namespace ueguard

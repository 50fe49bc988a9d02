// What ueguard saved, against what it spent.
#include <fmt/core.h>

#include <cmath>

#include "predictor/backtest/findings.hpp"
#include "predictor/backtest/html.hpp"
#include "predictor/domain/plural.hpp"
#include "predictor/report/tables.hpp"

namespace ueguard {
namespace {

// So many standard deviations each way hold 90%.
constexpr double kNinetyPercent = 1.645;

// Failures come by chance, so the variance of what they bring is the sum of its squares. The jobs
// of one failure, or of one outage, share their luck.
NodeHours noise_in(const ReportInputs& inputs, const JobWork& work) {
  std::map<std::size_t, double> kept;
  for (const JobLoss& loss : work.losses) {
    std::size_t failure = loss.failure;
    if (inputs.failures[failure].type == Evidence::Type::in_outage) {
      while (failure > 0 && inputs.failures[failure].type != Evidence::Type::outage) --failure;
    }
    kept[failure] += loss.kept.value;
  }
  double squares = 0;
  for (const auto& [failure, amount] : kept) squares += amount * amount;
  return {kNinetyPercent * std::sqrt(squares)};
}

void add_idle_time(Balance& balance, const ReportInputs& inputs) {
  std::unordered_map<std::string_view, const NodeState*> idle;
  const auto add = [&](const NodeState& state, Time end) {
    const TimeRange range = overlap_of({state.time, end}, *inputs.recorded);
    (state.idle == NodeState::Idle::after_ue ? balance.idle_after_ue
                                             : balance.idle_on_prediction) +=
        node_hours(1, range.to - range.from);
  };
  for (const NodeState& state : inputs.states) {
    if (const auto before = idle.extract(state.slurm_name)) add(*before.mapped(), state.time);
    if (state.idle != NodeState::Idle::no) idle.emplace(state.slurm_name, &state);
  }
  for (const auto& [name, state] : idle) add(*state, Time::max());
}

}  // namespace

std::string format_node_hours(NodeHours amount) {
  const std::string number = format_amount(amount.value);
  return number + (number == "1" ? " node-hour" : " node-hours");
}

std::optional<Balance> balance_of(const ReportInputs& inputs, const JobWork& work) {
  if (!inputs.recorded) return std::nullopt;
  Balance balance;
  for (const JobLoss& loss : work.losses) {
    balance.kept += loss.kept;
    if (loss.presumed) balance.presumed += loss.kept;
    if (loss.kept.value > 0) ++balance.rescued;
  }
  balance.noise = noise_in(inputs, work);
  balance.answered = sum_checkpoints(inputs.store, inputs.period, true);
  balance.unanswered = sum_checkpoints(inputs.store, inputs.period, false);
  add_idle_time(balance, inputs);
  return balance;
}

Verdict verdict_on(const std::optional<Balance>& balance) {
  if (!balance) return {"unknown", "No engine ran in this period, so nothing was saved or spent."};
  if (balance->kept.value == 0 && balance->spent().value == 0) {
    return {"no-action", "ueguard saved nothing and spent nothing."};
  }
  const NodeHours net = balance->net();
  if (net.value < 0) {
    return {"negative", fmt::format("The net is negative: ueguard spent {} more than it saved.",
                                    format_node_hours(net * -1))};
  }
  if (net > balance->noise && net > balance->presumed) {
    return {"saved", fmt::format("ueguard saved {} more than it spent.", format_node_hours(net))};
  }
  return {"too-small-to-tell",
          fmt::format("ueguard is {} ahead, which is too small to tell: it rests on {}.",
                      format_node_hours(net),
                      net <= balance->noise ? "the luck of " + count_of(balance->rescued, "job")
                                            : "checkpoints that no job reported")};
}

ReportTable savings_table(const std::optional<Balance>& balance) {
  ReportTable table{"savings",
                    "Saved and spent",
                    "",
                    {{"item", "Item"}, {"count", "Count"}, {"node_hours", "Node-hours"}}};
  if (!balance) return table;
  table.lead =
      "Kept is the work that a failed job had saved at ueguard's request. It assumes that the job "
      "restarts from there, that the failure would have come anyway, and that the job makes no "
      "checkpoints of its own but those it reports. A request with no answer costs what the job's "
      "checkpoints are taken to. Drains count in full. What they and steering averted cannot be "
      "seen, and counts as nothing.";
  const Balance& b = *balance;
  table.rows = {{"work kept", b.rescued, b.kept.value},
                {"of that by checkpoints that no job reported", {}, b.presumed.value},
                {"timed checkpoints", b.answered.count, 0 - b.answered.time.value},
                {"checkpoints with no answer", b.unanswered.count, 0 - b.unanswered.time.value},
                {"idle in drains after a UE", {}, 0 - b.idle_after_ue.value},
                {"idle in drains on a prediction", {}, 0 - b.idle_on_prediction.value},
                {"net", {}, b.net().value}};
  if (b.presumed.value == 0) table.rows.erase(table.rows.begin() + 1);
  std::vector<Bar> bars{
      {"Work kept", b.kept.value, format_amount(b.kept.value), "ours"},
      {"Checkpoints", b.checkpoints().value, format_amount(b.checkpoints().value), "peer"},
      {"Idle in drains", b.idle().value, format_amount(b.idle().value), "peer"}};
  if (b.rescued > 0) {
    bars[0].interval = {std::max(0.0, (b.kept - b.noise).value), (b.kept + b.noise).value};
  }
  table.chart = bar_chart("Node-hours saved and spent", bars, kWide);
  return table;
}

}  // namespace ueguard

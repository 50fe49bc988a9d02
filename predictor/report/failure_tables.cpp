// The failures of a period and their cost: by cause, partition, week, job and node.
#include <fmt/core.h>

#include <set>

#include "predictor/backtest/html.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/report/module_lives.hpp"
#include "predictor/report/tables.hpp"
#include "predictor/risk/history.hpp"

namespace ueguard {
namespace {

// The hazards' causes, and outages apart from the other failures.
constexpr std::array<std::string_view, 4> kReportedCauses{"dram", "gpu", "other", "outage"};
using SumsByCause = std::array<FailureSum, kReportedCauses.size()>;

std::size_t reported_cause(const Evidence& failure) {
  return failure.type == Evidence::Type::ue ? static_cast<std::size_t>(failure.cause) : 3;
}

FailureSum& operator+=(FailureSum& sum, const FailureSum& more) {
  return sum = {sum.failures + more.failures, sum.watched + more.watched, sum.jobs + more.jobs,
                sum.lost + more.lost};
}

FailureSum total_of(const SumsByCause& sums) {
  FailureSum total;
  for (const FailureSum& sum : sums) total += sum;
  return total;
}

// 1970 began on a Thursday.
Time monday_of(Time time) { return std::chrono::floor<Weeks>(time + Days(3)) - Days(3); }

std::vector<ReportColumn> columns_by_cause(ReportColumn key) {
  return {std::move(key),         {"failures", "Failures"},
          {"dram", "DRAM"},       {"gpu", "GPU"},
          {"other", "Other"},     {"outages", "Outages"},
          {"jobs", "Jobs ended"}, {"lost_node_hours", "Node-hours lost"}};
}

// With no source for a cause, nothing says that it had no failures.
ReportValue known_count(const ReportInputs& inputs, TimeRange range, const SumsByCause& sums,
                        std::size_t cause) {
  const Watch& watch = inputs.watches[kCauses[std::min(cause, kCauses.size() - 1)]];
  const std::uint64_t count = sums[cause].failures;
  return count > 0 || watch.between(range.from, range.to) > 0s ? count : ReportValue();
}

void add_cost(std::vector<ReportValue>& row, const FailureSum& sum, bool recorded) {
  const bool known = sum.watched + sum.jobs > 0 || (recorded && sum.failures == 0);
  row.insert(row.end(), {known ? sum.jobs : ReportValue(), known ? sum.lost.value : ReportValue()});
}

std::vector<ReportValue> row_by_cause(const ReportInputs& inputs, TimeRange range, std::string key,
                                      const SumsByCause& sums) {
  const FailureSum total = total_of(sums);
  std::vector<ReportValue> row{std::move(key), total.failures};
  for (std::size_t i = 0; i < sums.size(); ++i) row.push_back(known_count(inputs, range, sums, i));
  add_cost(row, total, inputs.recorded && share_within(range, *inputs.recorded) > 0);
  return row;
}

template <class Key>
std::vector<std::pair<Key, SumsByCause>> most_failures_first(
    const std::map<Key, SumsByCause>& all) {
  std::vector<std::pair<Key, SumsByCause>> ranked(all.begin(), all.end());
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) {
    return total_of(a.second).failures > total_of(b.second).failures;
  });
  return ranked;
}

}  // namespace

FailureTables::FailureTables(const ReportInputs& inputs, const JobWork& work)
    : inputs_(inputs), work_(work), sums_(inputs.failures.size()) {
  for (const JobLoss& loss : work.losses) sums_[loss.failure] += {0, 0, 1, loss.lost};
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (inputs.failures[i].type == Evidence::Type::in_outage) continue;
    sums_[i].failures = 1;
    sums_[i].watched = sums_[i].jobs > 0 || inputs.was_watched(inputs.failures[i].time) ? 1 : 0;
  }
}

template <class SumFor>
void FailureTables::add_up(SumFor sum_for) const {
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (holds(inputs_.period, inputs_.failures[i].time)) sum_for(inputs_.failures[i]) += sums_[i];
  }
}

FailureSum FailureTables::total() const {
  FailureSum total;
  add_up([&](const Evidence&) -> FailureSum& { return total; });
  return total;
}

std::uint64_t FailureTables::ended_no_job() const {
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    const Evidence& failure = inputs_.failures[i];
    // Slurm ends the jobs of a node that has died.
    const bool may_hang = failure.cause != CauseKind::other;
    if (may_hang && holds(inputs_.period, failure.time) && sums_[i].jobs == 0)
      count += sums_[i].watched;
  }
  return count;
}

ReportTable FailureTables::causes() const {
  SumsByCause sums;
  add_up([&](const Evidence& failure) -> FailureSum& { return sums[reported_cause(failure)]; });
  ReportTable table{
      "causes",
      "Failures by cause",
      "A node's UEs and deaths within an hour are one failure, and so is an outage of "
      "many nodes. The cost is known for those that an engine watched.",
      {{"cause", "Cause"},
       {"failures", "Failures"},
       {"watched", "Watched"},
       {"jobs", "Jobs ended"},
       {"lost_node_hours", "Node-hours lost"}}};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const FailureSum& sum = sums[i];
    const ReportValue count = known_count(inputs_, inputs_.period, sums, i);
    const bool known = count != ReportValue();
    table.rows.push_back({std::string(kReportedCauses[i]), count, known ? sum.watched : count});
    add_cost(table.rows.back(), sum, known && inputs_.recorded);
  }
  return table;
}

ReportTable FailureTables::partitions() const {
  ReportTable table{"partitions", "Failures by partition", "",
                    columns_by_cause({"partition", "Partition"})};
  if (inputs_.states.empty()) return table;
  table.lead = "A failure counts in each partition of its nodes, and lost work in that of its job.";
  std::map<std::string, SumsByCause> sums;
  // The latest outage, and the partitions that it has reached.
  std::size_t outage = 0;
  std::set<std::string_view> reached;
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    const Evidence& failure = inputs_.failures[i];
    if (failure.type == Evidence::Type::outage) {
      outage = i;
      reached.clear();
    }
    const bool is_alone = failure.type == Evidence::Type::ue;
    const std::size_t first = is_alone ? i : outage;
    if (!holds(inputs_.period, inputs_.failures[first].time)) continue;
    const NodeState* state = inputs_.state_of(failure.node, failure.time);
    const bool has_any = state != nullptr && !state->partitions.empty();
    for (const auto name : split(has_any ? std::string_view(state->partitions) : "(none)", ',')) {
      if (!is_alone && !reached.insert(name).second) continue;
      sums[std::string(name)][reported_cause(failure)] += {1, sums_[first].watched, 0, {}};
    }
  }
  for (const JobLoss& loss : work_.losses) sums[loss.run.partition][0] += {0, 0, 1, loss.lost};
  for (const auto& [name, of_causes] : most_failures_first(sums)) {
    table.rows.push_back(row_by_cause(inputs_, inputs_.period, name, of_causes));
  }
  return table;
}

ReportTable FailureTables::weeks() const {
  std::map<Time, SumsByCause> sums;
  const TimeRange period = inputs_.period;
  for (Time time = period.from; time < period.to; time = monday_of(time) + Weeks(1)) {
    sums[monday_of(time)];
  }
  add_up([&](const Evidence& failure) -> FailureSum& {
    return sums[monday_of(failure.time)][reported_cause(failure)];
  });
  ReportTable table{"weeks", "Failures by week",
                    "Weeks start on Monday, in UTC. The first and the last may be partial.",
                    columns_by_cause({"week", "Week"})};
  std::vector<std::string> labels;
  std::vector<Curve> layers{{"DRAM", "ours", {}}, {"GPU", "other", {}}, {"other", "peer", {}}};
  for (const auto& [monday, week] : sums) {
    labels.push_back(format_time(monday).substr(0, 10));
    table.rows.push_back(row_by_cause(inputs_, overlap_of(period, {monday, monday + Weeks(1)}),
                                      labels.back(), week));
    layers[0].values.push_back(week[0].failures);
    layers[1].values.push_back(week[1].failures);
    layers[2].values.push_back(week[2].failures + week[3].failures);
  }
  std::reverse(table.rows.begin(), table.rows.end());
  if (labels.size() > 1) table.chart = column_chart(table.title, labels, layers, kWide);
  return table;
}

ReportTable FailureTables::losses() const {
  ReportTable table{"losses",
                    "Jobs that failures ended",
                    "Lost is the time from a job's last checkpoint to its end, in node-hours.",
                    {{"time", "Time"},
                     {"cause", "Cause"},
                     {"node", "Node"},
                     {"host", "Host"},
                     {"job", "Job"},
                     {"name"},
                     {"user", "User"},
                     {"partition", "Partition"},
                     {"nodes", "Nodes"},
                     {"lost_node_hours", "Lost"},
                     {"kept_node_hours", "Kept"}}};
  if (work_.losses.empty()) table.lead = inputs_.recorded ? "There were none." : "";
  std::vector<const JobLoss*> ranked;
  for (const JobLoss& loss : work_.losses) ranked.push_back(&loss);
  std::stable_sort(ranked.begin(), ranked.end(), [](const JobLoss* a, const JobLoss* b) {
    return a->lost + a->kept > b->lost + b->kept;
  });
  for (const JobLoss* loss : ranked) {
    const Evidence& failure = inputs_.failures[loss->failure];
    const JobRun& run = loss->run;
    table.rows.push_back({failure.time, std::string(kReportedCauses[reported_cause(failure)]),
                          inputs_.node_name(failure.node), inputs_.fleet.nodes[failure.node],
                          run.job, run.name, run.user, run.partition, run.size, loss->lost.value,
                          loss->kept.value});
  }
  return table;
}

ReportTable FailureTables::nodes() const {
  std::map<std::string, SumsByCause> sums;
  std::map<std::string, const Evidence*> last;
  FailureSum outages;
  add_up([&](const Evidence& failure) -> FailureSum& {
    if (failure.type != Evidence::Type::ue) return outages;
    const std::string node = inputs_.node_name(failure.node);
    last[node] = &failure;
    return sums[node][reported_cause(failure)];
  });
  const std::vector<Time> repaired = last_replacements(inputs_.fleet);
  ReportTable table{"nodes", "Nodes that fail again and again",
                    "Those with two failures or more, outages aside. Those that have had a new "
                    "module since come last.",
                    columns_by_cause({"node", "Node"})};
  for (ReportColumn& column : table.columns) {
    if (column.name == "outages" || column.name == "jobs") column.heading = {};
  }
  table.columns.insert(table.columns.begin() + 1, {"host", "Host"});
  table.columns.insert(table.columns.end(),
                       {{"last_failure", "Last failure"}, {"last_replacement", "Last new module"}});
  auto ranked = most_failures_first(sums);
  std::stable_partition(ranked.begin(), ranked.end(), [&](const auto& node) {
    return repaired[last[node.first]->node] < last[node.first]->time;
  });
  for (const auto& [node, of_causes] : ranked) {
    if (total_of(of_causes).failures < 2) continue;
    auto& row = table.rows.emplace_back(row_by_cause(inputs_, inputs_.period, node, of_causes));
    row.insert(row.begin() + 1, inputs_.fleet.nodes[last[node]->node]);
    const Time repair = repaired[last[node]->node];
    row.insert(row.end(), {last[node]->time, repair != Time::min() ? repair : ReportValue()});
  }
  if (table.rows.empty()) table.lead = "No node failed twice.";
  return table;
}

}  // namespace ueguard

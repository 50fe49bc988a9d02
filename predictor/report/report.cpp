#include "predictor/report/report.hpp"

#include <fmt/core.h>

#include <future>

#include "predictor/backtest/findings.hpp"
#include "predictor/domain/plural.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/engine/failures.hpp"
#include "predictor/report/module_lives.hpp"
#include "predictor/report/tables.hpp"
#include "predictor/risk/history.hpp"

namespace ueguard {
namespace {

struct Totals {
  FailureSum failures;
  std::optional<Balance> balance;
  Usage usage;
  // From the engine's first review to its last, and the time of that in which none came.
  NodeHours machine;
  Duration unwatched{};
  std::uint64_t to_replace = 0;
  std::uint64_t failed_in_place = 0;
  std::uint64_t ended_no_job = 0;
};

void add_machine_time(Totals& totals, const ReportInputs& inputs) {
  Duration watched{};
  for (const WatchedHour& hour : inputs.hours) {
    const double share = share_within(hour.range, *inputs.recorded);
    watched += (hour.range.to - hour.range.from) * share;
    for (const GradeTally& grade : hour.grades) totals.machine += grade.time * share;
  }
  const Duration whole = inputs.recorded->to - inputs.recorded->from;
  totals.unwatched = whole - watched;
  if (watched > 0s) totals.machine = totals.machine * (whole / watched);
}

std::string percent_of(NodeHours part, NodeHours whole) {
  return format_number(whole.value > 0 ? 100 * (part / whole) : 0) + "%";
}

std::vector<std::string> details_of(const Totals& totals) {
  const FailureSum& sum = totals.failures;
  std::vector<std::string> details{
      fmt::format("There {} {} failure{}.", sum.failures == 1 ? "was" : "were",
                  format_amount(sum.failures), sum.failures == 1 ? "" : "s")};
  if (sum.watched + sum.jobs > 0) {
    details.push_back(fmt::format("Failures ended {} and cost {}.", count_of(sum.jobs, "job"),
                                  format_node_hours(sum.lost)));
  }
  if (const auto& balance = totals.balance) {
    details.push_back(fmt::format(
        "Requested checkpoints kept {} and took {}, and drained nodes stood idle for {}.",
        format_node_hours(balance->kept), format_amount(balance->checkpoints().value),
        format_amount(balance->idle().value)));
    const NodeHours covered = totals.usage.protected_work;
    details.push_back(
        fmt::format("Jobs ran for {}, of which {} were protected: {} of the machine's time.",
                    format_node_hours(totals.usage.worked),
                    percent_of(covered, totals.usage.worked), percent_of(covered, totals.machine)));
  }
  const auto [all, failed] = std::pair(totals.to_replace, totals.failed_in_place);
  details.push_back(
      all == 0 ? "No module needs replacing."
               : fmt::format("The list to replace has {} module{}, of which {} failed.",
                             format_amount(all), all == 1 ? "" : "s", format_amount(failed)));
  return details;
}

std::vector<std::string> cautions_on(const Totals& totals, const ReportInputs& inputs, Time now) {
  constexpr std::uint64_t kFewRescues = 5;
  std::vector<std::string> cautions = inputs.store.losses();
  for (std::string& loss : cautions) loss = fmt::format("Figures may be missing: {}.", loss);
  const TimeRange all = inputs.store.span().value_or(inputs.history);
  if (all.from < inputs.history.from || all.to > inputs.history.to) {
    if (const auto wrong = wrong_dates(inputs.store, now + kClockSkew))
      cautions.push_back("Some events are " + *wrong + ".");
  }
  if (inputs.wrong_clock) {
    cautions.push_back(fmt::format(
        "The controller's clock was wrong for a time, and read {}. That time is left out.",
        format_time(*inputs.wrong_clock)));
  }
  if (!totals.balance) {
    cautions.emplace_back(
        "Only a running engine sees Slurm's jobs and partitions, so this report cannot tell what "
        "the failures cost, or whose work was unprotected. `ueguard backtest` estimates the cost, "
        "and "
        "what ueguard would have saved.");
    return cautions;
  }
  if (const std::uint64_t unknown = totals.failures.failures - totals.failures.watched) {
    cautions.push_back(fmt::format("The cost of {} is not known, since no engine was watching.",
                                   count_of(unknown, "failure")));
  }
  if (totals.ended_no_job > 0) {
    cautions.push_back(
        fmt::format("After {} in DRAM or a GPU, no job failed within {}. A job that hung for "
                    "longer is not counted, so the cost may be higher.",
                    count_of(totals.ended_no_job, "failure"), format_roughly(kEndsWithin)));
  }
  if (totals.unwatched >= 1h) {
    cautions.push_back(fmt::format("No engine watched for {}. Jobs that ran only then are missing.",
                                   format_roughly(totals.unwatched)));
  }
  const Balance& balance = *totals.balance;
  if (balance.net().value < 0 &&
      (balance.rescued < kFewRescues || balance.net() * -1 < balance.noise)) {
    cautions.push_back(fmt::format(
        "Checkpoints pay off only when a failure comes, and they kept work for {}. That is too few "
        "to tell whether they pay in the long run.",
        count_of(balance.rescued, "job")));
  }
  return cautions;
}

ReportTable summary_table(const Totals& totals, const ReportInputs& inputs,
                          const Verdict& verdict) {
  ReportTable table{"summary", "Summary", "", {}, {{}}};
  const auto add = [&](const char* name, ReportValue value) {
    table.columns.push_back({name});
    table.rows[0].push_back(std::move(value));
  };
  const auto add_recorded = [&](const char* name, NodeHours amount) {
    add(name, totals.balance ? amount.value : ReportValue());
  };
  const Balance balance = totals.balance.value_or(Balance());
  add("since", inputs.period.from);
  add("until", inputs.period.to);
  add("verdict", verdict.word);
  add("failures", totals.failures.failures);
  add("watched", totals.failures.watched);
  add("jobs", totals.balance ? totals.failures.jobs : ReportValue());
  add_recorded("lost_node_hours", totals.failures.lost);
  add_recorded("kept_node_hours", balance.kept);
  add_recorded("checkpoint_node_hours", balance.checkpoints());
  add_recorded("idle_node_hours", balance.idle());
  add_recorded("net_node_hours", balance.net());
  add_recorded("noise_node_hours", balance.noise);
  add_recorded("machine_node_hours", totals.machine);
  add_recorded("protected_node_hours", totals.usage.protected_work);
  add_recorded("unprotected_node_hours", totals.usage.unprotected());
  add("to_replace", totals.to_replace);
  return table;
}

SiteReport report_from(const ReportInputs& inputs, Time now) {
  auto replayed = std::async(std::launch::async, [&] { return replayed_tables(inputs); });
  const JobWork work = job_work_in(inputs);
  const FailureTables failures(inputs, work);
  const ModuleLives lives(inputs);
  const auto [replacements, failed_in_place] = replacement_list(inputs, lives);
  Totals totals{
      failures.total(), balance_of(inputs, work), work.all, {}, {}, replacements.rows.size(),
      failed_in_place,  failures.ended_no_job()};
  if (inputs.recorded) add_machine_time(totals, inputs);
  const Verdict verdict = verdict_on(totals.balance);
  SiteReport report{
      inputs.period,
      verdict.sentence,
      details_of(totals),
      cautions_on(totals, inputs, now),
      {summary_table(totals, inputs, verdict), savings_table(totals.balance), failures.causes(),
       failures.partitions(), failures.weeks(), failures.losses(),
       unprotected_jobs_table(inputs, work), unprotected_users_table(inputs, work), replacements,
       failures.nodes(), parts_table(inputs, lives), grades_table(inputs)}};
  for (ReportTable& table : replayed.get()) report.tables.push_back(std::move(table));
  if (inputs.period.from == inputs.period.to) {
    report.verdict = "The store has nothing from this period.";
    report.details.clear();
    if (inputs.history.from < inputs.history.to) {
      report.details.push_back(fmt::format("It runs from {} to {}.",
                                           format_time(inputs.history.from),
                                           format_time(inputs.history.to)));
    }
  } else if (!totals.balance) {
    // With no saving to speak of, the failures are the news.
    std::swap(report.verdict, report.details.front());
  }
  return report;
}

}  // namespace

SiteReport report_on(const Store& store, TimeRange period, Time now) {
  SiteReport report;
  store.reading([&] { report = report_from(ReportInputs(store, period, now), now); });
  return report;
}

std::string period_of(const SiteReport& report) {
  if (report.period.from == report.period.to) return "no records";
  return format_time(report.period.from) + " to " + format_time(report.period.to);
}

std::size_t rows_shown(const ReportTable& table, std::size_t limit) {
  constexpr std::array kShort{"savings", "causes", "grades", "forecasts", "hazards"};
  const bool is_short = std::find(kShort.begin(), kShort.end(), table.name) != kShort.end();
  return is_short ? table.rows.size() : std::min(table.rows.size(), limit);
}

std::string rows_left_out(const ReportTable& table, std::size_t shown) {
  return fmt::format("And {} more: ueguard report --table {}",
                     format_amount(table.rows.size() - shown), table.name);
}

bool is_for_people(const ReportTable& table, std::size_t column) {
  // A host comes after its node, and most sites call both the same.
  const bool is_host = table.columns[column].name == "host";
  return !table.columns[column].heading.empty() &&
         std::any_of(table.rows.begin(), table.rows.end(), [&](const auto& row) {
           if (is_host) return row[column] != row[column - 1];
           return row[column] != ReportValue() && row[column] != ReportValue("");
         });
}

}  // namespace ueguard

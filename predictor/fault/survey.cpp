#include "predictor/fault/survey.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <set>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/fault/bytes.hpp"
#include "predictor/fault/outside_files.hpp"
#include "predictor/fault/workers.hpp"
#include "predictor/learn/dataset.hpp"

namespace ueguard {
namespace {

// Clocks are noisy, so short runs get this much beyond twice their time. Calls are counted exactly.
constexpr double kSpareCpuSeconds = 0.05;
constexpr double kSpareSeconds = 2;
// Threads and ranks that wait by spinning use CPU time at the scheduler's whim.
constexpr double kSpinningFactor = 4;
// Of the whole command's CPU time, an unmodified program has at least this.
constexpr double kLeastProgramShare = 0.1;

struct RankReport {
  std::uint32_t rank;
  fault_report report;
};

Run run_clean(const Program& program) {
  const auto work = [&](std::size_t, const Post& post) {
    Launcher launcher(program);
    const Run run = launcher.run({}, {});
    if (run.ending.status != 0) throw Error("with no fault, " + launcher.describe(run.ending));
    for (const auto& [rank, reports] : run.reports) {
      for (const fault_report& report : reports) post(bytes_of(RankReport{rank, report}));
    }
    post(bytes_of(run.ending));
  };
  Run run;
  run_workers(1, work, [&](std::string_view message) {
    if (message.size() == sizeof(Ending)) {
      run.ending = from_bytes<Ending>(message);
    } else {
      const auto news = from_bytes<RankReport>(message);
      run.reports[news.rank].push_back(news.report);
    }
  });
  return run;
}

template <class Visit>
void each_report(const ReportsByRank& reports, fault_news news, Visit visit) {
  for (const auto& [rank, from_rank] : reports) {
    for (const fault_report& report : from_rank) {
      if (report.news == news) visit(rank, report);
    }
  }
}

std::vector<NamedResult> results_in(const ReportsByRank& reports) {
  std::vector<NamedResult> results;
  each_report(reports, FAULT_RESULT, [&](std::uint32_t, const fault_report& report) {
    results.push_back({report.name, report.result.value, report.result.tolerance});
  });
  return results;
}

// The names in one kind of news, sorted. Each rank's list in `numbers` gets their places.
std::vector<std::string> gather_names(const ReportsByRank& reports, fault_news news, Survey& survey,
                                      std::vector<std::uint32_t> RankSurvey::*numbers) {
  std::set<std::string> distinct;
  each_report(reports, news, [&](auto, const fault_report& named) { distinct.insert(named.name); });
  std::vector<std::string> names(distinct.begin(), distinct.end());
  each_report(reports, news, [&](std::uint32_t rank, const fault_report& named) {
    std::vector<std::uint32_t>& places = survey.ranks[rank].*numbers;
    places.resize(std::max<std::size_t>(places.size(), named.index + 1));
    places[named.index] = place_among(names, named.name);
  });
  return names;
}

void measure_exposure(const Run& run, Survey& survey) {
  double resident = 0;
  for (const auto& [rank, reports] : run.reports) {
    std::array<double, FAULT_MOST_STRUCTURES> paged_bytes{};
    double most_resident = 0;
    for (const fault_report& report : reports) {
      if (report.news == FAULT_NAMED) paged_bytes.at(report.index) = report.size.paged_bytes;
    }
    const RankSurvey& process = survey.ranks[rank];
    for (std::size_t i = 0; i + 1 < process.spans.size(); ++i) {
      const fault_span& span = process.spans[i];
      double named = 0;
      for (std::size_t own = 0; own < process.structures.size(); ++own) {
        if (span.stage == FAULT_NO_STAGE || (span.paged >> own & 1) == 0) continue;
        named += paged_bytes[own];
        survey.deck.structures[process.structures[own]].exposure.at(span.stage) +=
            paged_bytes[own] * (process.spans[i + 1].seconds - span.seconds);
      }
      // Named pages that were never touched are not resident.
      most_resident = std::max({most_resident, named, static_cast<double>(span.resident_bytes)});
    }
    resident += most_resident;
  }
  for (DeckStructure& structure : survey.deck.structures) {
    for (double& share : structure.exposure) share /= std::max(resident, 1.0) * run.ending.seconds;
  }
}

std::size_t count_started_ranks(const Run& run) {
  std::set<std::uint32_t> started;
  each_report(run.reports, FAULT_STARTED, [&](std::uint32_t rank, const fault_report&) {
    if (started.insert(rank).second) return;
    throw Error("two processes of one rank run the program; run one program, once");
  });
  return started.size();
}

// Shells and launchers load the library too. The program is the one with the most CPU time.
std::uint64_t keep_only_program(Run& run) {
  std::map<std::uint64_t, std::map<std::uint32_t, double>> seconds_by_rank;
  each_report(run.reports, FAULT_SPAN, [&](std::uint32_t rank, const fault_report& report) {
    seconds_by_rank[report.program][rank] = report.span.seconds;
  });
  std::pair<double, std::uint64_t> busiest;
  for (const auto& [program, by_rank] : seconds_by_rank) {
    double seconds = 0;
    for (const auto& [rank, own] : by_rank) seconds += own;
    busiest = std::max(busiest, {seconds, program});
  }
  if (busiest.second == 0 || busiest.first < kLeastProgramShare * run.ending.cpu_seconds) {
    throw Error(
        "the program did not load ueguard's library; it must be linked dynamically, and its "
        "launcher must pass on LD_PRELOAD and " FAULT_FOLDER_VARIABLE);
  }
  for (auto& [rank, reports] : run.reports) {
    const auto is_foreign = [&](const fault_report& report) {
      return report.program != busiest.second && report.news != FAULT_RESULT;
    };
    reports.erase(std::remove_if(reports.begin(), reports.end(), is_foreign), reports.end());
  }
  count_started_ranks(run);
  return busiest.second;
}

void require_calls(const Run& run, const Survey& survey) {
  bool has_progress = false;
  each_report(run.reports, FAULT_SPAN, [&](std::uint32_t, const fault_report& report) {
    has_progress |= report.span.stage != FAULT_NO_STAGE;
  });
  if (count_started_ranks(run) == 0) {
    throw Error(
        "the program made no fault calls; say with --result what to compare, or let an annotated "
        "program's launcher pass on " FAULT_FOLDER_VARIABLE);
  }
  if (survey.deck.results.empty()) throw Error("the program never calls ueguard_result()");
  if (survey.deck.structures.empty()) throw Error("the program names no structure");
  if (!has_progress) {
    throw Error("the program calls neither ueguard_step() nor ueguard_converging()");
  }
  if (survey.deck.features.size() > FAULT_MOST_OWN) throw Error("the ranks set over 16 features");
  for (const NamedResult& result : survey.deck.results) {
    if (std::isfinite(result.value) && result.tolerance >= 0) continue;
    throw Error(fmt::format("the result {} is {:g}, with a tolerance of {:g}", quote(result.name),
                            result.value, result.tolerance));
  }
}

Survey read_survey(Run run, const Program& program, const std::string& deck) {
  Survey survey;
  survey.deck.name = deck;
  survey.deck.arena = program.arena;
  survey.seconds = run.ending.seconds;
  survey.cpu_seconds = run.ending.cpu_seconds;
  if (program.rules) survey.deck.program = keep_only_program(run);
  for (auto& name : gather_names(run.reports, FAULT_NAMED, survey, &RankSurvey::structures)) {
    survey.deck.structures.push_back({std::move(name), {}});
  }
  survey.deck.features = gather_names(run.reports, FAULT_FEATURE, survey, &RankSurvey::features);
  survey.deck.results = results_in(run.reports);
  each_report(run.reports, FAULT_SPAN, [&](std::uint32_t rank, const fault_report& report) {
    survey.ranks[rank].spans.push_back(report.span);
  });
  if (program.rules) {
    for (const auto& [rank, process] : survey.ranks) {
      survey.deck.cpu_seconds = std::max(survey.deck.cpu_seconds, process.spans.back().seconds);
    }
    // A rank on another node is not among the command's own processes.
    survey.cpu_seconds = std::max(survey.cpu_seconds, survey.deck.cpu_seconds);
    return survey;
  }
  require_calls(run, survey);
  measure_exposure(run, survey);
  return survey;
}

}  // namespace

bool Survey::may_fork() const {
  return ranks.size() == 1 && ranks.begin()->second.spans.back().threads <= 1;
}

fault_orders Survey::limits(std::uint32_t rank) const {
  const std::vector<fault_span>& spans = ranks.at(rank).spans;
  std::uint32_t threads = spans.back().threads;
  if (deck.program == 0) {
    for (const fault_span& span : spans) threads = std::max(threads, span.threads);
  }
  fault_orders orders{};
  orders.rank = rank;
  orders.program = deck.program;
  orders.most_calls = 2 * (spans.back().call - 1);
  orders.most_seconds = 2 * seconds + kSpareSeconds;
  orders.most_cpu_seconds = ranks.size() == 1 && threads <= 1
                                ? 2 * cpu_seconds + kSpareCpuSeconds
                                : kSpinningFactor * cpu_seconds + threads * orders.most_seconds;
  return orders;
}

Outcome Survey::judge(const ReportsByRank& reports, const Ending& ending) const {
  // The library's own alarms send SIGKILL, which a shell reports as an exit status.
  bool slow = ending.timed_out ||
              (WIFSIGNALED(ending.status) ? WTERMSIG(ending.status) == SIGKILL
                                          : WEXITSTATUS(ending.status) == 128 + SIGKILL);
  each_report(reports, FAULT_OVERRAN, [&](std::uint32_t, const fault_report&) { slow = true; });
  if (slow) return Outcome::slow;
  if (ending.status != 0) return Outcome::crashed;
  return agrees(results_in(reports), deck.results) ? Outcome::innocuous : Outcome::wrong;
}

std::optional<fault_site> Survey::record(Trial& trial, const ReportsByRank& reports,
                                         const Ending& ending) const {
  const auto site_in = [&](fault_news news) {
    std::optional<fault_site> site;
    each_report(reports, news, [&](auto, const fault_report& report) { site = report.site; });
    return site;
  };
  const auto untried = site_in(FAULT_UNTRIED), touch = site_in(FAULT_TOUCHED);
  std::optional<fault_site> site = untried ? untried : site_in(FAULT_STRUCK);
  if (!site || (deck.program == 0 && site->signature.stage >= FAULT_STAGES)) return std::nullopt;
  // The handler sees an unmodified program's memory as it is at the touch.
  if (touch && deck.program != 0) site = touch;
  trial.outcome = untried ? Outcome::untried : judge(reports, ending);
  const bool is_watched = deck.program != 0 || trial.kind == FAULT_PAGE_LOSS;
  trial.touched = touch || !is_watched || trial.outcome != Outcome::innocuous;
  trial.signature = site->signature;
  trial.signature.owns = static_cast<std::uint32_t>(deck.features.size());
  std::fill_n(trial.signature.own, FAULT_MOST_OWN, kUnknownValue);
  const std::vector<std::uint32_t>& places = ranks.at(trial.rank).features;
  for (std::size_t i = 0; i < std::min<std::size_t>(site->signature.owns, places.size()); ++i) {
    trial.signature.own[places[i]] = site->signature.own[i];
  }
  if (deck.program == 0) return site;
  set_name(trial.structure, site->structure);
  set_name(trial.instruction, site->is_irreplaceable ? "" : site->instruction);
  const double quarter = FAULT_STEP_STAGES * site->signature.seconds / deck.cpu_seconds;
  trial.signature.stage =
      FAULT_SOLVER_STAGES + static_cast<std::uint32_t>(std::clamp(quarter, 0.0, 3.0));
  return site;
}

Survey survey_program(const Program& program, const std::string& deck) {
  try {
    const Run first = run_clean(program);
    const ChangeTimes outputs = outside_files(first);
    Survey survey = read_survey(first, program, deck);
    const Run second = run_clean(program);
    require_unchanged(outputs, outside_files(second));
    Survey other = read_survey(second, program, deck);
    // The quicker run was the less disturbed, so its spans are the truer.
    if (program.rules ? other.cpu_seconds < survey.cpu_seconds : other.seconds < survey.seconds) {
      std::swap(survey, other);
    }
    if (!agrees(other.deck.results, survey.deck.results)) {
      throw Error("two runs with no fault differ by more than the tolerance of their results");
    }
    survey.seconds = std::max(survey.seconds, other.seconds);
    survey.cpu_seconds = std::max(survey.cpu_seconds, other.cpu_seconds);
    return survey;
  } catch (const Error& error) {
    throw InputError(deck, 0, error.what());
  }
}

}  // namespace ueguard

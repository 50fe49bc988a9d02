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
#include "predictor/fault/workers.hpp"
#include "predictor/learn/dataset.hpp"

namespace ueguard {
namespace {

// Clocks are noisy, so short runs get this much beyond twice their time. Calls are counted exactly.
constexpr double kSpareCpuSeconds = 0.05;
constexpr double kSpareSeconds = 2;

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

void require_calls(const Run& run, const Survey& survey) {
  std::set<std::uint32_t> started;
  each_report(run.reports, FAULT_STARTED, [&](std::uint32_t rank, const fault_report&) {
    if (started.insert(rank).second) return;
    throw Error("two processes of one rank call libueguard; run one program, once");
  });
  bool has_progress = false;
  each_report(run.reports, FAULT_SPAN, [&](std::uint32_t, const fault_report& report) {
    has_progress |= report.span.stage != FAULT_NO_STAGE;
  });
  if (started.empty()) {
    throw Error(
        "the program made no fault calls; see ueguard_fault(3), and let its launcher pass "
        "on " FAULT_FOLDER_VARIABLE);
  }
  if (survey.deck.results.empty()) throw Error("the program never calls ueguard_result()");
  if (survey.deck.structures.empty()) throw Error("the program names no structure");
  if (!has_progress) {
    throw Error("the program calls neither ueguard_step() nor ueguard_converging()");
  }
  if (survey.deck.features.size() > FAULT_MOST_OWN) throw Error("the ranks set over 16 features");
  for (const NamedResult& result : survey.deck.results) {
    if (std::isfinite(result.value) && result.tolerance >= 0) continue;
    throw Error(fmt::format("the result {} is {}, with a tolerance of {}", quote(result.name),
                            result.value, result.tolerance));
  }
}

Survey read_survey(const Run& run, const std::string& deck) {
  Survey survey;
  survey.deck.name = deck;
  for (auto& name : gather_names(run.reports, FAULT_NAMED, survey, &RankSurvey::structures)) {
    survey.deck.structures.push_back({std::move(name), {}});
  }
  survey.deck.features = gather_names(run.reports, FAULT_FEATURE, survey, &RankSurvey::features);
  survey.deck.results = results_in(run.reports);
  each_report(run.reports, FAULT_SPAN, [&](std::uint32_t rank, const fault_report& report) {
    survey.ranks[rank].spans.push_back(report.span);
  });
  require_calls(run, survey);
  measure_exposure(run, survey);
  return survey;
}

}  // namespace

fault_orders Survey::limits(std::uint32_t rank) const {
  const std::vector<fault_span>& spans = ranks.at(rank).spans;
  // Threads and ranks that wait by spinning use CPU time at the scheduler's whim.
  const auto threaded = [](const fault_span& span) { return span.threads > 1; };
  const bool alone = ranks.size() == 1 && std::none_of(spans.begin(), spans.end(), threaded);
  fault_orders orders{};
  orders.rank = rank;
  orders.most_calls = 2 * (spans.back().call - 1);
  orders.most_cpu_seconds = alone ? 2 * cpu_seconds + kSpareCpuSeconds : 0;
  orders.most_seconds = 2 * seconds + kSpareSeconds;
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

void Survey::record(Trial& trial, const ReportsByRank& reports, const Ending& ending) const {
  const RankSurvey& process = ranks.at(trial.rank);
  each_report(reports, FAULT_STRUCK, [&](std::uint32_t, const fault_report& report) {
    const fault_signature& struck = report.signature;
    if (struck.stage >= FAULT_STAGES) return;
    const std::uint32_t structure = trial.signature.structure;
    trial.signature = struck;
    trial.signature.structure = structure;
    trial.signature.owns = static_cast<std::uint32_t>(deck.features.size());
    std::fill_n(trial.signature.own, FAULT_MOST_OWN, kUnknownValue);
    for (std::size_t i = 0; i < std::min<std::size_t>(struck.owns, process.features.size()); ++i) {
      trial.signature.own[process.features[i]] = struck.own[i];
    }
    trial.outcome = judge(reports, ending);
  });
}

Survey survey_program(const Program& program, const std::string& deck) {
  try {
    const Run first = run_clean(program);
    Survey survey = read_survey(first, deck);
    const Run second = run_clean(program);
    Survey other = read_survey(second, deck);
    // The quicker run was the less disturbed, so its spans are the truer.
    if (second.ending.seconds < first.ending.seconds) std::swap(survey, other);
    if (!agrees(other.deck.results, survey.deck.results)) {
      throw Error("two runs with no fault differ by more than the tolerance of their results");
    }
    survey.seconds = std::max(first.ending.seconds, second.ending.seconds);
    survey.cpu_seconds = std::max(first.ending.cpu_seconds, second.ending.cpu_seconds);
    return survey;
  } catch (const Error& error) {
    throw InputError(deck, 0, error.what());
  }
}

}  // namespace ueguard

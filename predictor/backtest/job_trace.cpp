#include "predictor/backtest/job_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/learn/random.hpp"

namespace ueguard {
namespace {

// SWF has only comments and numbers, while sacct's header has names.
bool looks_like_swf(std::string_view start) {
  const std::vector<std::string_view> lines = split(start.substr(0, 1 << 16), '\n');
  return std::none_of(lines.begin(), lines.end(), [](std::string_view line) {
    return !starts_with(trim(line), ";") &&
           (contains(lowercase(line), "jobid") || contains(lowercase(line), "start"));
  });
}

std::uint32_t most_nodes_in_use(const std::vector<TraceJob>& jobs) {
  std::vector<std::pair<Time, std::int64_t>> steps;
  for (const TraceJob& job : jobs) {
    steps.emplace_back(job.start, job.nodes);
    steps.emplace_back(job.start + job.run, -std::int64_t{job.nodes});
  }
  std::sort(steps.begin(), steps.end());
  std::int64_t in_use = 0;
  std::int64_t most = 0;
  for (const auto& step : steps) most = std::max(most, in_use += step.second);
  return std::min<std::int64_t>(most, kMostMachineNodes);
}

}  // namespace

JobTrace read_job_trace(const std::string& path, const TraceOptions& options) {
  TextInput input(path);
  JobTrace trace =
      looks_like_swf(input.peek()) ? read_swf(input, options) : read_sacct(input, options);
  trace.source = input.name();
  if (trace.jobs.empty()) {
    std::string cause = "holds no job that ran; steps, whose JobID has a dot, do not count.";
    for (const std::string& gap : describe(trace.gaps)) cause += " " + gap;
    throw InputError(input.name(), 0, cause);
  }
  std::stable_sort(trace.jobs.begin(), trace.jobs.end(),
                   [](const TraceJob& a, const TraceJob& b) { return a.start < b.start; });
  if (options.machine_nodes > 0) trace.machine_nodes = options.machine_nodes;
  if (trace.machine_nodes == 0) trace.machine_nodes = most_nodes_in_use(trace.jobs);
  if (trace.machine_nodes < trace.node_names.size()) {
    throw UsageError(fmt::format("--nodes is {}, but the jobs in {} name {} nodes",
                                 trace.machine_nodes, trace.source, trace.node_names.size()));
  }
  for (TraceJob& job : trace.jobs) {
    trace.gaps.no_limit += job.limit == 0s ? 1 : 0;
    trace.gaps.too_large += job.nodes > trace.machine_nodes ? 1 : 0;
    job.nodes = std::min(job.nodes, trace.machine_nodes);
  }
  return trace;
}

JobTrace made_up_jobs(std::uint32_t machine_nodes, std::uint64_t seed) {
  constexpr double kLoad = 0.85;
  Random random(seed);
  const auto log_uniform = [&](double least, double most) {
    return least * std::pow(most / least, random.uniform());
  };
  JobTrace trace;
  trace.machine_nodes = machine_nodes;
  for (Duration start{}; start < Days(28);) {
    TraceJob job;
    job.start = Time(whole_seconds(start));
    job.nodes = std::lround(log_uniform(1, std::max(machine_nodes / 4.0, 1.0)));
    job.run = whole_seconds(1s * log_uniform(600, 86'400));
    job.limit = whole_seconds(job.run * (1 + random.uniform()));
    trace.jobs.push_back(job);
    start += job.run * (job.nodes / (kLoad * machine_nodes));
  }
  return trace;
}

JobTrace scaled_to(JobTrace trace, std::uint32_t machine_nodes, std::uint64_t seed) {
  Random random(seed);
  const double scale = static_cast<double>(machine_nodes) / trace.machine_nodes;
  // Rounding at random keeps the load: of jobs of a tenth of a node, one in ten stays.
  for (TraceJob& job : trace.jobs) {
    job.nodes = std::min<std::uint32_t>(job.nodes * scale + random.uniform(), machine_nodes);
  }
  trace.jobs.erase(std::remove_if(trace.jobs.begin(), trace.jobs.end(),
                                  [](const TraceJob& job) { return job.nodes == 0; }),
                   trace.jobs.end());
  if (trace.jobs.empty()) {
    throw Error(fmt::format("no job is large enough to scale to {} nodes", machine_nodes));
  }
  trace.machine_nodes = machine_nodes;
  trace.node_names.clear();
  trace.named_nodes.clear();
  return trace;
}

std::vector<std::string> describe(const TraceGaps& gaps) {
  std::vector<std::string> sentences;
  const auto add = [&](std::size_t jobs, std::string_view which) {
    if (jobs > 0) sentences.push_back(fmt::format("Jobs {}: {}.", which, jobs));
  };
  add(gaps.never_ran, "left out because they never ran");
  add(gaps.incomplete, "left out for a missing start, run time or size");
  add(gaps.no_wait, "with a missing wait time, started when submitted");
  add(gaps.no_limit, "with no time limit");
  add(gaps.too_large, "larger than the machine, cut to its size");
  return sentences;
}

}  // namespace ueguard

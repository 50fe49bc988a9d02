#include "predictor/backtest/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kMostLoopedJobs = 50'000'000;

// A log may give a host's domain, where Slurm does not.
std::string without_domain(std::string_view host) {
  const bool address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return lowercase(address ? host : host.substr(0, host.find('.')));
}

void match_names(const JobTrace& trace, const std::vector<std::string>& logged,
                 Workload& workload) {
  std::unordered_map<std::string, NodeId> ids;
  for (NodeId node = 0; node < logged.size(); ++node)
    ids.emplace(without_domain(logged[node]), node);
  NodeId next_unlogged = logged.size();
  std::vector<NodeId> machine;
  for (const std::string& name : trace.node_names) {
    const auto found = ids.extract(without_domain(name));
    machine.push_back(found ? found.mapped() : next_unlogged++);
  }
  if (next_unlogged - logged.size() == machine.size()) return;
  for (const std::uint32_t index : trace.named_nodes)
    workload.named_nodes.push_back(machine[index]);
  while (machine.size() < trace.machine_nodes) machine.push_back(next_unlogged++);
  workload.machine = std::move(machine);
}

// In their order, jobs wait until they fit.
void delay_overfilling(Workload& workload) {
  using Running = std::pair<Time, std::uint32_t>;
  std::priority_queue<Running, std::vector<Running>, std::greater<>> running;
  std::uint32_t free = workload.machine_nodes;
  Time now = Time::min();
  for (TraceJob& job : workload.jobs) {
    now = std::max(now, job.start);
    for (; free < job.nodes; running.pop()) {
      now = std::max(now, running.top().first);
      free += running.top().second;
    }
    workload.waited += now > job.start ? 1 : 0;
    job.start = now;
    free -= job.nodes;
    running.emplace(now + job.run, job.nodes);
  }
}

void repeat_until(Seconds end, Workload& workload) {
  const std::size_t per_loop = workload.jobs.size();
  const double count = per_loop * (Duration(end) / workload.period);
  if (count > kMostLoopedJobs) {
    throw Error(fmt::format("looped over this log, the trace has {:.0f} jobs, and the limit is {}",
                            count, kMostLoopedJobs));
  }
  const std::size_t loops = end / workload.period + 1;
  workload.jobs.reserve(per_loop * loops);
  workload.ends.reserve(per_loop * loops);
  for (std::size_t i = 0; i < per_loop * (loops - 1); ++i) {
    workload.jobs.push_back(workload.jobs[i]);
    workload.jobs.back().start += workload.period;
    workload.ends.push_back(
        {workload.ends[i].time + workload.period, workload.ends[i].job + per_loop});
  }
}

}  // namespace

Workload workload_of(const JobTrace& trace, const Walk& walk) {
  Workload workload;
  workload.machine_nodes = trace.machine_nodes;
  workload.jobs = trace.jobs;
  match_names(trace, walk.fleet.nodes, workload);
  // Jobs that name their nodes may share them.
  if (!workload.named()) delay_overfilling(workload);
  const Time first = workload.jobs.front().start;
  for (TraceJob& job : workload.jobs) {
    job.start -= first.time_since_epoch();
    workload.ends.push_back({job.start + job.run, workload.ends.size()});
    workload.longest_run = std::max(workload.longest_run, job.run);
  }
  std::stable_sort(workload.ends.begin(), workload.ends.end(),
                   [](const Workload::End& a, const Workload::End& b) { return a.time < b.time; });
  workload.period = workload.ends.back().time.time_since_epoch();
  if (workload.named() && first < walk.span.to && first + workload.period > walk.span.from) {
    workload.true_phase =
        ((walk.span.from - first) % workload.period + workload.period) % workload.period;
  }
  repeat_until(workload.period + (walk.span.to - walk.span.from), workload);
  return workload;
}

}  // namespace ueguard

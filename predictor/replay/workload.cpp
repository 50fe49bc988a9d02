#include "predictor/replay/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <queue>
#include <unordered_map>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kMostLoopedJobs = 50'000'000;
// A trace this short says nothing of a site, so it is not worth the minutes that its loops take.
constexpr Seconds kShortTrace = 1h;
constexpr int kMostLoopsOfShortTrace = 2000;

// A log may give a host's domain, where Slurm does not.
std::string without_domain(std::string_view host) {
  const bool address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return lowercase(address ? host : host.substr(0, host.find('.')));
}

void match_names(const JobTrace& trace, const std::vector<std::string>& logged,
                 Workload& workload) {
  std::unordered_map<std::string, NodeId> ids;
  for (NodeId node = 0; node < logged.size(); ++node) ids.emplace(lowercase(logged[node]), node);
  for (NodeId node = 0; node < logged.size(); ++node)
    ids.emplace(without_domain(logged[node]), node);
  std::vector<bool> taken(logged.size());
  NodeId next_unlogged = logged.size();
  std::vector<NodeId> machine;
  for (const std::string& name : trace.node_names) {
    auto found = ids.find(lowercase(name));
    if (found == ids.end()) found = ids.find(without_domain(name));
    const bool matches = found != ids.end() && !taken[found->second];
    if (matches) taken[found->second] = true;
    machine.push_back(matches ? found->second : next_unlogged++);
  }
  if (next_unlogged - logged.size() == machine.size()) return;
  // In a machine that is larger than the jobs show, the log's other nodes stand idle.
  for (NodeId node = 0; node < logged.size() && machine.size() < trace.machine_nodes; ++node) {
    if (!taken[node]) machine.push_back(node);
  }
  while (machine.size() < trace.machine_nodes) machine.push_back(next_unlogged++);
  workload.matched_nodes = std::move(machine);
}

std::vector<std::vector<std::size_t>> partitions_by_node(const JobTrace& trace) {
  if (trace.partitions.empty()) return {trace.machine_nodes, std::vector<std::size_t>(1)};
  std::vector<std::vector<std::size_t>> by_node(trace.machine_nodes);
  for (const TraceJob& job : trace.jobs) {
    for (std::size_t i = job.first_named; i < job.first_named + job.nodes; ++i) {
      std::vector<std::size_t>& known = by_node[trace.named_nodes[i]];
      const auto place = std::lower_bound(known.begin(), known.end(), job.partition);
      if (place == known.end() || *place != job.partition) known.insert(place, job.partition);
    }
  }
  return by_node;
}

void group_nodes(const JobTrace& trace, Workload& workload) {
  workload.partition_sizes.resize(std::max<std::size_t>(trace.partitions.size(), 1));
  workload.groups_of_partition.resize(workload.partition_sizes.size());
  std::map<std::vector<std::size_t>, std::uint32_t> groups;
  for (const std::vector<std::size_t>& partitions : partitions_by_node(trace)) {
    const auto [group, added] = groups.try_emplace(partitions, groups.size());
    if (added) workload.partitions_of_group.push_back(partitions);
    if (workload.named()) workload.named_groups.push_back(group->second);
    for (const std::size_t partition : partitions) {
      ++workload.partition_sizes[partition];
      if (added) workload.groups_of_partition[partition].push_back(group->second);
    }
  }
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
  if (workload.period < kShortTrace && end / workload.period > kMostLoopsOfShortTrace) {
    throw Error(fmt::format(
        "the job trace covers only {}, and would be repeated {} times to cover the log; give a "
        "trace of some weeks (sacct -S now-90days), or leave out --jobs for simulated jobs",
        format_duration(workload.period), end / workload.period));
  }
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
  workload.named_nodes = trace.named_nodes;
  match_names(trace, walk.fleet.nodes, workload);
  group_nodes(trace, workload);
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
  const bool matched = !workload.matched_nodes.empty();
  if (matched && first < walk.span.to && first + workload.period > walk.span.from) {
    workload.true_phase =
        ((walk.span.from - first) % workload.period + workload.period) % workload.period;
  }
  repeat_until(workload.period + (walk.span.to - walk.span.from), workload);
  return workload;
}

}  // namespace ueguard

#include "predictor/engine/job_outlook.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// How far a node's clock may run ahead of the controller's.
constexpr Seconds kClockSlack = 1min;
// The controller calls a job running before its nodes have resumed it, and they drop a signal
// until they have.
constexpr Seconds kResumeTakes{5};
// The token's list of nodes that a --ue-requeue job has been asked for.
constexpr std::string_view kAskedFor = "for";
constexpr std::size_t kMostAskedFor = 256;

// An admin may have edited the token. A job whose terms make no sense is left alone.
Terms readable_terms(const Token& token) {
  try {
    return terms_in(token);
  } catch (const UsageError&) {
    return {};
  }
}

std::optional<Time> asked_at(const ClusterJob& job, const Ledger& ledger, Mode mode, Time now) {
  std::optional<Time> asked;
  const auto last = last_action(job.admin_comment);
  if (last && !starts_with(last->action, "would-")) asked = last->time;
  const auto recall = [&](const std::map<std::string, Time>& times) {
    const auto found = times.find(job.id);
    if (found != times.end()) asked = std::max(asked, std::optional(found->second));
  };
  recall(ledger.asked);
  if (mode != Mode::act) recall(ledger.would_ask);
  // The token outlives a requeue.
  if (!asked || *asked < job.start) return std::nullopt;
  return std::min(*asked, now);
}

// The Comment is the user's, so a time outside this run is passed over.
std::optional<Time> reported_at(const ClusterJob& job, Time now) {
  const auto saved = saved_mark(job.comment);
  if (!saved || *saved < job.start || *saved > now + kClockSlack) return std::nullopt;
  return std::min(*saved, now);
}

Duration run_time_since(const ClusterJob& job, Time saved, Time now) {
  const Seconds before_suspension = std::clamp(job.resumed - saved, 0s, job.earlier_run);
  return std::max(now - std::max(saved, job.resumed), 0s) + before_suspension;
}

void read_history(JobOutlook& outlook, const std::vector<const ClusterJob*>& components,
                  const Ledger& ledger, const Settings& settings, Time now) {
  const ClusterJob& job = *outlook.job;
  outlook.asked = asked_at(job, ledger, settings.checkpoint.mode, now);
  for (const ClusterJob* component : components) {
    outlook.saved = std::max(outlook.saved, reported_at(*component, now));
  }
  if (outlook.asked && outlook.saved < outlook.asked) {
    const Time done = *outlook.asked + whole_seconds(outlook.facts.cost);
    outlook.checkpointing = now < done;
    if (!outlook.checkpointing) outlook.saved = done;
  }
  // Times are in whole seconds, so only more than min_interval is sure to be all of it.
  const Time disturbed = std::max(job.start, outlook.asked.value_or(job.start));
  outlook.facts.resting =
      outlook.checkpointing || now - disturbed <= settings.checkpoint.min_interval;
  outlook.facts.resting |= job.resumed > job.start && now - job.resumed <= kResumeTakes;
  const double scale = settings.policy.time_scale;
  outlook.facts.unsaved = run_time_since(job, outlook.saved.value_or(job.start), now) * scale;
  if (job.deadline) outlook.facts.left = Duration(*job.deadline - now) * scale;
}

// A job that stops when it is asked would never get anywhere if every hazard counted. Returns
// whether ueguard has drained one of its nodes since it was last asked.
bool count_nodes_to_leave(JobOutlook& outlook, const std::vector<std::size_t>& allocation,
                          const ClusterView& view, const std::vector<NodeOutlook>& nodes) {
  const auto asked_for = split(outlook.token.get(kAskedFor).value_or(""), '+');
  bool newly_drained = false;
  outlook.facts.hazard = {};
  for (const std::size_t i : allocation) {
    const auto drain = is_ours(nodes[i].holder) ? last_action(view.nodes[i].comment) : std::nullopt;
    const bool drained = drain && outlook.asked < drain->time;
    const bool unasked = std::count(asked_for.begin(), asked_for.end(), view.nodes[i].name) == 0;
    if (!drained && !(nodes[i].at_risk && unasked)) continue;
    newly_drained |= drained;
    outlook.leaving.push_back(i);
    outlook.facts.hazard += nodes[i].hazard;
  }
  return newly_drained;
}

void judge_job(JobOutlook& outlook, const std::vector<const ClusterJob*>& components,
               const ClusterView& view, const std::vector<NodeOutlook>& nodes) {
  std::vector<std::size_t> allocation;
  for (const ClusterJob* component : components) {
    allocation.insert(allocation.end(), component->nodes.begin(), component->nodes.end());
  }
  // Components may share a node.
  std::sort(allocation.begin(), allocation.end());
  allocation.erase(std::unique(allocation.begin(), allocation.end()), allocation.end());
  outlook.facts.nodes = allocation.size();
  for (const std::size_t i : allocation) {
    outlook.facts.hazard += nodes[i].hazard;
    if (!outlook.riskiest || nodes[i].hazard > nodes[*outlook.riskiest].hazard)
      outlook.riskiest = i;
  }
  const bool must_leave =
      outlook.terms.requeue && count_nodes_to_leave(outlook, allocation, view, nodes);
  outlook.verdict = judge_checkpoint(outlook.facts);
  if (!must_leave) return;
  JobAtRisk certain = outlook.facts;
  certain.hazard = {std::numeric_limits<float>::max()};
  outlook.verdict.why = judge_checkpoint(certain).why;
}

}  // namespace

std::vector<JobOutlook> assess_jobs(const ClusterView& view, const std::vector<NodeOutlook>& nodes,
                                    const Ledger& ledger, const Settings& settings, Time now) {
  // A UE in any component ends a heterogeneous job as a whole.
  std::unordered_map<std::uint32_t, std::vector<const ClusterJob*>> by_leader;
  for (const ClusterJob& job : view.jobs) {
    if (job.leader != 0) by_leader[job.leader].push_back(&job);
  }
  std::vector<JobOutlook> outlooks;
  for (const ClusterJob& job : view.jobs) {
    if (job.state != ClusterJob::State::running) continue;
    const auto components = job.leader != 0 ? by_leader[job.leader] : std::vector{&job};
    JobOutlook& outlook = outlooks.emplace_back();
    outlook.job = &job;
    outlook.token = Token::find(job.admin_comment).value_or(Token());
    outlook.terms = readable_terms(outlook.token);
    outlook.facts.cost = outlook.terms.cost.value_or(settings.checkpoint.default_cost);
    outlook.facts.survival = outlook.terms.survival;
    read_history(outlook, components, ledger, settings, now);
    judge_job(outlook, components, view, nodes);
  }
  std::stable_sort(outlooks.begin(), outlooks.end(), [](const JobOutlook& a, const JobOutlook& b) {
    return a.verdict.expected_loss() > b.verdict.expected_loss();
  });
  return outlooks;
}

Token token_with_figures(const JobOutlook& outlook) {
  Token token = outlook.token;
  token.set("exposure", format_number(outlook.verdict.exposure.value) + "nh");
  token.set("threshold", format_number(outlook.verdict.threshold.value));
  token.set("risk", format_number(outlook.verdict.risk.value));
  return token;
}

void note_leaving(Token& token, const JobOutlook& outlook, const ClusterView& view) {
  if (outlook.leaving.empty()) return;
  auto names = split(outlook.token.get(kAskedFor).value_or(""), '+');
  for (const std::size_t i : outlook.leaving) {
    const std::string& name = view.nodes[i].name;
    if (std::count(names.begin(), names.end(), name) == 0) names.emplace_back(name);
  }
  const auto first = names.end() - std::min(names.size(), kMostAskedFor);
  token.set(kAskedFor, fmt::to_string(fmt::join(first, names.end(), "+")));
}

std::string describe_sum(const JobOutlook& outlook) {
  const CheckpointVerdict& verdict = outlook.verdict;
  return fmt::format(
      "UE risk {} within {} is {} the threshold {} (cost {} / exposure {} node-hours)",
      format_percent(verdict.risk), format_roughly(verdict.horizon),
      verdict.risk < verdict.threshold ? "below" : "at or above", format_percent(verdict.threshold),
      format_number(verdict.cost.value), format_number(verdict.exposure.value));
}

void record_stakes(const ClusterView& view, const std::vector<JobOutlook>& jobs, Duration elapsed,
                   Time now, Ledger& ledger) {
  for (const ClusterPartition& partition : view.partitions) {
    ledger.stakes[partition.name].add_capacity(now, node_hours(partition.nodes, elapsed));
  }
  // Over a job's life, its exposure averages its nodes times half the time between its saves.
  for (const JobOutlook& outlook : jobs) {
    if (is_steered(*outlook.job)) continue;
    double cpus = 0;
    for (const std::size_t i : outlook.job->nodes) cpus += view.nodes[i].cpus;
    const double share = std::min(1.0, outlook.job->cpus / std::max(cpus, 1.0));
    const NodeHours used = node_hours(outlook.job->nodes.size() * share, elapsed);
    ledger.stakes[outlook.job->partition].add_use(now, used, outlook.verdict.exposure);
  }
}

}  // namespace ueguard

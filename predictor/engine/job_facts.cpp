#include "predictor/engine/job_facts.hpp"

#include <algorithm>
#include <unordered_map>

namespace ueguard {
namespace {

using Components = std::vector<const ClusterJob*>;

// A job that has had its nodes for so long is taken to be past its Prolog.
constexpr Seconds kLongestProlog = 1h;

void read_record(AssessedJob& job, const Components& components, const Settings& settings) {
  const ClusterJob& record = *job.record;
  job.token = Token::find(record.admin_comment).value_or(Token());
  job.protection = protection_of(record);
  job.terms = terms_in_force(readable_terms(job.token), job.protection);
  JobFacts& facts = job.facts;
  facts.start = record.start;
  facts.resumed = record.resumed;
  facts.earlier_run = record.earlier_run;
  facts.deadline = record.deadline;
  facts.takes_requests = job.terms.checkpoint.has_value();
  const JobDefaults defaults = defaults_for(settings.job_defaults, record.partition, record.qos);
  facts.cost = job.terms.cost.value_or(defaults.cost.value_or(settings.checkpoint.default_cost));
  facts.dram_survival = job.terms.survival;
  facts.requeues = job.terms.requeue;
  facts.last_action = last_action(job.token);
  for (const ClusterJob* component : components) {
    // A report that has been taken is in the AdminComment.
    const auto fresh = reported_save(component->comment);
    facts.reported =
        std::max(facts.reported, fresh ? fresh : reported_save(component->admin_comment));
  }
}

// The components of a heterogeneous job have one batch shell, so a request to it counts for all.
void share_request(AssessedJob& job, const Components& components) {
  const auto asks_shell = [](const Terms& terms) {
    return terms.checkpoint && terms.checkpoint->batch_shell;
  };
  if (!asks_shell(job.terms)) return;
  std::optional<PastAction>& own = job.facts.last_action;
  for (const ClusterJob* component : components) {
    if (component == job.record) continue;
    const Token token = Token::find(component->admin_comment).value_or(Token());
    const auto last = last_action(token);
    if (!last || last->type != ActionType::checkpoint) continue;
    if (asks_shell(readable_terms(token)) && (!own || last->time > own->time)) own = last;
  }
}

void sum_nodes(AssessedJob& job, const Components& components,
               const std::vector<AssessedNode>& nodes) {
  std::vector<std::size_t> allocation;
  for (const ClusterJob* component : components) {
    allocation.insert(allocation.end(), component->nodes.begin(), component->nodes.end());
  }
  // Components may share a node.
  std::sort(allocation.begin(), allocation.end());
  allocation.erase(std::unique(allocation.begin(), allocation.end()), allocation.end());
  job.facts.nodes = allocation.size();
  Hazard dram;
  for (const std::size_t i : allocation) {
    dram += nodes[i].dram_hazard;
    const Hazard hazard = nodes[i].facts.hazard;
    job.facts.hazard += hazard;
    if (!job.riskiest || hazard > nodes[*job.riskiest].facts.hazard) job.riskiest = i;
    if (!job.facts.requeues) continue;
    if (const auto leave = reason_to_leave(nodes[i])) job.facts.nodes_to_leave.push_back(*leave);
  }
  if (job.facts.hazard.value > 0) job.facts.dram_share = dram / job.facts.hazard;
}

// Slurm dates a job from its allocation, and shows nothing of a Prolog that runs after that.
void recall(AssessedJob& job, const SavedState& state, bool has_prolog, Time now) {
  const ClusterJob& record = *job.record;
  if (const auto saved = state.jobs.find(record.id); saved != state.jobs.end()) {
    job.memory = saved->second.memory;
    if (!job.facts.reported) job.facts.reported = job.memory.last_report;
    if (job.memory.run == record.start) job.facts.launched = saved->second.launched;
  }
  if (!has_prolog) job.facts.launched = record.start;
  if (!job.facts.launched && now - record.start >= kLongestProlog) {
    job.facts.launched = record.start + kLongestProlog;
  }
}

void read_timing(AssessedJob& job, Time now) {
  const auto& protection = job.protection;
  if (!protection || !protection->listens()) {
    // Another engine may have timed it.
    if (!job.memory.measured_cost) job.memory.measured_cost = cost_under(job.token, "measured");
    return;
  }
  JobFacts& facts = job.facts;
  job.memory.measured_cost = protection->measured;
  facts.times_itself = true;
  facts.saving = protection->state == Protection::State::saving;
  facts.must_report = !protection->may_not_answer;
  facts.launched = std::max(std::min(protection->since, now), facts.start);
}

}  // namespace

std::vector<AssessedJob> gather_jobs(const ClusterView& view,
                                     const std::vector<AssessedNode>& nodes,
                                     const SavedState& state, const Settings& settings, Time now) {
  // A failure in any component ends a heterogeneous job as a whole.
  std::unordered_map<std::uint32_t, Components> by_leader;
  for (const ClusterJob& record : view.jobs) {
    if (record.leader != 0) by_leader[record.leader].push_back(&record);
  }
  std::vector<AssessedJob> jobs;
  for (const ClusterJob& record : view.jobs) {
    if (record.state != ClusterJob::State::running) continue;
    const auto components = record.leader != 0 ? by_leader[record.leader] : Components{&record};
    AssessedJob& job = jobs.emplace_back();
    job.record = &record;
    read_record(job, components, settings);
    share_request(job, components);
    sum_nodes(job, components, nodes);
    recall(job, state, view.setup.has_prolog, now);
    read_timing(job, now);
  }
  return jobs;
}

double share_of_nodes(const ClusterJob& job, const ClusterView& view) {
  double cpus = 0;
  for (const std::size_t i : job.nodes) cpus += view.nodes[i].cpus;
  return std::min(1.0, job.cpus / std::max(cpus, 1.0));
}

// The Comment is the user's text, so it counts only for a job that opted in and that Slurm has
// requeued.
bool has_requeued_itself(const ClusterJob& job) {
  if (job.restarts == 0) return false;
  const Terms terms = terms_in_force(
      readable_terms(Token::find(job.admin_comment).value_or(Token())), last_protection(job));
  // After a memory fault it leaves with no save to report.
  const bool says_so = Token::find(job.comment).value_or(Token()).get("requeue").has_value();
  return terms.checkpoint && (terms.requeue || says_so);
}

void remember_jobs(const ClusterView& view, const std::vector<AssessedJob>& jobs,
                   SavedState& state) {
  std::map<std::string, SavedJob> kept;
  for (const ClusterJob& record : view.jobs) kept.insert(state.jobs.extract(record.id));
  for (const AssessedJob& job : jobs) {
    const JobMemory& memory = job.memory;
    const bool probed =
        job.facts.takes_requests && !job.facts.times_itself && job.facts.launched > job.facts.start;
    if (probed || memory.asked || memory.last_report || memory.would_ask || memory.requeues > 0 ||
        memory.retry.at != Time()) {
      kept[job.record->id] = {memory, job.facts.launched};
    } else {
      kept.erase(job.record->id);
    }
  }
  state.jobs = std::move(kept);
}

}  // namespace ueguard

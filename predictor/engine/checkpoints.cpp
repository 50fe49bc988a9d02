// Asks the jobs that are due to checkpoint, within the cap.
#include <algorithm>
#include <set>

#include "predictor/engine/request.hpp"
#include "predictor/engine/review.hpp"
#include "predictor/policy/caps.hpp"

namespace ueguard {
namespace {

// A job's cost is the user's word, so it holds its share of the cap no longer than this.
constexpr Seconds kLongestTurn = 30min;
// A credential's lifetime by default, and a second.
constexpr Seconds kRequeueDelay{121};

Decision checkpoint_decision(const Review& review, const JobOutlook& outlook, std::string action) {
  Decision decision;
  decision.action = std::move(action);
  decision.job = outlook.job->id;
  if (outlook.riskiest) {
    decision.node = review.view.nodes[*outlook.riskiest].name;
    decision.dimm = review.nodes[*outlook.riskiest].dimm;
  }
  decision.risk = outlook.verdict.risk.value;
  decision.threshold = outlook.verdict.threshold.value;
  decision.exposure = outlook.verdict.exposure.value;
  decision.reason = describe_sum(outlook);
  if (outlook.verdict.risk < outlook.verdict.threshold) {
    decision.reason = "one of its nodes is drained, and it requeues after a checkpoint";
  }
  return decision;
}

// Returns false if the job has moved on since the view was taken.
bool mark_job(Review& review, JobOutlook& outlook, const std::string& action) {
  const auto fresh = review.cluster.job(std::to_string(outlook.job->number));
  if (!fresh || fresh->state != ClusterJob::State::running || fresh->start != outlook.job->start ||
      fresh->admin_comment != outlook.job->admin_comment ||
      fresh->comment != outlook.job->comment) {
    review.unfinished = true;
    return false;
  }
  review.record(checkpoint_decision(review, outlook, action));
  Token token = token_with_figures(outlook);
  if (action == "checkpoint") note_leaving(token, outlook, review.view);
  set_last_action(token, action, review.now);
  JobChange change;
  change.admin_comment = with_token(fresh->admin_comment, token);
  review.cluster.change_job(fresh->id, change);
  outlook.token = token;
  return true;
}

void observe_job(Review& review, JobOutlook& outlook) {
  // No job can opt in while the plugins are off, so a trial shows those on a node at risk.
  const bool in_trial = outlook.riskiest && review.nodes[*outlook.riskiest].at_risk &&
                        !uses_ueguard(review.view.setup.job_submit_plugins);
  if (!outlook.terms.checkpoint && !in_trial) return;
  if (!review.may_write) {
    review.record(checkpoint_decision(review, outlook, "would-checkpoint"));
  } else if (!mark_job(review, outlook, "would-checkpoint")) {
    return;
  }
  review.ledger.would_ask[outlook.job->id] = review.now;
}

// Nothing if the job has nothing that may be signalled yet.
std::optional<std::vector<ClusterStep>> ripe_steps(Review& review, const JobOutlook& outlook) {
  const ClusterJob& job = *outlook.job;
  if (outlook.terms.checkpoint->batch_shell) {
    return job.batch ? std::optional(std::vector<ClusterStep>()) : std::nullopt;
  }
  // Each question makes slurmctld walk all its jobs, so none is asked that cannot have a new
  // answer.
  const Seconds rest = whole_seconds(review.settings.checkpoint.min_interval);
  const auto known = review.ledger.no_step_before.find(job.id);
  if (known != review.ledger.no_step_before.end() && known->second <= review.now &&
      review.now - known->second <= rest) {
    return std::nullopt;
  }
  std::vector<ClusterStep> ripe;
  Time earliest = review.now;
  for (const ClusterStep& step : steps_to_signal(review.cluster, job, outlook.terms)) {
    if (review.now - step.start > rest) ripe.push_back(step);
    earliest = std::min(earliest, step.start);
  }
  if (!ripe.empty()) return ripe;
  review.ledger.no_step_before[job.id] = earliest;
  return std::nullopt;
}

std::size_t nodes_checkpointing(const Review& review) {
  std::size_t busy = 0;
  for (const JobOutlook& outlook : review.jobs) {
    if (outlook.checkpointing && review.now - *outlook.asked < kLongestTurn) {
      busy += outlook.job->nodes.size();
    }
  }
  return busy;
}

void ask_within_cap(Review& review) {
  const std::size_t cap = review.settings.checkpoint.max_nodes.of(review.nodes.size());
  std::size_t busy = nodes_checkpointing(review);
  bool full = false;
  // The components of a heterogeneous job have one batch shell between them.
  std::set<std::uint32_t> shells;
  for (JobOutlook& outlook : review.jobs) {
    if (full || !outlook.verdict.due() || !outlook.terms.checkpoint) continue;
    review.attempt([&] {
      const ClusterJob& job = *outlook.job;
      const auto steps = ripe_steps(review, outlook);
      if (!steps) return;
      full = !fits_under_cap(job.nodes.size(), busy, cap);
      if (full || !mark_job(review, outlook, "checkpoint")) return;
      busy += job.nodes.size();
      review.unfinished |= outlook.terms.requeue;
      const CheckpointSignal signal = *outlook.terms.checkpoint;
      if (signal.batch_shell && job.leader != 0 && !shells.insert(job.leader).second) return;
      send_request(review.cluster, job, signal, *steps);
    });
  }
  review.unfinished |= full;
}

// Slurm holds a requeued job back for two minutes from when its nodes are clear.
void hasten_requeued_jobs(Review& review) {
  for (const JobOutlook& outlook : review.jobs) {
    review.unfinished |= outlook.terms.requeue && outlook.checkpointing;
  }
  for (const ClusterJob& job : review.view.jobs) {
    const auto requeued = requeue_mark(job.comment);
    if (!requeued || review.now - *requeued > kRequeueDelay) continue;
    review.unfinished |= job.state == ClusterJob::State::leaving;
    // A later start than Slurm's own delay is the owner's wish.
    const Seconds wait = job.eligible - review.now;
    if (job.state != ClusterJob::State::pending || wait <= kRequeuePause || wait > kRequeueDelay)
      continue;
    JobChange change;
    change.eligible = review.now + 1s;
    review.attempt([&] { review.cluster.change_job(job.id, change); });
  }
}

void forget_ended_jobs(const ClusterView& view, std::map<std::string, Time>& times) {
  if (times.empty()) return;
  std::map<std::string, Time> kept;
  for (const ClusterJob& job : view.jobs) kept.insert(times.extract(job.id));
  times = std::move(kept);
}

}  // namespace

void review_checkpoints(Review& review) {
  forget_ended_jobs(review.view, review.ledger.would_ask);
  forget_ended_jobs(review.view, review.ledger.no_step_before);
  if (review.may_write) hasten_requeued_jobs(review);
  if (review.settings.checkpoint.mode == Mode::act) ask_within_cap(review);
  if (review.settings.checkpoint.mode != Mode::observe) return;
  for (JobOutlook& outlook : review.jobs) {
    if (outlook.verdict.due()) review.attempt([&] { observe_job(review, outlook); });
  }
}

}  // namespace ueguard

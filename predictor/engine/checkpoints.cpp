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

struct Request {
  JobOutlook* outlook;
  std::vector<ClusterStep> steps;
};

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

// The jobs that are due and have something that may be signalled.
std::vector<Request> find_requests(Review& review) {
  const Time settled = review.now - whole_seconds(review.settings.checkpoint.min_interval);
  std::vector<Request> requests;
  for (JobOutlook& outlook : review.jobs) {
    if (!outlook.verdict.due() || !outlook.terms.checkpoint) continue;
    review.attempt([&] {
      auto steps = steps_to_signal(review.cluster, *outlook.job, outlook.terms, settled);
      const bool reachable =
          outlook.terms.checkpoint->batch_shell ? outlook.job->batch : !steps.empty();
      if (reachable) requests.push_back({&outlook, std::move(steps)});
    });
  }
  return requests;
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
  const std::vector<Request> requests = find_requests(review);
  std::vector<CheckpointWish> wishes;
  wishes.reserve(requests.size());
  for (const Request& request : requests) {
    wishes.push_back(
        {request.outlook->job->nodes.size(), request.outlook->verdict.expected_loss()});
  }
  const std::size_t cap = review.settings.checkpoint.max_nodes.of(review.nodes.size());
  const auto granted = grant_checkpoints(wishes, nodes_checkpointing(review), cap);
  review.unfinished |= granted.size() < requests.size();
  // The components of a heterogeneous job have one batch shell between them.
  std::set<std::uint32_t> shells;
  for (const std::size_t i : granted) {
    review.attempt([&] {
      const ClusterJob& job = *requests[i].outlook->job;
      const CheckpointSignal signal = *requests[i].outlook->terms.checkpoint;
      if (!mark_job(review, *requests[i].outlook, "checkpoint")) return;
      if (signal.batch_shell && job.leader != 0 && !shells.insert(job.leader).second) return;
      review.unfinished |= requests[i].outlook->terms.requeue;
      send_request(review.cluster, job, signal, requests[i].steps);
    });
  }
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

void forget_ended_jobs(Review& review) {
  std::map<std::string, Time> kept;
  for (const ClusterJob& job : review.view.jobs)
    kept.insert(review.ledger.would_ask.extract(job.id));
  review.ledger.would_ask = std::move(kept);
}

}  // namespace

void review_checkpoints(Review& review) {
  forget_ended_jobs(review);
  if (review.may_write) hasten_requeued_jobs(review);
  if (review.settings.checkpoint.mode == Mode::act) ask_within_cap(review);
  if (review.settings.checkpoint.mode != Mode::observe) return;
  for (JobOutlook& outlook : review.jobs) {
    if (outlook.verdict.due()) review.attempt([&] { observe_job(review, outlook); });
  }
}

}  // namespace ueguard

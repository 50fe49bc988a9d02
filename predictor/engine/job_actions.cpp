// Carries the core's actions on jobs out on Slurm.
#include <algorithm>
#include <set>

#include "predictor/domain/text.hpp"
#include "predictor/engine/request.hpp"
#include "predictor/engine/rereading.hpp"
#include "predictor/engine/wording.hpp"
#include "predictor/policy/decide.hpp"

namespace ueguard {
namespace {

constexpr auto kProbeBudget = 200ms;

Decision job_decision(const Review& review, const Action& action) {
  const AssessedJob& job = review.jobs[action.subject];
  Decision decision;
  decision.action = name_of(action.type);
  decision.job = job.record->id;
  if (job.riskiest) {
    decision.node = review.view.nodes[*job.riskiest].name;
    decision.dimm = review.nodes[*job.riskiest].dimm(review.risk.fleet());
  }
  decision.risk = job.verdict.checkpoint.risk.value;
  decision.threshold = job.verdict.checkpoint.threshold.value;
  decision.exposure = job.verdict.checkpoint.exposure.value;
  decision.reason = describe(action, job);
  return decision;
}

// Slurm has no compare-and-swap, so the job is read again just before it is changed.
bool is_still_as_seen(Review& review, const ClusterJob& seen) {
  const auto fresh = review.cluster.job(std::to_string(seen.number));
  const bool same = fresh && fresh->state == ClusterJob::State::running &&
                    fresh->start == seen.start && fresh->admin_comment == seen.admin_comment &&
                    fresh->comment == seen.comment;
  if (!same) review.look_again_soon();
  return same;
}

void write_last_action(Review& review, AssessedJob& job, std::string_view action) {
  Token token = job_token(job);
  set_last_action(token, action, review.now);
  replace_job_token(review, job, token);
}

// Once, until a request has got through.
void tell_of_no_step(Review& review, AssessedJob& job) {
  if (starts_with(job.token.get("last").value_or(""), "unreachable@")) return;
  write_last_action(review, job, "unreachable");
  review.cluster.tell_owner(*job.record,
                            "a checkpoint is due, but the job has no step to signal; start the "
                            "program with srun, or under ueguard protect");
}

// The steps to signal, which for the batch shell are none. Nothing if it has no receiver yet.
std::optional<std::vector<ClusterStep>> ripe_steps(Review& review, AssessedJob& job) {
  const Seconds rest = whole_seconds(review.parameters.settings.checkpoint.min_interval);
  std::vector<ClusterStep> ripe;
  Time earliest = review.now;
  for (const ClusterStep& step : steps_to_signal(review.cluster, *job.record, job.terms)) {
    if (review.now - step.start > rest) ripe.push_back(step);
    earliest = std::min(earliest, step.start);
  }
  if (job.terms.checkpoint->batch_shell ? job.record->batch : !ripe.empty()) return ripe;
  note_no_receiver(job, earliest + rest + 1s);
  if (earliest == review.now) tell_of_no_step(review, job);
  // Its place under the cap is free for another.
  review.look_again_soon();
  return std::nullopt;
}

// The components of a heterogeneous job have one batch shell between them.
bool shares_signalled_shell(const AssessedJob& job, std::set<std::uint32_t>& shells) {
  const std::uint32_t leader = job.record->leader;
  return job.terms.checkpoint->batch_shell && leader != 0 && !shells.insert(leader).second;
}

// The token is written first, so that no engine sends the signal a second time.
void ask_job(Review& review, const Action& action, std::set<std::uint32_t>& shells) {
  AssessedJob& job = review.jobs[action.subject];
  bool marked = false;
  const bool succeeded = review.attempt([&] {
    const auto steps = ripe_steps(review, job);
    if (!steps || !is_still_as_seen(review, *job.record)) return;
    review.record(job_decision(review, action), [&] {
      write_last_action(review, job, name_of(action.type));
      marked = true;
      if (shares_signalled_shell(job, shells)) return;
      send_request(review.cluster, *job.record, *job.terms.checkpoint, *steps);
    });
    note_done(action, job, review.parameters, review.now);
    review.look_again(job.verdict.next);
  });
  if (succeeded) return;
  note_failed(job, review.now);
  if (marked) review.attempt([&] { write_last_action(review, job, "checkpoint-failed"); });
}

// An action that sends the job nothing.
void note_of_job(Review& review, const Action& action) {
  AssessedJob& job = review.jobs[action.subject];
  review.attempt([&] {
    review.record(job_decision(review, action));
    note_done(action, job, review.parameters, review.now);
    if (review.parameters.may_act && job.terms.checkpoint &&
        is_still_as_seen(review, *job.record)) {
      write_last_action(review, job, name_of(action.type));
      // protect says so itself.
      if (action.type == ActionType::unanswered && !job.facts.times_itself) {
        review.cluster.tell_owner(*job.record, "no answer to a request: " + describe(action, job));
      }
    }
  });
}

// No job can opt in while the plugins are off, so a trial shows those on a node at risk.
void add_jobs_on_trial(Review& review) {
  const Parameters& parameters = review.parameters;
  if (parameters.in_force(parameters.settings.checkpoint.mode) != Mode::observe ||
      uses_ueguard(review.view.setup.job_submit_plugins)) {
    return;
  }
  for (AssessedJob& job : review.jobs) {
    job.facts.takes_requests |= job.riskiest && review.nodes[*job.riskiest].at_risk();
  }
}

bool has_launched(Review& review, const AssessedJob& job) {
  const ClusterJob& record = *job.record;
  // A heterogeneous job's script runs in its first component.
  if (job.terms.checkpoint->batch_shell) {
    if (record.leader == 0 || record.leader == record.number) {
      return review.cluster.has_started(record, std::nullopt);
    }
    const auto leader = review.cluster.job(std::to_string(record.leader));
    return leader && review.cluster.has_started(*leader, std::nullopt);
  }
  const auto steps = steps_to_signal(review.cluster, record, job.terms);
  return !steps.empty() && review.cluster.has_started(record, steps.front());
}

// Only its nodes know when a job's Prolog has ended. They are asked until it has.
void notice_launches(Review& review) {
  const auto deadline = std::chrono::steady_clock::now() + kProbeBudget;
  const std::size_t count = review.jobs.size();
  // Each review starts elsewhere, so that a node that does not answer starves no other job.
  for (std::size_t i = 0; i < count; ++i) {
    AssessedJob& job = review.jobs[(i + to_epoch(review.now) * 7919) % count];
    if (job.facts.launched || !job.terms.checkpoint) continue;
    if (std::chrono::steady_clock::now() > deadline) return review.look_again_soon();
    review.attempt([&] {
      if (has_launched(review, job)) job.facts.launched = current_time();
    });
  }
}

// protect asks slurmctld nothing while it is idle, so it is told, once, when its last checkpoint
// has to come sooner than it thinks.
void tell_of_earlier_ends(Review& review) {
  for (AssessedJob& job : review.jobs) {
    if (!job.facts.times_itself || !job.facts.deadline) continue;
    const Time due = last_checkpoint_time(*job.facts.deadline, job.cost());
    const std::string told = std::to_string(to_epoch(due));
    if (job.protection->last_checkpoint.value_or(Time::max()) <= due + 1s ||
        job.token.get("told") == told || reported_protection(job.record->comment)) {
      continue;
    }
    review.attempt([&] {
      Token token = job.token;
      token.set("told", told);
      replace_job_token(review, job, token);
      review.cluster.signal_batch_group(*job.record, kRereadSignal);
    });
  }
}

// When its nodes are clear, Slurm dates a requeued job anew, up to a second ahead, and holds it
// back from then. Any other start time is someone's wish.
bool waits_out_requeue_delay(const ClusterJob& job, Time now) {
  const Seconds delay = job.eligible - job.submitted;
  return job.state == ClusterJob::State::pending && job.eligible - now > kRequeuePause &&
         (delay == kRequeueDelay || delay == kRequeueDelay - 1s);
}

// A job that hangs on its nodes must not keep the reviews frequent for ever.
bool has_just_left(const ClusterJob& job, Time now) {
  const auto last = last_action(Token::find(job.admin_comment).value_or(Token()));
  const Time latest =
      std::max(reported_requeue(job.comment).value_or(job.start), last ? last->time : job.start);
  return job.state == ClusterJob::State::leaving && std::chrono::abs(now - latest) <= kRequeueDelay;
}

void hasten_requeued_jobs(Review& review) {
  // A heterogeneous job is requeued as a whole.
  const auto whole = [](const ClusterJob& job) {
    return job.leader != 0 ? job.leader : job.number;
  };
  std::set<std::uint32_t> requeued;
  for (const ClusterJob& job : review.view.jobs) {
    if (has_requeued_itself(job)) requeued.insert(whole(job));
  }
  for (const ClusterJob& job : review.view.jobs) {
    if (requeued.count(whole(job)) == 0) continue;
    if (has_just_left(job, review.now)) review.look_again_soon();
    if (!waits_out_requeue_delay(job, review.now)) continue;
    JobChange change;
    change.eligible = review.now + 1s;
    review.attempt([&] { review.cluster.change_job(job.id, change); });
  }
}

}  // namespace

void review_jobs(Review& review) {
  const Parameters& parameters = review.parameters;
  restore_job_tokens(review);
  const auto gather = [&] {
    review.jobs =
        gather_jobs(review.view, review.nodes, review.state, parameters.settings, review.now);
  };
  gather();
  if (reread_jobs(review)) gather();
  add_jobs_on_trial(review);
  const Plan plan =
      decide_jobs(pointers_to<Job>(review.jobs), review.nodes.size(), parameters, review.now);
  review.look_again(plan.next);
  std::set<std::uint32_t> shells;
  for (const Action& action : plan.actions) {
    if (review.gives_up()) break;
    if (action.type == ActionType::checkpoint) {
      ask_job(review, action, shells);
    } else {
      note_of_job(review, action);
    }
  }
  if (parameters.may_act) {
    hasten_requeued_jobs(review);
    take_reports(review);
    tell_of_earlier_ends(review);
  }
  notice_launches(review);
  remember_jobs(review.view, review.jobs, review.state);
}

}  // namespace ueguard

#include "predictor/policy/job_history.hpp"

#include <algorithm>

#include "predictor/domain/protection.hpp"

namespace ueguard {
namespace {

// The controller calls a job running before its nodes have resumed it, and they drop a signal
// until they have.
constexpr Seconds kResumeTakes{5};
// A rest doubles so many times at most.
constexpr std::uint32_t kUnansweredDoublings = 2;
constexpr std::uint32_t kRequeueDoublings = 6;

void start_run(Job& job) {
  JobMemory next;
  next.last_report = job.memory.last_report;
  next.measured_cost = job.memory.measured_cost;
  next.requeues = job.facts.requeues && job.memory.asked ? job.memory.requeues + 1 : 0;
  next.run = job.facts.start;
  job.memory = next;
}

bool awaits_answer(const JobMemory& memory) {
  return memory.request == RequestState::sent || memory.request == RequestState::unanswered;
}

void note_answer(JobMemory& memory) {
  memory.request = RequestState::answered;
  memory.saved = std::max(memory.saved, memory.asked);
  memory.unanswered = 0;
}

bool reports(const Job& job) { return job.memory.last_report || job.facts.must_report; }

// Times are in whole seconds, so the answer may have taken up to a second longer.
void time_answer(Job& job, Time answered) {
  JobMemory& memory = job.memory;
  const Duration took = answered - *memory.asked + 1s;
  if (job.facts.times_itself || took <= 0s || took > latest_answer(job.cost())) {
    return;
  }
  memory.measured_cost = next_measured_cost(memory.measured_cost, took);
}

// The time in a report is the user's word, by another clock. But a new report answers a request
// whatever time it gives.
void take_report(Job& job, Time now) {
  const auto& reported = job.facts.reported;
  JobMemory& memory = job.memory;
  if (!reported || reported == memory.last_report) return;
  memory.last_report = reported;
  if (*reported >= job.facts.start && *reported <= now + kClockSlack) {
    memory.saved = std::max<std::optional<Time>>(memory.saved, std::min(*reported, now));
  }
  if (!awaits_answer(memory) && memory.request != RequestState::presumed) return;
  if (*reported <= now + kClockSlack) time_answer(job, std::min(*reported, now));
  note_answer(memory);
}

// A request by another engine, or by this one just before it died. The record outlives a requeue.
void take_over_request(Job& job, Time now) {
  const auto& last = job.facts.last_action;
  if (!last || last->type != ActionType::checkpoint || last->time < job.facts.start) return;
  if (job.memory.asked && (last->time <= *job.memory.asked || last->time > now)) return;
  note_sent(job, std::min(last->time, now));
  if (job.memory.saved >= job.memory.asked) note_answer(job.memory);
}

// Times are in whole seconds, so only more than min_interval is sure to be all of it.
Seconds rest(const Parameters& parameters, std::uint32_t doublings = 0) {
  const Duration least = parameters.settings.checkpoint.min_interval;
  return std::chrono::floor<Seconds>(least * (1U << doublings)) + 1s;
}

Seconds patience(const Job& job, const Parameters& parameters) {
  return std::max(whole_seconds(2 * job.cost()), rest(parameters));
}

// From one request to the next, so that checkpoints take no more than max_share of the time.
Seconds rest_for_share(const Job& job, const Parameters& parameters) {
  const Settings& settings = parameters.settings;
  const Duration cost =
      job.memory.measured_cost.value_or(job.facts.cost / settings.policy.time_scale);
  return std::max(rest(parameters), whole_seconds(cost / settings.checkpoint.max_share));
}

bool is_observed(const Job& job, const Parameters& parameters) {
  return job.memory.would_ask &&
         parameters.in_force(parameters.settings.checkpoint.mode) != Mode::act;
}

// A job that lands on a bad node again and again would otherwise do little but requeue.
Seconds rest_after_launch(const Job& job, const Parameters& parameters) {
  const auto& nodes = job.facts.nodes_to_leave;
  const bool drained =
      std::any_of(nodes.begin(), nodes.end(), [](const NodeToLeave& node) { return node.drained; });
  if (job.memory.requeues == 0) return rest(parameters);
  return std::max(rest(parameters, drained ? 0 : std::min(job.memory.requeues, kRequeueDoublings)),
                  rest_for_share(job, parameters));
}

Time rested_after_request(const Job& job, const Parameters& parameters) {
  const JobMemory& memory = job.memory;
  switch (memory.request) {
    case RequestState::none:
      return Time::min();
    case RequestState::failed:
      // A call that timed out may have got through, so the job has its cost to save in.
      return *memory.asked + std::min(whole_seconds(job.cost()), rest(parameters));
    case RequestState::sent:
      return std::max(end_of_wait(job, parameters),
                      *memory.asked + rest_for_share(job, parameters));
    case RequestState::unanswered:
      return *memory.asked + patience(job, parameters) *
                                 (1U << std::min(memory.unanswered - 1, kUnansweredDoublings));
    default:
      return *memory.asked + rest_for_share(job, parameters);
  }
}

}  // namespace

bool follow_requests(Job& job, const Parameters& parameters, Time now) {
  JobMemory& memory = job.memory;
  if (memory.run != job.facts.start) {
    // A job that requeues has left before its answer is seen.
    if (job.facts.reported < job.facts.start) take_report(job, now);
    start_run(job);
  }
  // The controller's clock may have been set back.
  if (memory.asked > now) memory.asked = now;
  take_report(job, now);
  take_over_request(job, now);
  if (memory.request != RequestState::sent || now < end_of_wait(job, parameters)) return false;
  if (!reports(job)) {
    memory.saved = end_of_wait(job, parameters);
    memory.request = RequestState::presumed;
    return false;
  }
  memory.request = RequestState::unanswered;
  memory.asked_to_leave.reset();
  ++memory.unanswered;
  return true;
}

void note_sent(Job& job, Time time) {
  job.memory.request = RequestState::sent;
  job.memory.asked = job.memory.asked_to_leave = time;
  job.memory.would_ask.reset();
  job.memory.retry = {};
}

Time end_of_wait(const Job& job, const Parameters& parameters) {
  return *job.memory.asked + (reports(job) ? patience(job, parameters) : whole_seconds(job.cost()));
}

Time rested_at(const Job& job, const Parameters& parameters) {
  const JobFacts& facts = job.facts;
  if (!facts.launched || facts.saving) return Time::max();
  Time rested = std::max(*facts.launched + rest_after_launch(job, parameters),
                         rested_after_request(job, parameters));
  if (facts.resumed > facts.start) rested = std::max(rested, facts.resumed + kResumeTakes + 1s);
  if (!is_observed(job, parameters)) return rested;
  return std::max(rested,
                  *job.memory.would_ask + std::max(rest(parameters), whole_seconds(job.cost())));
}

Seconds unsaved_time(const Job& job, const Parameters& parameters, Time now) {
  const JobFacts& facts = job.facts;
  Time saved = std::max(job.memory.saved.value_or(facts.start), facts.start);
  if (is_observed(job, parameters)) {
    saved = std::max(saved, *job.memory.would_ask + whole_seconds(job.cost()));
  }
  const Seconds before_suspension = std::clamp(facts.resumed - saved, 0s, facts.earlier_run);
  return std::max(now - std::max(saved, facts.resumed), 0s) + before_suspension;
}

}  // namespace ueguard

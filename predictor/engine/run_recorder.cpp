// Follows each job from its start to its end, with the checkpoints that it makes.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "predictor/engine/deaths.hpp"
#include "predictor/engine/recorder.hpp"
#include "predictor/policy/job_history.hpp"

namespace ueguard {
namespace {

using RunState = JobRun::State;
using CheckpointState = RequestedCheckpoint::State;

std::optional<Time> save_in_comments(const std::string& comment, const std::string& admin_comment) {
  const auto fresh = reported_save(comment);
  return fresh ? fresh : reported_save(admin_comment);
}

RunState state_after(EndedJob::Outcome outcome) {
  if (outcome == EndedJob::Outcome::failed) return RunState::failed;
  return outcome == EndedJob::Outcome::cancelled ? RunState::cancelled : RunState::finished;
}

// An old view's record of a job that has just ended says `leaving`, and the next view says how.
bool was_requeued(const JobRun& run, const ClusterJob& job) {
  return job.restarts != run.restarts || job.state == ClusterJob::State::pending;
}

}  // namespace

// A job that has its nodes, with all of its components.
struct RunRecorder::Sighting {
  const ClusterJob* record = nullptr;
  // Null while it is suspended. Of several components, the one that was asked last.
  const AssessedJob* job = nullptr;
  bool takes_requests = false;
  // Empty unless it is heterogeneous.
  std::vector<const ClusterJob*> components{};

  void add(const Sighting& component) {
    components.push_back(component.record);
    if (record == nullptr || component.record->number == component.record->leader) {
      record = component.record;
    }
    if (!job || (component.job && component.job->memory.asked > job->memory.asked)) {
      job = component.job;
    }
    takes_requests |= component.takes_requests;
  }
  std::uint32_t number() const { return record->leader != 0 ? record->leader : record->number; }
  RunState state() const { return job != nullptr ? RunState::running : RunState::suspended; }
  Seconds worked(Time now) const {
    return record->earlier_run + (job != nullptr ? std::max(now - record->resumed, 0s) : 0s);
  }
};

RunRecorder::RunRecorder(Store& store) : store_(store) {
  for (JobRun& run : open_runs(store)) {
    OpenRun& open = open_[run.number];
    const std::vector<RequestedCheckpoint> requests = checkpoints_of(store, run);
    if (!requests.empty()) open.request = requests.back();
    std::string().swap(run.nodes);
    open.run = std::move(run);
  }
}

void RunRecorder::record(const Review& review, Time last_review) {
  ++round_;
  std::map<std::uint32_t, Sighting> heterogeneous;
  // Both lists are in the view's order.
  auto next = review.jobs.begin();
  for (const ClusterJob& record : review.view.jobs) {
    const AssessedJob* job =
        next != review.jobs.end() && next->record == &record ? &*next++ : nullptr;
    if (job == nullptr && record.state != ClusterJob::State::suspended) continue;
    const Sighting seen{&record, job, job != nullptr && job->terms.checkpoint};
    record.leader != 0 ? heterogeneous[record.leader].add(seen)
                       : note_running(review, seen, last_review);
  }
  for (const auto& [leader, seen] : heterogeneous) note_running(review, seen, last_review);
  end_missing(review, last_review);
}

void RunRecorder::note_running(const Review& review, const Sighting& seen, Time last_review) {
  const ClusterJob& record = *seen.record;
  auto [entry, is_new] = open_.try_emplace(seen.number());
  OpenRun& open = entry->second;
  JobRun& run = open.run;
  // A component that outlives the first one goes on with its run.
  if (!is_new && record.number == run.number &&
      (record.start != run.start || record.restarts != run.restarts)) {
    end_requeued(open, record, {last_review, std::min(record.start, review.now)});
    is_new = true;
  }
  if (is_new) open = begin(review, seen);
  open.round = round_;

  const Parameters& parameters = review.parameters;
  const bool is_protected =
      seen.takes_requests && parameters.in_force(parameters.settings.checkpoint.mode) == Mode::act;
  bool changed = run.state != seen.state() || run.is_protected != is_protected;
  if (is_new) run.is_protected = is_protected;
  run.advance(review.now);
  run.worked = seen.worked(review.now);
  run.protected_time = std::min(run.protected_time, run.worked);
  run.state = seen.state();
  run.is_protected = is_protected;
  if (seen.job != nullptr) changed |= follow(open, *seen.job, review.now);
  if (changed || is_new) update_run(store_, run);
}

RunRecorder::OpenRun RunRecorder::begin(const Review& review, const Sighting& seen) {
  const ClusterJob& record = *seen.record;
  JobRun run;
  run.number = seen.number();
  run.restarts = record.restarts;
  run.job = record.id.substr(0, record.id.find('+'));
  run.name = record.name;
  const auto [user, is_new] = user_names_.try_emplace(record.user);
  if (is_new) user->second = user_name(record.user);
  run.user = user->second;
  run.partition = record.partition;
  run.start = run.seen = record.start;
  std::set<std::string_view> nodes;
  for (const ClusterJob* part : seen.components.empty() ? std::vector{&record} : seen.components) {
    run.size += part->nodes.size() * share_of_nodes(*part, review.view);
    for (const std::size_t node : part->nodes) nodes.insert(logged_name(review, node));
  }
  run.nodes = fmt::format("{}", fmt::join(nodes, ","));
  add_run(store_, run);
  std::string().swap(run.nodes);
  return {std::move(run), std::nullopt};
}

// One review may bring the answer to a request and the next request. Returns whether the run has
// changed.
bool RunRecorder::follow(OpenRun& open, const AssessedJob& job, Time now) {
  const JobMemory& memory = job.memory;
  if (memory.request == RequestState::answered) take_request(open, job);
  const bool reported = take_report(open, memory.last_report, now);
  auto& request = open.request;
  if (request && request->state == CheckpointState::open && !memory.last_report &&
      memory.saved > request->asked) {
    request->state = CheckpointState::presumed;
    request->worked = open.run.worked_by(*memory.saved);
    put_checkpoint(store_, *request);
  }
  if (memory.request != RequestState::failed) take_request(open, job);
  return reported;
}

void RunRecorder::take_request(OpenRun& open, const AssessedJob& job) {
  const auto& asked = job.memory.asked;
  if (!asked || (open.request && *asked <= open.request->asked)) return;
  open.request = {open.run.id, *asked, CheckpointState::open, job.cost(), open.run.size};
  put_checkpoint(store_, *open.request);
}

bool RunRecorder::take_report(OpenRun& open, std::optional<Time> reported, Time now) {
  JobRun& run = open.run;
  if (!reported || *reported < run.start || reported == run.last_report) return false;
  run.last_report = reported;
  const Time saved = std::min(*reported, now);
  auto& request = open.request;
  if (!request || request->state == CheckpointState::answered ||
      saved < request->asked - kClockSlack ||
      saved - request->asked > latest_answer(request->took)) {
    run.own_save = run.worked_by(saved);
    return true;
  }
  request->state = CheckpointState::answered;
  // Times are in whole seconds, and no checkpoint is free.
  request->took = std::max(saved - request->asked, 1s);
  request->worked = run.worked_by(saved);
  put_checkpoint(store_, *request);
  return true;
}

void RunRecorder::end_missing(const Review& review, Time last_review) {
  std::unordered_map<std::uint32_t, OpenRun*> missing;
  for (auto& [number, open] : open_) {
    if (open.round != round_) missing.emplace(number, &open);
  }
  if (missing.empty()) return;
  for (const ClusterJob& job : review.view.jobs) {
    const auto found = missing.find(job.number);
    if (found == missing.end()) continue;
    if (was_requeued(found->second->run, job)) {
      end_requeued(*found->second, job, {last_review, review.now});
      open_.erase(job.number);
    }
    missing.erase(found);
  }
  for (const EndedJob& job : review.view.ended_jobs) {
    const auto found = missing.find(job.number);
    if (found == missing.end() || found->second->run.start != job.start) continue;
    end(*found->second, state_after(job.outcome), std::min(job.end, review.now),
        save_in_comments(job.comment, job.admin_comment));
    open_.erase(job.number);
    missing.erase(found);
  }
  for (const auto& [number, open] : missing) {
    end(*open, RunState::vanished, last_review, std::nullopt);
    open_.erase(number);
  }
}

// Slurm keeps no end for a run that it has requeued, but dates the job anew soon after.
void RunRecorder::end_requeued(OpenRun& open, const ClusterJob& job, TimeRange unseen) {
  const bool same_job = job.restarts >= open.run.restarts;
  if (!same_job) return end(open, RunState::vanished, unseen.from, std::nullopt);
  const Time time = std::max(std::min(job.submitted, unseen.to), unseen.from);
  const auto reported = save_in_comments(job.comment, job.admin_comment);
  const bool saved = reported >= open.run.start && reported <= unseen.to + kClockSlack;
  const bool left = saved && open.request && has_requeued_itself(job);
  end(open, left ? RunState::finished : RunState::failed, time, saved ? reported : std::nullopt);
}

void RunRecorder::end(OpenRun& open, RunState state, Time time, std::optional<Time> reported) {
  JobRun& run = open.run;
  time = std::max(time, run.start);
  take_report(open, reported, time);
  run.advance(time);
  run.state = state;
  update_run(store_, run);
  auto& request = open.request;
  if (!request || request->state != CheckpointState::open) return;
  request->took = std::min<Duration>(request->took, std::max(time - request->asked, 0s));
  put_checkpoint(store_, *request);
}

}  // namespace ueguard

#include "predictor/protect/protected_run.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "predictor/domain/settings.hpp"
#include "predictor/protect/handled_run.hpp"
#include "predictor/protect/say.hpp"

namespace ueguard {
namespace {

using State = Protection::State;

constexpr Seconds kIdleTurn{2};
// A program may save all the time. slurmctld hears of that no more often than this.
constexpr Seconds kReportInterval{30};
constexpr Seconds kLeastPatience{5};
// A job that has not answered is requeued so long before its end, if it has an earlier save.
constexpr Seconds kRequeueMargin{5};
constexpr Seconds kLongestRequeue = 5min;
// EX_TEMPFAIL. The script must not take a program that has only stopped for one that has finished.
constexpr int kUnfinished = W_EXITCODE(75, 0);

// Its si_signo is 0 if none came.
siginfo_t next_signal(Duration most) {
  sigset_t all;
  sigfillset(&all);
  const auto wait = std::chrono::ceil<std::chrono::nanoseconds>(std::max(most, Duration()));
  const timespec timeout{wait / 1s, (wait % 1s).count()};
  siginfo_t origin{};
  const int signal = ::sigtimedwait(&all, &origin, &timeout);
  // Its own, such as SIGPIPE from a message, are not the command's.
  return signal < 0 || origin.si_pid == ::getpid() ? siginfo_t{} : origin;
}

// protect's own failure must not end the job.
template <class Work>
void attempt(Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    say(error.what());
  }
}

}  // namespace

ProtectedRun::ProtectedRun(const ProtectOptions& options, const JobPlace& place,
                           const RequestFolder& folder, ProtectedProgram& program,
                           std::vector<OutputCopy>& outputs, FaultWatch* faults,
                           OwnJob& job) noexcept
    : options_(options),
      place_(place),
      folder_(folder),
      program_(program),
      outputs_(outputs),
      faults_(faults),
      controller_(job),
      next_copy_(Deadline::clock::now() + kIdleTurn / 2) {
  const AppRecipe& recipe = options.recipe;
  Protection& protection = report_.protection;
  protection.since = current_time();
  protection.command = digest_of(options.command);
  protection.cost = options.cost;
  protection.requeue = options.requeue;
  protection.may_not_answer = recipe.name.empty() && !recipe.stops() && recipe.run.empty() &&
                              (recipe.signal || !environment_value("UEGUARD_SIGNAL").empty());
  report_.needs_requeue = options.requeue || options.continues;
  report_.default_cost = Settings().checkpoint.default_cost;
}

int ProtectedRun::follow() noexcept {
  attempt([&] { controller_.send(report_); });
  for (bool ended = false; !ended;) {
    attempt([&] { take_signal(); });
    attempt([&] {
      if (grace_.has_ended()) controller_.send(report_);
      if (controller_.poll()) take_news();
    });
    const bool running = program_.is_running();
    if (faults_ != nullptr && !needs_recovery_) attempt([&] { follow_faults(running); });
    attempt([&] { follow_request(); });
    if (running) {
      attempt([&] { follow_end_of_time(); });
    } else {
      ended = true;
      attempt([&] { ended = follow_exit(); });
    }
    if (Deadline::clock::now() >= next_copy_) attempt([&] { copy_outputs(); });
  }
  attempt([&] { finish(); });
  return status_;
}

void ProtectedRun::take_signal() {
  const siginfo_t origin = next_signal(time_to_wait());
  const int signal = origin.si_signo;
  if (signal == 0 || signal == SIGCHLD) return;
  if (signal == kProtectSignal.number) return request("");
  if (signal == kRereadSignal) controller_.send(report_);
  if (signal == SIGTERM) {
    terminated_ = true;
    copy_outputs();
  }
  // slurmstepd signals the shell or its whole group. Many programs give up on a second SIGTERM.
  const bool has_it = origin.si_pid == place_.stepd && ::getpid() != place_.shell &&
                      ::getpgid(program_.process().pid()) == place_.shell;
  if (!has_it) program_.process().signal(signal);
}

Duration ProtectedRun::time_to_wait() const {
  // Waiting for a child elsewhere leaves its signal pending, so no ending is missed here.
  Duration wait = std::min(next_copy_, controller_.next_try()) - Deadline::clock::now();
  if (log_.is_open()) {
    const Duration least = options_.recipe.saved.empty() ? 20ms : 500ms;
    wait = std::min(wait, std::max(log_.waited() / 20, least));
  }
  return wait;
}

void ProtectedRun::take_news() {
  news_ = *controller_.news();
  if (!explained_) explained_ = news_.token.get("last").value_or("");
  if (!report_.protection.measured) report_.protection.measured = news_.measured;
  if (news_.may_get_grace_time && !news_.preempted && !terminated_ && program_.is_running()) {
    grace_.keep_running();
  }
}

void ProtectedRun::consult_controller() {
  controller_.send(report_);
  if (controller_.wait(kControllerPatience)) take_news();
}

void ProtectedRun::request(const std::string& reason) {
  if (report_.leaving || !program_.is_running()) return;
  // A second stop signal makes some programs give up their save.
  const bool may_repeat =
      log_.is_overdue() && !options_.recipe.stops() && !program_.is_being_asked();
  if (log_.is_open() && !may_repeat) {
    return say("not asked again, since a request is open: " +
               (reason.empty() ? "another has come" : reason));
  }
  take_unasked_save();
  log_.open();
  std::string failure;
  try {
    folder_.make_request();
    program_.ask(controller_);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  report_.protection.state = failure.empty() ? State::saving : State::unanswered;
  consult_controller();
  log_.explain(reason.empty() ? outside_reason() : reason);
  if (failure.empty()) return send_jobs_own_signal(reason.empty());
  folder_.withdraw_request();
  log_.drop("it did not reach the program: " + failure);
}

std::string ProtectedRun::outside_reason() {
  const std::string last(news_.token.get("last").value_or(""));
  const bool is_new = std::exchange(explained_, last) != last;
  return is_new && starts_with(last, "checkpoint@") ? engine_reason(news_.token) : "asked by hand";
}

// --ue-checkpoint keeps its meaning, though requests now come here.
void ProtectedRun::send_jobs_own_signal(bool from_outside) {
  const auto& signal = news_.terms.checkpoint;
  if (!signal || signal->number == options_.recipe.signal) return;
  if (!signal->batch_shell) {
    controller_.call(
        [&](OwnJob& own, const ClusterJob& job) { own.signal_steps(job, news_.terms); });
  } else if (!from_outside || signal->number != kProtectSignal.number) {
    ::kill(place_.shell == ::getpid() ? program_.process().pid() : place_.shell, signal->number);
  }
}

// A share is withdrawn at once. A script may start one short run after another, so a new one waits.
void ProtectedRun::follow_survival() {
  const double share = faults_->survival();
  const Deadline now = Deadline::clock::now();
  if (share == report_.protection.survival || (share > 0 && now < next_survival_)) return;
  if (share > 0) next_survival_ = now + kReportInterval;
  report_.protection.survival = share;
  controller_.send(report_);
}

// Before follow_request(), which might take a checkpoint that the fault cut short for a whole one.
void ProtectedRun::follow_faults(bool running) {
  tell_fault_warning(*faults_);
  if (running) follow_survival();
  needs_recovery_ =
      running ? faults_->wants_recovery() : faults_->wants_recovery(program_.process().status());
  if (!needs_recovery_) return running ? void() : tell_if_model_was_idle(*faults_);
  say(faults_->describe_recovery());
  if (log_.is_open()) {
    folder_.withdraw_request();
    log_.drop("not answered, because of the memory fault");
  }
  wants_requeue_ = true;
  // The other ranks might wait for the dead one for ever.
  if (running && !requeue_if_due(false)) program_.process().signal(SIGTERM);
}

void ProtectedRun::follow_request() {
  if (!log_.is_open()) {
    take_unasked_save();
  } else if (folder_.request_was_removed() || folder_.take_saved()) {
    note_answer("saved");
  } else {
    try {
      if (program_.has_saved()) note_answer("saved");
    } catch (const std::exception& error) {
      folder_.withdraw_request();
      log_.drop(error.what());
      report_.protection.state = State::unanswered;
      controller_.send(report_);
    }
  }
  if (log_.is_open() && !log_.is_overdue() &&
      log_.waited() > std::max<Duration>(2 * cost(), kLeastPatience)) {
    log_.note_overdue(options_.recipe.name.empty() && !options_.recipe.stops()
                          ? "a program answers by removing $UEGUARD_REQUEST_FILE once it has saved"
                          : "it may still come");
    report_.protection.state = State::unanswered;
    controller_.send(report_);
  }
  if (unreported_save_ && Deadline::clock::now() >= next_report_) {
    unreported_save_ = false;
    next_report_ = Deadline::clock::now() + kReportInterval;
    controller_.send(report_);
  }
}

void ProtectedRun::take_unasked_save() {
  if (!folder_.take_saved()) return;
  log_.note_unasked_save();
  note_save();
}

void ProtectedRun::note_answer(std::string_view answer) {
  Protection& protection = report_.protection;
  folder_.withdraw_request();
  protection.measured = next_measured_cost(protection.measured, log_.note_answer(answer));
  protection.state = State::on;
  wants_requeue_ |= options_.requeue || news_.terms.requeue;
  next_report_ = {};
  note_save();
}

void ProtectedRun::note_save() {
  report_.saved = current_time();
  unreported_save_ = true;
  saved_last_ = asked_for_end_ && asked_for_end_ == news_.end;
  wants_requeue_ |= folder_.take_requeue();
  copy_outputs();
}

Duration ProtectedRun::cost() const { return cost_in_force(report_, news_); }

std::optional<Time> ProtectedRun::last_request_time() const {
  if (!news_.end || asked_for_end_ == news_.end) return std::nullopt;
  const Time since = report_.protection.since;
  if (news_.preempted) return since;
  // With a short limit or a wrong cost, half of the time still goes to work.
  return std::max(last_checkpoint_time(*news_.end, cost()), since + (*news_.end - since) / 2);
}

void ProtectedRun::follow_end_of_time() {
  const auto is_due = [&] { return current_time() >= last_request_time().value_or(Time::max()); };
  // The limit may have been raised, or a suspension may have moved it.
  if (is_due() && !news_.preempted) consult_controller();
  if (is_due()) {
    asked_for_end_ = news_.end;
    saved_last_ = false;
    request(fmt::format("{} in {}",
                        news_.preempted ? "the job is preempted, and ends" : "the time limit comes",
                        format_roughly(std::max(*news_.end - current_time(), 0s))));
  }
  const auto is_late = [&] { return news_.end && current_time() >= *news_.end - kRequeueMargin; };
  // What a recipe's program has saved by itself is progress too.
  if (options_.continues && !report_.saved && is_late() && program_.has_saved_since_start()) {
    note_save();
  }
  const bool may_leave =
      options_.continues && report_.saved && !report_.leaving && !requeue_failed_;
  if (may_leave && is_late()) consult_controller();
  requeue_if_due(saved_last_ || is_late());
}

bool ProtectedRun::requeue_if_due(bool out_of_time) {
  if (report_.leaving) return true;
  const bool continues = options_.continues && out_of_time && report_.saved && !requeue_failed_;
  if (!std::exchange(wants_requeue_, false) && !continues) return false;
  const Time patience = current_time() + whole_seconds(2 * cost());
  const Time latest = std::min(patience, news_.end.value_or(Time::max()) - kRequeueMargin);
  while (folder_.others_are_saving() && current_time() < latest) std::this_thread::sleep_for(100ms);
  report_.leaving = report_.needs_requeue = true;
  consult_controller();
  say("requeueing the job, which will go on from its last save");
  say(log_.summary());
  program_.update_output_copy();
  for (OutputCopy& output : outputs_) output.keep_for_requeue(place_);
  try {
    controller_.call([](OwnJob& own, const ClusterJob& job) { own.requeue(job); });
  } catch (const std::exception& error) {
    say(error.what() + std::string(terminated_ ? "" : "; the job goes on here"));
    requeue_failed_ = true;
    report_.leaving = false;
    controller_.send(report_);
  }
  return report_.leaving;
}

bool ProtectedRun::follow_exit() {
  status_ = needs_recovery_ ? kUnfinished : program_.process().status();
  const auto ending = log_.is_open() ? program_.judge_ending() : ProtectedProgram::Ending::other;
  const bool stopped = ending == ProtectedProgram::Ending::stopped;
  if (ending == ProtectedProgram::Ending::finished) {
    log_.drop("not needed, since the program has finished");
    status_ = 0;
  } else if (stopped) {
    note_answer("saved and stopped");
    status_ = kUnfinished;
  } else if (log_.is_open()) {
    log_.drop("not answered, since the command " + program_.process().describe_ending());
  }
  // Tasks get SIGTERM as a grace time begins, and may end before protect hears of it.
  if (!stopped && news_.may_get_grace_time && !terminated_) consult_controller();
  // Some programs exit with 0 on that signal. Only a recipe tells that from having finished.
  const bool cut_short = news_.preempted && (status_ != 0 || options_.recipe.name.empty());
  if (cut_short && !stopped && program_.has_saved_since_start()) note_save();
  if (!terminated_ && requeue_if_due(cut_short || (saved_last_ && status_ != 0))) {
    // The rest of the script must not run meanwhile.
    const Deadline latest = Deadline::clock::now() + kLongestRequeue;
    while (next_signal(1s).si_signo != SIGTERM && Deadline::clock::now() < latest) continue;
    if (status_ == 0) status_ = kUnfinished;
    return true;
  }
  if (!stopped || terminated_ || news_.preempted) return true;
  program_.start();
  follow_request();
  return false;
}

void ProtectedRun::copy_outputs() {
  next_copy_ = Deadline::clock::now() + kIdleTurn;
  program_.update_output_copy();
  for (OutputCopy& output : outputs_) output.update();
}

void ProtectedRun::finish() {
  attempt([&] { program_.end(status_ == 0 && !terminated_); });
  if (report_.leaving) return;
  if (options_.continues && asked_for_end_ && !report_.saved && status_ != 0) {
    say("the job is not requeued, since this run has saved nothing");
  }
  say(log_.summary());
  // First, so that of two commands that end at once, one finds itself the last.
  folder_.remove();
  if (!folder_.others().empty()) return;
  report_.protection.state = State::ended;
  controller_.send(report_);
  const bool heard = controller_.wait(kControllerPatience);
  const bool interrupted = terminated_ || status_ != 0;
  const bool may_run_again =
      interrupted && (!heard || controller_.news()->queued_again || controller_.news()->preempted);
  for (OutputCopy& output : outputs_) may_run_again ? output.update() : output.discard();
}

}  // namespace ueguard

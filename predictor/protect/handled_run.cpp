#include "predictor/protect/handled_run.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "predictor/domain/error.hpp"
#include "predictor/fault/protocol.h"
#include "predictor/protect/command_process.hpp"
#include "predictor/protect/job_place.hpp"
#include "predictor/protect/say.hpp"

namespace ueguard {
namespace {

constexpr timespec kNoteInterval{2, 0};
constexpr Seconds kTimeToEnd{10};

// Until the command ends, or one of its ranks needs recovery; the others might wait for it for
// ever.
void follow(Child& process, FaultWatch& watch) {
  sigset_t all;
  sigfillset(&all);
  while (!process.ended() && !watch.wants_recovery()) {
    siginfo_t origin{};
    const int signal = ::sigtimedwait(&all, &origin, &kNoteInterval);
    // The terminal's signals reach the whole process group by themselves.
    if (signal > 0 && signal != SIGCHLD && origin.si_code != SI_KERNEL) process.signal(signal);
    if (signal == SIGTSTP) ::raise(SIGSTOP);
    tell_fault_warning(watch);
  }
}

// A requeue can end a step before srun has passed on its last lines, and Slurm then truncates the
// job's output. So the cause also goes in a file, in the folder where the job was submitted.
std::filesystem::path fault_log(const JobPlace& place) {
  std::error_code failure;
  std::filesystem::path folder = environment_value("SLURM_SUBMIT_DIR");
  if (::access(folder.c_str(), W_OK) != 0) folder = std::filesystem::current_path(failure);
  return folder / fmt::format("ueguard-faults-{}.log", place.job);
}

// The name is easy to guess, so no link is followed.
void append_to_log(const std::filesystem::path& log, const std::string& line) {
  const Descriptor file(::open(
      log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666));
  if (!file || ::write(file.get(), line.data(), line.size()) < 0)
    say(system_failure(log.string()).what());
}

void point_to_earlier_faults(const JobPlace& place) {
  const bool is_first = parse_integer<unsigned>(environment_value("SLURM_PROCID")).value_or(0) == 0;
  if (place.restarts == 0 || !is_first || ::access(fault_log(place).c_str(), F_OK) != 0) return;
  say("this job has been requeued for a memory fault; see " + fault_log(place).string());
}

void requeue(OwnJob& job, const JobPlace& place, const std::string& cause) try {
  const std::string news = cause + "; requeueing the job";
  say(news);
  append_to_log(fault_log(place), dated_line(news));
  const OwnJobRecord record = job.read();
  if (!record.requeueable) job.allow_requeue(record.job);
  job.requeue(record.job);
} catch (const std::exception& error) {
  say(error.what());
}

std::vector<std::string> note_folders(const std::vector<std::string>& command) {
  const std::string given = environment_value("TMPDIR"), local = given.empty() ? "/tmp" : given;
  // The tasks of a step would each make a folder on the shared file system.
  const bool is_task =
      !environment_value("SLURM_STEP_ID").empty() && !is_srun(command[0]) && !is_mpirun(command[0]);
  return is_task ? std::vector{local} : std::vector<std::string>{".", local};
}

}  // namespace

std::unique_ptr<FaultWatch> start_fault_watch(const std::string& model,
                                              const std::vector<std::string>& parents) {
  if (model.empty()) return nullptr;
  std::string problem;
  for (const std::string& parent : parents) {
    try {
      auto watch = std::make_unique<FaultWatch>(model, parent);
      for (const std::string& setting : watch->environment()) {
        const std::size_t mark = setting.find('=');
        ::setenv(setting.substr(0, mark).c_str(), setting.c_str() + mark + 1, 1);
      }
      return watch;
    } catch (const std::exception& error) {
      problem = error.what();
    }
  }
  say("the command runs without the fault handler: " + problem);
  return nullptr;
}

void tell_fault_warning(FaultWatch& watch) {
  if (const std::string warning = watch.take_warning(); !warning.empty()) say(warning);
}

void tell_if_model_was_idle(const FaultWatch& watch) {
  if (watch.model_applies() || watch.has_warned()) return;
  say("the fault model would have passed nothing: it is not for this build of the program and "
      "this input, or the program is linked statically");
}

void run_under_handler(const std::vector<std::string>& command, const std::string& model,
                       OwnJob& job) {
  std::unique_ptr<FaultWatch> watch = start_fault_watch(model, note_folders(command));
  if (!watch) become_command(command);
  const auto place = JobPlace::find();
  if (place) point_to_earlier_faults(*place);
  block_signals();
  ChildPlan plan;
  plan.work = [&]() -> int { become_command(command); };
  plan.input = STDIN_FILENO, plan.output = STDOUT_FILENO, plan.errors = STDERR_FILENO;
  plan.ends_with_parent = true;
  Child process(plan);
  follow(process, *watch);
  tell_fault_warning(*watch);
  const bool recovers = !process.ended() || watch->wants_recovery(process.status());
  if (!recovers) tell_if_model_was_idle(*watch);
  const std::string cause = watch->describe_recovery();
  watch.reset();
  if (!recovers) end_as(process.status());
  place ? requeue(job, *place, cause) : say(cause + "; start the program again");
  if (!process.ended()) process.signal(SIGTERM);
  process.wait_until(Deadline::clock::now() + kTimeToEnd);
  ::_exit(FAULT_RECOVERY_STATUS);
}

}  // namespace ueguard

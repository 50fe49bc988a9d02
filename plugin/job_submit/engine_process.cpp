#include "plugin/job_submit/engine_process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// slurmctld holds its locks while it unloads a plugin, and the engine's state is crash-safe.
constexpr auto kTimeToLeave = 500ms;

// The engine must not be slurmctld's own child. From 23.11 a reconfigure executes slurmctld anew
// without calling fini(), and the SIGCHLD of an engine that leaves just then can interrupt a read
// whose failure is fatal. So a detached shell is the parent, and reports on descriptor 3 the
// engine's process id and then its status.
constexpr char kKeeper[] =
    R"(("$0" run --lifeline <&1 3>&- & exec >&3 2>&- <&-; echo $!; wait $!; echo $?) &)";
constexpr int kReports = 3;

// Returns the far end.
Descriptor connect(Descriptor& near) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw system_failure("cannot make a socket for the engine");
  }
  near = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

// slurmctld's other threads go on opening descriptors until the spawn. Each takes the lowest free
// number, so a margin above the highest one covers them. Closing one that is not open is no error.
void close_from(int first, posix_spawn_file_actions_t& files) {
  constexpr int kMargin = 1024;
  int highest = first;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    highest = std::max(highest, parse_integer<int>(entry.path().filename().native()).value_or(0));
  }
  for (int fd = first; fd <= highest + kMargin; ++fd) posix_spawn_file_actions_addclose(&files, fd);
}

// The keeper gets these two sockets and no other descriptor, and none of slurmctld's signal
// settings. Slurm has put the path of its configuration into the environment, as SLURM_CONF.
void start_keeper(const std::string& program, int lifeline, int reports) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int fd = 0; fd < kReports; ++fd) posix_spawn_file_actions_adddup2(&files, lifeline, fd);
  posix_spawn_file_actions_adddup2(&files, reports, kReports);
  close_from(kReports + 1, files);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const char* words[] = {"sh", "-c", kKeeper, program.c_str(), nullptr};
  pid_t shell = 0;
  const int failure =
      posix_spawn(&shell, "/bin/sh", &files, &attributes, const_cast<char**>(words), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = failure;
  if (failure != 0) throw system_failure("cannot start the engine through /bin/sh");
  waitpid(shell, nullptr, 0);
}

}  // namespace

EngineProcess::EngineProcess(const std::string& program) {
  const std::string failure = "cannot start the engine, " + program;
  if (access(program.c_str(), X_OK) != 0) throw system_failure(failure);
  {
    const Descriptor lifeline = connect(lifeline_);
    start_keeper(program, lifeline.get(), connect(reports_).get());
  }
  pid_ = read_report().value_or(0);
  if (pid_ <= 0) throw Error(failure + ": the shell could not make a process");
}

std::optional<int> EngineProcess::read_report() {
  std::string line;
  for (char c = 0; read(reports_.get(), &c, 1) == 1 && c != '\n';) line += c;
  return parse_integer<int>(line);
}

bool EngineProcess::ends_within(std::chrono::milliseconds wait) {
  pollfd report{reports_.get(), POLLIN, 0};
  if (!ended_ && poll(&report, 1, static_cast<int>(wait.count())) > 0) {
    status_ = read_report();
    ended_ = true;
  }
  return ended_;
}

// A process that is stuck in the kernel is left behind: slurmctld must not wait for it.
void EngineProcess::end() {
  lifeline_ = Descriptor();
  if (ends_within(kTimeToLeave)) return;
  kill(pid_, SIGKILL);
  ends_within(kTimeToLeave);
  ended_ = true;
}

std::string EngineProcess::fate() const {
  constexpr int kSignalled = 128;
  if (!status_) return "is out of reach";
  if (*status_ <= kSignalled) return fmt::format("exited with status {}", *status_);
  const int signal = *status_ - kSignalled;
  return fmt::format("died of signal {} ({})", signal, strsignal(signal));
}

}  // namespace ueguard

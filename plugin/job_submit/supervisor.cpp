#include "plugin/job_submit/supervisor.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kLongestLine = 4096;
// slurmctld holds its locks while it unloads a plugin, and the engine's state is crash-safe.
constexpr auto kTimeToLeave = 500ms;

// The child gets the socket and no other descriptor, and none of slurmctld's signal settings.
pid_t spawn_engine(const std::string& program, int socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) posix_spawn_file_actions_adddup2(&files, socket, fd);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  // Slurm has put the path of its configuration into the environment, as SLURM_CONF.
  const char* arguments[] = {program.c_str(), "run", "--lifeline", nullptr};
  pid_t pid = 0;
  const int failure = posix_spawn(&pid, program.c_str(), &files, &attributes,
                                  const_cast<char**>(arguments), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = failure;
  if (failure != 0) throw system_failure("cannot start the engine, " + program);
  return pid;
}

class EngineProcess {
 public:
  explicit EngineProcess(const std::string& program) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      throw system_failure("cannot make the engine's socket");
    }
    lifeline_ = Descriptor(ends[0]);
    pid_ = spawn_engine(program, Descriptor(ends[1]).get());
  }
  ~EngineProcess() { end(); }

  pid_t pid() const { return pid_; }
  int lifeline() const { return lifeline_.get(); }

  // Its own children may hold the socket open, so the socket alone does not tell.
  bool has_ended() {
    ended_ = ended_ || waitpid(pid_, &status_, WNOHANG) != 0;
    return ended_;
  }

  // A process that is stuck in the kernel is left behind: slurmctld must not wait for it.
  void end() {
    lifeline_ = Descriptor();
    if (ends_in_time()) return;
    kill(pid_, SIGKILL);
    ends_in_time();
    ended_ = true;
  }

  std::string fate() const {
    if (WIFEXITED(status_)) return fmt::format("exited with status {}", WEXITSTATUS(status_));
    return fmt::format("died of signal {} ({})", WTERMSIG(status_), strsignal(WTERMSIG(status_)));
  }

 private:
  bool ends_in_time() {
    const auto deadline = Clock::now() + kTimeToLeave;
    while (!has_ended() && Clock::now() < deadline) std::this_thread::sleep_for(5ms);
    return ended_;
  }

  Descriptor lifeline_;
  pid_t pid_ = 0;
  int status_ = 0;
  bool ended_ = false;
};

}  // namespace

Supervisor::Supervisor(Plan plan) : plan_(std::move(plan)), stop_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) throw system_failure("cannot supervise the engine");
  thread_ = std::thread(&Supervisor::supervise, this);
}

Supervisor::~Supervisor() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

std::optional<EngineState> Supervisor::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Supervisor::set_state(const std::optional<EngineState>& state) {
  const std::lock_guard lock(mutex_);
  state_ = state;
}

bool Supervisor::stops_within(Wait wait) const {
  pollfd stop{stop_.get(), POLLIN, 0};
  return poll(&stop, 1, static_cast<int>(wait.count())) > 0;
}

void Supervisor::supervise() {
  // slurmctld's signals belong to its own threads.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  pthread_setname_np(pthread_self(), "ueguard");

  for (Wait back_off = plan_.first_back_off;;) {
    const auto start = Clock::now();
    std::string cause;
    try {
      cause = run_engine();
    } catch (const std::exception& error) {
      cause = error.what();
    }
    set_state(std::nullopt);
    if (stops_within(0ms)) return;
    if (Clock::now() - start >= plan_.longest_back_off) back_off = plan_.first_back_off;
    plan_.log_error(fmt::format("{}; trying again in {}", cause, format_duration(back_off)));
    if (stops_within(back_off)) return;
    back_off = std::min(2 * back_off, plan_.longest_back_off);
  }
}

// Returns why the engine is gone.
std::string Supervisor::run_engine() {
  const std::string program = plan_.program();
  EngineProcess engine(program);
  plan_.log_info(fmt::format("started the engine, {}, as process {}", program, engine.pid()));
  const int check_every = static_cast<int>(std::min<Wait>(1s, plan_.longest_silence).count());
  std::string text;
  for (auto heard = Clock::now(); Clock::now() - heard < plan_.longest_silence;) {
    std::array<pollfd, 2> events{{{stop_.get(), POLLIN, 0}, {engine.lifeline(), POLLIN, 0}}};
    poll(events.data(), events.size(), check_every);
    char bytes[kLongestLine];
    const ssize_t size = recv(engine.lifeline(), bytes, sizeof bytes, MSG_DONTWAIT);
    if (size > 0) {
      heard = Clock::now();
      take_lines(text.append(bytes, size));
    }
    if (events[0].revents != 0 || size == 0 || (size < 0 && engine.has_ended())) {
      take_line(text);
      set_state(std::nullopt);
      engine.end();
      return "the engine " + engine.fate();
    }
  }
  return fmt::format("the engine was silent for {} and has been killed",
                     format_duration(plan_.longest_silence));
}

// Leaves in `text` the line that is not yet whole.
void Supervisor::take_lines(std::string& text) {
  std::string_view rest = text;
  for (std::size_t end; (end = rest.find('\n')) != std::string_view::npos;) {
    take_line(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  if (rest.size() > kLongestLine) take_line(std::exchange(rest, {}));
  text.erase(0, text.size() - rest.size());
}

void Supervisor::take_line(std::string_view line) {
  constexpr std::string_view kOwnName = "ueguard: ";
  if (const auto state = parse_state(line)) {
    set_state(state);
  } else if (starts_with(line, kInfoPrefix)) {
    plan_.log_info(printable(line.substr(kInfoPrefix.size())));
  } else if (!line.empty()) {
    plan_.log_error(printable(line.substr(starts_with(line, kOwnName) ? kOwnName.size() : 0)));
  }
}

}  // namespace ueguard

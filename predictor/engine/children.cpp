#include "predictor/engine/children.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr int kCannotRun = 127;

std::vector<char*> c_strings(const std::vector<std::string>& strings, char** more = nullptr) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  for (; more != nullptr && *more != nullptr; ++more) pointers.push_back(*more);
  pointers.push_back(nullptr);
  return pointers;
}

// The child must not keep the lifeline, which is the engine's standard streams.
[[noreturn]] void become(char** command, char** environment, int output, bool background) {
  ::setpgid(0, 0);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  std::signal(SIGPIPE, SIG_DFL);
  if (background) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Not the lowest: it holds the store for a moment, and the engine waits for that.
    ::setpriority(PRIO_PROCESS, 0, 10);
  }
  ::execve(command[0], command, environment);
  ::_exit(kCannotRun);
}

std::string start_of_output(const Descriptor& output) {
  std::string text(600, '\0');
  text.resize(std::max<ssize_t>(::pread(output.get(), text.data(), text.size(), 0), 0));
  std::replace(text.begin(), text.end(), '\n', ' ');
  return trim(text).empty() ? "" : ": " + std::string(trim(text));
}

std::string describe_failure(int status) {
  if (WIFSIGNALED(status)) return fmt::format("was ended by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) == kCannotRun) return "could not be run";
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace

void Children::start(const Task& task) {
  Descriptor output(::memfd_create("output", MFD_CLOEXEC));
  if (!output) throw system_failure(task.name);
  auto command = c_strings(task.command);
  auto environment = c_strings(task.environment, environ);
  const pid_t pid = ::fork();
  if (pid < 0) throw system_failure(task.name);
  if (pid == 0) become(command.data(), environment.data(), output.get(), task.background);
  children_.push_back({task.name, pid, std::move(output),
                       std::chrono::steady_clock::now() + whole_seconds(task.limit)});
}

bool Children::running(const std::string& name) const {
  return std::any_of(children_.begin(), children_.end(),
                     [&](const Child& child) { return child.name == name; });
}

void Children::reap() {
  children_.remove_if([&](const Child& child) {
    int status = 0;
    if (::waitpid(child.pid, &status, WNOHANG) == 0) {
      if (std::chrono::steady_clock::now() > child.deadline) ::kill(-child.pid, SIGKILL);
      return false;
    }
    const std::string output = start_of_output(child.output);
    if (status == 0) {
      log_.info(child.name + " is done" + output);
    } else {
      log_.error(fmt::format("{} {}{}", child.name, describe_failure(status), output));
    }
    return true;
  });
}

}  // namespace ueguard

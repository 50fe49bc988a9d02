#include "predictor/engine/children.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// Not the lowest priority: training holds the store for a moment, and the engine waits for that.
constexpr int kBackgroundNiceness = 10;
constexpr off_t kShownOutput = 600;
// The output is kept in the controller's memory.
constexpr off_t kMostOutputMegabytes = 32;

std::string start_of_output(const Descriptor& output) {
  std::string text(kShownOutput, '\0');
  text.resize(std::max<ssize_t>(::pread(output.get(), text.data(), text.size(), 0), 0));
  std::replace(text.begin(), text.end(), '\n', ' ');
  return trim(text).empty() ? "" : ": " + std::string(trim(text));
}

bool has_printed_too_much(const Descriptor& output) {
  struct stat status {};
  return ::fstat(output.get(), &status) == 0 && status.st_size > kMostOutputMegabytes << 20;
}

// A daemon that a child has left behind could otherwise go on printing into that memory.
void refuse_more_output(const Descriptor& output) {
  ::fcntl(output.get(), F_ADD_SEALS, F_SEAL_GROW);
  static_cast<void>(::ftruncate(output.get(), 0) == 0);
}

// The kernel signals the owner of a pipe's end when the other end closes. So closing this pipe
// kills the process group, also if the engine is killed: a check's ssh must not wait for ever.
void kill_group_on_close(const Pipe& pipe, pid_t group) {
  for (const int end : {pipe.from.get(), pipe.into.get()}) {
    ::fcntl(end, F_SETOWN, -group);
    ::fcntl(end, F_SETSIG, SIGKILL);
    ::fcntl(end, F_SETFL, O_ASYNC);
  }
}

}  // namespace

void Children::start(const Task& task) {
  Descriptor output(::memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!output) throw system_failure(task.name);
  ChildPlan plan;
  plan.command = task.command;
  plan.environment = task.environment;
  plan.output = plan.errors = output.get();
  plan.own_group = true;
  plan.ends_with_parent = task.background;
  plan.niceness = task.background ? kBackgroundNiceness : 0;
  const Deadline deadline = Deadline::clock::now() + whole_seconds(task.limit);
  children_.push_back({task, Pipe(), Child(plan), std::move(output), deadline});
  const Running& child = children_.back();
  if (task.background) kill_group_on_close(child.lifeline, child.process.pid());
}

bool Children::running(const std::string& name) const {
  return std::any_of(children_.begin(), children_.end(),
                     [&](const Running& child) { return child.task.name == name; });
}

void Children::reap() {
  children_.remove_if([&](Running& child) {
    if (child.process.ended()) {
      if (!child.killed)
        report(child, child.process.status() == 0, child.process.describe_ending());
      return true;
    }
    const bool late = Deadline::clock::now() > child.deadline;
    // It is reported now, since a process that is stuck in the kernel may never end.
    if (!child.killed && (late || has_printed_too_much(child.output))) {
      child.process.signal(SIGKILL);
      child.killed = true;
      report(child, false,
             late ? "was killed after " + format_duration(child.task.limit)
                  : fmt::format("was killed for printing more than {} MB", kMostOutputMegabytes));
    }
    return false;
  });
}

std::map<std::string, Children::Result> Children::take_results() {
  return std::exchange(results_, {});
}

void Children::report(const Running& child, bool succeeded, const std::string& ending) {
  const std::string& name = child.task.name;
  const std::string output = start_of_output(child.output);
  refuse_more_output(child.output);
  if (child.task.awaited) {
    results_[name] = {succeeded, ending, printable(output), Deadline::clock::now()};
  } else if (succeeded) {
    log_.info(name + " is done" + output);
  } else {
    log_.error(fmt::format("{} {}{}", name, ending, output));
  }
}

}  // namespace ueguard

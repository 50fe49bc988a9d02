#include "predictor/engine/children.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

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

std::string start_of_output(const Descriptor& output) {
  std::string text(kShownOutput, '\0');
  text.resize(std::max<ssize_t>(::pread(output.get(), text.data(), text.size(), 0), 0));
  std::replace(text.begin(), text.end(), '\n', ' ');
  return trim(text).empty() ? "" : ": " + std::string(trim(text));
}

// The output is kept in the controller's memory.
void drop_rest_of_output(const Descriptor& output) {
  constexpr off_t kAll = off_t{1} << 50;
  ::fallocate(output.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kShownOutput, kAll);
}

}  // namespace

void Children::start(const Task& task) {
  Descriptor output(::memfd_create("output", MFD_CLOEXEC));
  if (!output) throw system_failure(task.name);
  ChildPlan plan;
  plan.command = task.command;
  plan.environment = task.environment;
  plan.output = plan.errors = output.get();
  plan.own_group = true;
  plan.ends_with_parent = task.background;
  plan.niceness = task.background ? kBackgroundNiceness : 0;
  children_.push_back(
      {task, Child(plan), std::move(output), Deadline::clock::now() + whole_seconds(task.limit)});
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
    drop_rest_of_output(child.output);
    // It is reported now, since a process that is stuck in the kernel may never end.
    if (!child.killed && Deadline::clock::now() > child.deadline) {
      child.process.signal(SIGKILL);
      child.killed = true;
      report(child, false, "was killed after " + format_duration(child.task.limit));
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
  if (child.task.awaited) {
    results_[name] = {succeeded, ending, printable(output), Deadline::clock::now()};
  } else if (succeeded) {
    log_.info(name + " is done" + output);
  } else {
    log_.error(fmt::format("{} {}{}", name, ending, output));
  }
}

}  // namespace ueguard

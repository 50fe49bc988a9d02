// The programs that the engine starts and does not wait for: training, and the site's drain
// program and check.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "predictor/domain/descriptor.hpp"
#include "predictor/domain/time.hpp"
#include "predictor/engine/log.hpp"
#include "predictor/sys/child.hpp"

namespace ueguard {

class Children {
 public:
  struct Task {
    // For the log.
    std::string name;
    // The program's path and its arguments. No shell reads them.
    std::vector<std::string> command;
    // NAME=VALUE, on top of the engine's environment.
    std::vector<std::string> environment;
    Duration limit;
    // It runs at a low priority, and its process group ends with it or with the engine.
    bool background = false;
    // How it went is kept for take_results(), and not logged.
    bool awaited = false;
  };

  struct Result {
    bool succeeded = false;
    // "exited with status 1", and the start of what it printed, if anything, after ": ".
    std::string ending;
    std::string output;
    Deadline time;
  };

  explicit Children(EngineLog& log) : log_(log) {}

  void start(const Task& task);
  bool running(const std::string& name) const;
  // Logs those that have ended, and kills those past their limit of time or output.
  void reap();
  // By name, the awaited tasks that have ended or were killed since the last call.
  std::map<std::string, Result> take_results();

 private:
  struct Running {
    Task task;
    Pipe lifeline;
    Child process;
    Descriptor output;
    Deadline deadline;
    bool killed = false;
  };

  void report(const Running& child, bool succeeded, const std::string& ending);

  EngineLog& log_;
  std::list<Running> children_;
  std::map<std::string, Result> results_;
};

}  // namespace ueguard

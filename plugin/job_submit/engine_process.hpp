// One run of the engine, tied to slurmctld by a socket.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "predictor/domain/descriptor.hpp"
#include "predictor/domain/time.hpp"

namespace ueguard {

class EngineProcess {
 public:
  // Starts `PROGRAM run --lifeline`.
  explicit EngineProcess(const std::string& program);
  ~EngineProcess() { end(); }

  pid_t pid() const { return pid_; }
  int lifeline() const { return lifeline_.get(); }

  // Its own children may hold the lifeline open, so that alone does not tell.
  bool has_ended() { return ends_within(0ms); }
  // Closes the lifeline, and kills an engine that does not leave.
  void end();
  // "exited with status 1".
  std::string fate() const;

 private:
  bool ends_within(std::chrono::milliseconds wait);
  std::optional<int> read_report();

  Descriptor lifeline_;
  Descriptor reports_;
  pid_t pid_ = 0;
  bool ended_ = false;
  std::optional<int> status_;  // as a shell gives it
};

}  // namespace ueguard

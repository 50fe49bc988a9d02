// Keeps the engine running for as long as slurmctld does, and knows what it last said.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "predictor/domain/descriptor.hpp"
#include "predictor/domain/lifeline.hpp"

namespace ueguard {

class Supervisor {
 public:
  using Wait = std::chrono::milliseconds;

  struct Plan {
    // The path of `ueguard`. It is asked for at each start, so a late install is found.
    std::function<std::string()> program;
    std::function<void(const std::string&)> log_info;
    std::function<void(const std::string&)> log_error;
    Wait longest_silence = 2min;
    // The wait before a restart doubles, until an engine has lived for the longest wait.
    Wait first_back_off = 1s;
    Wait longest_back_off = 1min;
  };

  explicit Supervisor(Plan plan);
  // Ends the engine and joins the thread.
  ~Supervisor();

  // Nothing while no engine has reported. It never waits for the engine.
  std::optional<EngineState> state() const;

 private:
  void supervise();
  std::string run_engine();
  void take_lines(std::string& text);
  void take_line(std::string_view line);
  void set_state(const std::optional<EngineState>& state);
  bool stops_within(Wait wait) const;

  const Plan plan_;
  const Descriptor stop_;
  mutable std::mutex mutex_;
  std::optional<EngineState> state_;
  std::thread thread_;
};

}  // namespace ueguard

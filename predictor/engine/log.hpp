// The engine's messages: to slurmctld's log over the lifeline, or to standard error.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/domain/lifeline.hpp"

namespace ueguard {

class EngineLog {
 public:
  explicit EngineLog(bool supervised) : supervised_(supervised) {}

  void info(std::string_view text) const;
  void error(std::string_view text) const;
  void state(const EngineState& state) const;

  // What is wrong with `topic` now. Each problem is logged when it appears, not while it lasts.
  void set_problems(const std::string& topic, std::vector<std::string> problems);
  std::vector<std::string> problems() const;

 private:
  bool supervised_;
  std::map<std::string, std::vector<std::string>> problems_;
};

}  // namespace ueguard

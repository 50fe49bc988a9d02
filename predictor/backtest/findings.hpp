// What a replay means for the site, in words, and the settings that follow from it.
#pragma once

#include <string>
#include <vector>

#include "predictor/backtest/replay.hpp"
#include "predictor/backtest/savings.hpp"

namespace ueguard {

// A finished replay, with what went into it.
struct Backtest {
  const Scene& scene;
  const JobTrace& trace;
  const WalkOptions& options;
  const Replay& replay;
  // The file or store that the errors came from.
  std::string source;

  Savings savings() const { return {replay, scene.history.walk.ues}; }
};

struct BacktestFindings {
  // It rests on steering only if the log covers the machine.
  std::string verdict;
  std::vector<std::string> details;
  // Reasons to read the figures with care.
  std::vector<std::string> cautions;
  // What was replayed.
  std::vector<std::string> inputs;
  // Lines for ueguard.conf.
  std::string recommended;
  // Only part of the machine can fail, which flatters steering and drains.
  bool partial = false;
};

BacktestFindings findings_of(const Backtest& backtest);

// "12,345", or with decimals if it is small.
std::string format_amount(double value);

}  // namespace ueguard

// Runs the user's program under orders, and gathers what libueguard reports from inside it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "predictor/fault/protocol.h"

namespace ueguard {

struct Program {
  std::vector<std::string> command;
  // The start of the name of a scratch folder, which every rank must be able to reach.
  std::string scratch_prefix;
};

struct Ending {
  int status = 0;  // from waitpid
  bool timed_out = false;
  double seconds = 0;
  double cpu_seconds = 0;
};

using ReportsByRank = std::map<std::uint32_t, std::vector<fault_report>>;

struct Run {
  ReportsByRank reports;
  Ending ending;
};

// It lives in a worker, which it leaves with no child and no file.
class Launcher {
 public:
  explicit Launcher(const Program& program);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  // With `follow`, which may take reports away as they come, the time limit is for a silence.
  Run run(fault_orders limits, const std::vector<fault_order>& orders,
          const std::function<void(ReportsByRank&)>& follow = {});

  // How the last run ended, and the last that it wrote to standard error.
  std::string describe(const Ending& ending) const;

 private:
  void write_orders(fault_orders limits, const std::vector<fault_order>& orders);
  int spawn() const;
  bool read_news(ReportsByRank& reports);

  std::vector<std::string> command_;
  std::string folder_;
  std::map<std::string, std::size_t> bytes_read_;
};

}  // namespace ueguard

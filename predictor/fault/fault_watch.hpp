// The outside of the fault handler: it has commands preload the handler, and reads its notes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "predictor/fault/model.h"

namespace ueguard {

class FaultWatch {
 public:
  // The notes go in a new folder in `parent`, which all ranks must reach. Throws if it cannot be
  // made, or if the library is missing. A model that cannot be used is the handler's to report.
  FaultWatch(const std::string& model, const std::string& parent);
  FaultWatch(const FaultWatch&) = delete;
  FaultWatch& operator=(const FaultWatch&) = delete;
  ~FaultWatch();

  // NAME=VALUE, for the command.
  const std::vector<std::string>& environment() const { return environment_; }

  // Whether some process has found that the model is for its program and its input.
  bool model_applies() const;
  // Once, why a process cannot use the model; otherwise empty.
  std::string take_warning();
  bool has_warned() const { return has_warned_; }
  // The share of touched pages that the model passes now. It is 0 unless the first rank runs on
  // this node, has no memory that a device may have pinned, and has not outlasted the training.
  double survival() const;

  // Whether the handler has ended a process.
  bool wants_recovery() const;
  // Likewise, or the command died of SIGBUS while the node lost a page, as when the fault took the
  // handler's own memory. The status is waitpid's.
  bool wants_recovery(int status) const;
  // Once recovery is wanted: a line that says so, and why.
  std::string describe_recovery() const;

 private:
  std::filesystem::path folder_;
  std::vector<std::string> environment_;
  fault_model_header model_;
  std::uint64_t corrupted_kilobytes_;
  bool has_warned_ = false;
};

}  // namespace ueguard

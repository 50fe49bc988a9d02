// One entry of the audit trail: what ueguard did or would have done, and from which figures.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "predictor/domain/time.hpp"

namespace ueguard {

struct Decision {
  std::int64_t id = 0;  // given by the store; it rises
  Time time;
  // "checkpoint", "drain", "would-drain", "undrain", ...
  std::string action;
  // Slurm's names; either may be empty.
  std::string node;
  std::string job;
  std::string dimm;
  std::optional<double> risk;
  std::optional<double> threshold;
  std::optional<double> exposure;  // node-hours
  std::string model;
  std::string reason;
};

}  // namespace ueguard

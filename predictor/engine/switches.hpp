// The pause and the drain breaker. They are small files beside the store, so that they hold when
// the store is locked, full or set aside.
#pragma once

#include <optional>
#include <string>

#include "predictor/domain/time.hpp"

namespace ueguard {

// When each was last thrown.
struct Switches {
  std::optional<Time> paused;
  std::optional<Time> breaker;
  std::optional<Time> resumed;
};

Switches read_switches(const std::string& database);

void pause_engine(const std::string& database);
void trip_breaker(const std::string& database);
// Ends the pause and resets the breaker.
void resume_engine(const std::string& database);

}  // namespace ueguard

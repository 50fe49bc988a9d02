// The pause and the drain breaker. They are small files, so that they hold when the store is
// locked, full or set aside.
#pragma once

#include <optional>
#include <string>

#include "predictor/domain/time.hpp"

namespace ueguard {

class Switches {
 public:
  // Reads them: in `shared_folder`, so that they hold on a backup controller too, or if that is
  // empty, beside the store.
  Switches(const std::string& shared_folder, const std::string& database);

  void pause();
  void trip_breaker();
  // Ends the pause and resets the breaker.
  void resume();

  // When each was last thrown.
  std::optional<Time> paused;
  std::optional<Time> breaker;
  std::optional<Time> resumed;

 private:
  std::string stem_;
};

}  // namespace ueguard

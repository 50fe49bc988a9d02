// --config and --db: where a command finds the site's settings and store.
#pragma once

#include <string>

#include "predictor/domain/settings.hpp"
#include "tools/ueguard/command.hpp"

namespace ueguard {

class Site {
 public:
  void declare(Options& options);

  std::string settings_path() const;
  // What --db gave, or nothing.
  const std::string& database() const { return database_; }

  // The settings, with --db in the place of [store] database.
  Settings settings() const;

 private:
  std::string config_;
  std::string database_;
};

}  // namespace ueguard

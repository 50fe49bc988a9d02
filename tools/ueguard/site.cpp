#include "tools/ueguard/site.hpp"

#include <unistd.h>

#include "predictor/domain/error.hpp"

namespace ueguard {

void Site::declare(Options& options) {
  options.add("--config FILE", config_, "the settings (default: ueguard.conf beside slurm.conf)");
  options.add("--db FILE", database_, "the store (default: [store] database)");
}

std::string Site::settings_path() const {
  if (config_.empty()) return default_settings_path();
  if (::access(config_.c_str(), F_OK) != 0) throw system_failure(config_);
  return config_;
}

Settings Site::settings() const {
  Settings settings = load_settings(settings_path());
  if (!database_.empty()) settings.store.database = database_;
  return settings;
}

}  // namespace ueguard

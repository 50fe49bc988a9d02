#include "plugin/job_submit/installation.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>

#include "predictor/domain/lifeline.hpp"

namespace ueguard {
namespace {

namespace fs = std::filesystem;

fs::path own_folder() {
  Dl_info file{};
  dladdr(reinterpret_cast<void*>(&own_folder), &file);
  return fs::weakly_canonical(file.dli_fname).parent_path();
}

}  // namespace

std::string engine_program() {
  const fs::path installed = fs::path(UEGUARD_BINDIR) / "ueguard";
  const fs::path beside =
      (own_folder() / installed.lexically_relative(UEGUARD_PLUGINDIR)).lexically_normal();
  return access(beside.c_str(), X_OK) == 0 ? beside : installed;
}

bool features_are_soft() {
  const fs::path file = own_folder() / "node_features_ueguard.so";
  void* plugin = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (plugin == nullptr) return false;
  const auto is_changeable =
      reinterpret_cast<bool (*)(const char*)>(dlsym(plugin, "node_features_p_changeable_feature"));
  const bool soft = is_changeable != nullptr && is_changeable(std::string(kOkFeature).c_str());
  dlclose(plugin);
  return soft;
}

}  // namespace ueguard

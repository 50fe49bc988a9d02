#include "plugin/job_submit/installation.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>

#include "plugin/node_features/lists.hpp"

namespace ueguard {
namespace {

namespace fs = std::filesystem;

using IsChangeable = bool (*)(const char*);

fs::path own_file() {
  Dl_info file{};
  dladdr(reinterpret_cast<void*>(&own_file), &file);
  return file.dli_fname;
}

// The plugins are linked so that they stay loaded, which keeps the pointer good.
IsChangeable find_is_changeable() {
  const fs::path file = own_file().replace_filename("node_features_ueguard.so");
  void* plugin = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (plugin == nullptr) return nullptr;
  return reinterpret_cast<IsChangeable>(dlsym(plugin, "node_features_p_changeable_feature"));
}

}  // namespace

std::string engine_program() {
  const fs::path installed = fs::path(UEGUARD_BINDIR) / "ueguard";
  const fs::path folder = fs::weakly_canonical(own_file()).parent_path();
  const fs::path beside =
      (folder / installed.lexically_relative(UEGUARD_PLUGINDIR)).lexically_normal();
  return access(beside.c_str(), X_OK) == 0 ? beside : installed;
}

// slurmctld loads its node_features plugins before it takes a job, and only then.
bool features_are_soft() {
  static const IsChangeable is_changeable = find_is_changeable();
  return is_changeable != nullptr && is_changeable(kBothFeatures);
}

}  // namespace ueguard

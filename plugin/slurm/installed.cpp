#include "plugin/slurm/installed.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "plugin/slurm/calls.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {

std::string installed_slurm_version() {
  // The client commands are always of the daemons' version, and are on everyone's PATH.
  const std::unique_ptr<FILE, int (*)(FILE*)> output(::popen("sinfo -V 2>/dev/null", "re"),
                                                     ::pclose);
  std::array<char, 100> line{};
  if (!output || std::fgets(line.data(), line.size(), output.get()) == nullptr) return "";
  const std::string_view words = trim(line.data());
  const std::string_view version = words.substr(words.rfind(' ') + 1);
  return std::string(version.substr(0, version.find('-')));
}

PluginFile inspect_plugin(const std::string& file_name) {
  PluginFile plugin;
  const std::string folders = slurm::text(slurm_conf.plugindir);
  for (const std::string_view folder : split(folders, ':')) {
    const std::string path = fmt::format("{}/{}", folder, file_name);
    if (plugin.path.empty() && ::access(path.c_str(), F_OK) == 0) plugin.path = path;
  }
  if (plugin.path.empty()) return plugin;
  const std::unique_ptr<void, int (*)(void*)> library(::dlopen(plugin.path.c_str(), RTLD_LAZY),
                                                      ::dlclose);
  const void* symbol = library ? ::dlsym(library.get(), "plugin_version") : nullptr;
  if (symbol == nullptr) {
    plugin.failure = slurm::text(::dlerror());
    return plugin;
  }
  const std::uint32_t version = *static_cast<const std::uint32_t*>(symbol);
  plugin.built_for = fmt::format("{}.{:02}.{}", SLURM_VERSION_MAJOR(version),
                                 SLURM_VERSION_MINOR(version), SLURM_VERSION_MICRO(version));
  return plugin;
}

}  // namespace ueguard

#include <fmt/core.h>
#include <glob.h>

#include <fstream>
#include <sstream>

#include "plugin/slurm/installed.hpp"
#include "plugin/slurm/slurm_cluster.hpp"
#include "predictor/domain/path.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/engine/site_check.hpp"
#include "tools/ueguard/findings.hpp"

namespace ueguard {
namespace {

constexpr int kDeepestInclude = 4;

// The first word, "optional" or "required", of the line that names ueguard.so.
std::string plugstack_entry(const std::string& path, int depth = 0) {
  std::ifstream file(path);
  for (std::string line; depth < kDeepestInclude && std::getline(file, line);) {
    std::string word;
    std::string name;
    std::istringstream(line.substr(0, line.find('#'))) >> word >> name;
    if (word != "include" && file_name_of(name) == "ueguard.so") return word;
    if (word != "include") continue;
    if (!starts_with(name, "/")) name = sibling_of(path, name);
    glob_t found{};
    ::glob(name.c_str(), 0, nullptr, &found);
    const std::vector<std::string> included(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    for (const std::string& other : included) {
      if (std::string entry = plugstack_entry(other, depth + 1); !entry.empty()) return entry;
    }
  }
  return "";
}

void check_plugin_file(const std::string& name, const std::string& slurm, Findings& findings) {
  const PluginFile plugin = inspect_plugin(name);
  if (plugin.path.empty()) {
    findings.add(Findings::kWarning, "version",
                 name + " is in no folder of PluginDir; add its folder before you enable it");
  } else if (!plugin.failure.empty()) {
    findings.add(Findings::kProblem, "version", plugin.failure + "; install ueguard again");
  } else if (!slurm.empty() && plugin.built_for != slurm) {
    findings.add(Findings::kProblem, "version",
                 fmt::format("{} is built for Slurm {}, but {} is installed: its daemons will not "
                             "start with it; rebuild ueguard, or disable it in slurm.conf",
                             plugin.path, plugin.built_for, slurm));
  } else {
    findings.add(Findings::kOk, "version",
                 fmt::format("{} is built for Slurm {}", name, plugin.built_for));
  }
}

void check_enabled_plugins(const ClusterSetup& setup, Findings& findings) {
  const auto enabled = [&](bool is_on, const char* name, const char* remedy) {
    findings.add(
        is_on ? Findings::kOk : Findings::kWarning, "plugins",
        fmt::format("{} is {}", name, is_on ? "enabled" : std::string("not enabled, ") + remedy));
  };
  enabled(uses_ueguard(setup.job_submit_plugins), "job_submit/ueguard",
          "so nothing acts; add ueguard to JobSubmitPlugins");
  if (has_later_plugin(setup)) {
    findings.add(Findings::kWarning, "plugins",
                 fmt::format("job_submit/{} runs after ueguard, and a job loses its --ue-* options "
                             "if that sets its AdminComment; put ueguard last in JobSubmitPlugins",
                             setup.job_submit_plugins.back()));
  }
  if (uses_ueguard(setup.node_features_plugins) && setup.node_features_plugins.size() == 1) {
    findings.add(Findings::kWarning, "plugins",
                 "steering does not need node_features/ueguard here, and any such plugin delays "
                 "jobs with brackets in their constraints; once every slurmd has been restarted "
                 "with this version, take ueguard out of NodeFeaturesPlugins");
  }
  const std::string entry =
      plugstack_entry(setup.plugstack_file.empty() ? sibling_of(slurm_conf_path(), "plugstack.conf")
                                                   : setup.plugstack_file);
  enabled(!entry.empty(), "the SPANK plugin",
          "so users have no --ue-* options; add \"optional ueguard.so\" to plugstack.conf");
  // Slurm hands out that one file, and none that it includes.
  const std::string shared = sibling_of(slurm_conf_path(), "plugstack.conf");
  if (setup.configless && !entry.empty() &&
      (!setup.plugstack_file.empty() || plugstack_entry(shared, kDeepestInclude - 1).empty())) {
    findings.add(
        Findings::kWarning, "plugins",
        "the cluster is configless, and other hosts are sent only " + shared +
            "; list ueguard.so in that file itself, with no PlugStackConfig, or else on each host");
  }
  if (entry == "required") {
    findings.add(Findings::kWarning, "plugins",
                 "plugstack.conf lists ueguard.so as required, so its absence would fail jobs; "
                 "write optional");
  }
}

}  // namespace

std::optional<ClusterView> check_slurm(Findings& findings) try {
  SlurmCluster cluster;
  const std::string installed = installed_slurm_version();
  for (const char* name : {"job_submit_ueguard.so", "node_features_ueguard.so"}) {
    check_plugin_file(name, installed, findings);
  }
  cluster.require_controller();
  const ClusterView& view = cluster.refresh();
  findings.add(
      Findings::kOk, "slurm",
      fmt::format("slurmctld {} answers, with {} nodes", view.setup.version, view.nodes.size()));
  check_enabled_plugins(view.setup, findings);
  return view;
} catch (const Error& error) {
  findings.add(Findings::kProblem, "slurm", error.what());
  return std::nullopt;
}

}  // namespace ueguard

// The Slurm and the plugins on this host's disk, which the next restart of a daemon will load.
#pragma once

#include <string>

namespace ueguard {

// "22.05.8", or nothing if Slurm is not installed here.
std::string installed_slurm_version();

struct PluginFile {
  // Empty if it is in no folder of PluginDir.
  std::string path;
  // The version of Slurm that it was built for, or else why it does not load.
  std::string built_for;
  std::string failure;
};

// Looks for `file_name` as Slurm would. A SlurmCluster must have read slurm.conf.
PluginFile inspect_plugin(const std::string& file_name);

}  // namespace ueguard

// Finds the other installed parts of ueguard from this plugin's own file.
#pragma once

#include <string>

namespace ueguard {

// The path of `ueguard`: in the same tree as the plugin, even a staged or moved one, or else where
// it was meant to be installed.
std::string engine_program();

// Whether this process has loaded node_features/ueguard, and that has made ue_ok soft. slurm.conf
// does not tell: older controllers read a change to NodeFeaturesPlugins without acting on it.
bool features_are_soft();

}  // namespace ueguard

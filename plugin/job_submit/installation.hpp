// Finds the other installed parts of ueguard from this plugin's own file.
#pragma once

#include <string>

namespace ueguard {

// The path of `ueguard`: in the same tree as the plugin, even a staged or moved one, or else where
// it was meant to be installed.
std::string engine_program();

// Whether node_features/ueguard is loaded here and has the features soft on every node. The
// engine's word is not enough: an admin may have replaced a node's features since, and older
// controllers show a change to NodeFeaturesPlugins without acting on it.
bool features_are_soft();

}  // namespace ueguard

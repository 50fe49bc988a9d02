// How ueguard's two features and everyone else's share a node's comma-separated feature lists.
#pragma once

#include <string>
#include <string_view>

namespace ueguard {

inline constexpr char kBothFeatures[] = "ue_ok,ue_risk";

bool lists_feature(std::string_view list, std::string_view name);
bool is_own_feature(std::string_view name);

std::string without_own_features(std::string_view list);
// `list` with both of ueguard's features, once each.
std::string with_own_features(std::string_view list);

// A node's list after an update or a registration has named the features `given`. Whoever leaves
// out ueguard's features keeps the node's present ones, as far as they are `available`. The other
// features are replaced, as Slurm does with no plugin; but a registration only adds, and beside
// another plugin, which has had its turn or will have it, they are left as they are.
std::string merge_features(std::string_view given, std::string_view present,
                           std::string_view available, bool sole_plugin);

}  // namespace ueguard

// Slurm's node features: ueguard's four, and the lists and constraints that name them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/domain/grade.hpp"

namespace ueguard {

// slurm.conf gives every node the first three. The engine never adds or removes ue_any.
inline constexpr std::string_view kAnyFeature = "ue_any";
inline constexpr std::string_view kFairFeature = "ue_fair";
inline constexpr std::string_view kOkFeature = "ue_ok";
inline constexpr std::string_view kRiskFeature = "ue_risk";

inline std::string_view name_of(Grade grade) {
  if (grade == Grade::ok) return kOkFeature;
  return grade == Grade::fair ? kFairFeature : kRiskFeature;
}

// ue_ok, ue_fair or ue_risk.
bool is_grade_feature(std::string_view name);

// The names in a node's list, "a,b", or in a job's constraint, "a&(b|c)".
std::vector<std::string_view> feature_names(std::string_view text);
bool has_feature(std::string_view text, std::string_view name);

// Whether a node with this list meets a constraint that has no brackets or counts. As in Slurm, the
// operators apply from left to right, and a comma means AND.
bool satisfies(std::string_view list, std::string_view constraint);

// A node's list without the names for which `unwanted` holds.
std::string without_features(std::string_view list,
                             const std::function<bool(std::string_view)>& unwanted);

}  // namespace ueguard

#include "plugin/node_features/lists.hpp"

#include <algorithm>

#include "predictor/domain/lifeline.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

void append(std::string& list, std::string_view name) {
  if (!name.empty()) list.append(list.empty() ? "" : ",").append(name);
}

}  // namespace

bool lists_feature(std::string_view list, std::string_view name) {
  const auto names = split(list, ',');
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_own_feature(std::string_view name) { return name == kOkFeature || name == kRiskFeature; }

std::string without_own_features(std::string_view list) {
  std::string others;
  for (const std::string_view name : split(list, ',')) {
    if (!is_own_feature(name)) append(others, name);
  }
  return others;
}

std::string with_own_features(std::string_view list) {
  std::string all = without_own_features(list);
  append(all, kBothFeatures);
  return all;
}

std::string merge_features(std::string_view given, std::string_view present,
                           std::string_view available, bool sole_plugin) {
  const bool is_registration = given == kBothFeatures;
  const bool names_own = lists_feature(given, kOkFeature) || lists_feature(given, kRiskFeature);
  std::string merged = without_own_features(sole_plugin && !is_registration ? given : present);
  for (const std::string_view own : {kOkFeature, kRiskFeature}) {
    if (names_own ? lists_feature(given, own)
                  : lists_feature(present, own) && lists_feature(available, own)) {
      append(merged, own);
    }
  }
  return merged;
}

}  // namespace ueguard

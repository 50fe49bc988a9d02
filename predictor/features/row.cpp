#include "predictor/features/row.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predictor/learn/dataset.hpp"

namespace ueguard {
namespace {

using FeatureNames = std::vector<FeatureName>;

constexpr std::array<std::string_view, kLags.size()> kLagNames = {"1min", "1h", "1d"};
constexpr std::array<std::string_view, 3> kErrorNames = {"ces", "ues", "warnings"};
constexpr std::array<std::string_view, 3> kErrorGroups = {"corrected errors", "earlier UEs",
                                                          "UE warnings"};

void name_dimm_counts(FeatureNames& names) {
  for (std::size_t i = 0; i < kErrorNames.size(); ++i) {
    names.push_back({fmt::format("dimm_{}", kErrorNames[i]), kErrorGroups[i]});
  }
  for (const std::string_view places : {"ranks", "banks", "rows", "columns"}) {
    const std::string_view place = places.substr(0, places.size() - 1);
    names.push_back({fmt::format("dimm_{}", places), places});
    names.push_back({fmt::format("dimm_ces_per_{}_mean", place), places});
    names.push_back({fmt::format("dimm_ces_per_{}_deviation", place), places});
  }
}

void name_totals(FeatureNames& names, std::string_view level) {
  for (const std::string_view infix : {"dimms_with_", ""}) {
    for (const std::string_view errors : kErrorNames) {
      names.push_back({fmt::format("{}_{}{}", level, infix, errors), level});
    }
  }
}

void name_variation(FeatureNames& names) {
  for (const std::string_view lag : kLagNames) {
    for (std::size_t i = 0; i < feature::kCountsWidth; ++i) {
      names.push_back({fmt::format("{}_growth_{}", names[i].name, lag), names[i].group});
    }
  }
}

FeatureNames name_features() {
  FeatureNames names;
  name_dimm_counts(names);
  name_totals(names, "socket");
  name_totals(names, "node");
  name_variation(names);
  for (const auto lag : kLagNames) names.push_back({fmt::format("node_boots_{}", lag), "boots"});
  for (const char* trait : {"days_installed", "moves", "maker_samsung", "maker_hynix",
                            "maker_micron", "maker_other", "size_mib", "chip_gbit", "data_width"}) {
    names.push_back({fmt::format("dimm_{}", trait), "DIMM traits"});
  }
  for (const auto lag : kLagNames) {
    names.push_back({fmt::format("dimm_new_lines_{}", lag), "new rows and columns"});
  }
  return names;
}

}  // namespace

const std::vector<FeatureName>& feature_names() {
  static const FeatureNames names = name_features();
  return names;
}

void blank_for_other_sites(FeatureRow& row, std::size_t platform) {
  const auto blank = [&](std::size_t from, std::size_t to) {
    std::fill(row.begin() + from, row.begin() + to, kUnknownValue);
  };
  const bool without_places = platform % 3 == 0;
  blank(feature::kInstalled, feature::kDataWidth + 1);
  if (without_places) blank(feature::kNewLines, feature::kNewLines + kLags.size());
  for (std::size_t counts = 0; counts < feature::kBoots; counts += feature::kCountsWidth) {
    if (platform % 2 == 0) blank(counts + feature::kSocket, counts + feature::kNode);
    if (without_places) blank(counts + feature::kPlaces, counts + feature::kSocket);
  }
}

}  // namespace ueguard

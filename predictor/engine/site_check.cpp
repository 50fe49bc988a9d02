#include "predictor/engine/site_check.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "predictor/domain/feature_list.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/domain/token.hpp"

namespace ueguard {
namespace {

SiteObstacle site_obstacle(const ClusterView& view, const Waivers& waived) {
  const ClusterSetup& setup = view.setup;
  if (!std::all_of(view.nodes.begin(), view.nodes.end(), has_any_feature)) {
    return SiteObstacle::node_without_features;
  }
  if (grades_are_stuck(setup)) return SiteObstacle::other_plugin;
  if (has_later_plugin(setup) && !waived.plugin_order) return SiteObstacle::later_plugin;
  if (setup.max_nodes > view.nodes.size()) return SiteObstacle::dynamic_nodes;
  if (setup.preempts_for_features && !waived.preemption) return SiteObstacle::preemption;
  if (setup.saves_power && !waived.power_saving) return SiteObstacle::power_saving;
  return SiteObstacle::none;
}

std::uint32_t median_cpus(const std::vector<ClusterNode>& nodes) {
  if (nodes.empty()) return 1;
  std::vector<std::uint32_t> cpus;
  cpus.reserve(nodes.size());
  for (const ClusterNode& node : nodes) cpus.push_back(node.cpus);
  const auto middle = cpus.begin() + static_cast<std::ptrdiff_t>(cpus.size() / 2);
  std::nth_element(cpus.begin(), middle, cpus.end());
  return std::max(*middle, 1U);
}

std::string_view features_of(Grade grade) {
  if (grade == Grade::ok) return "ue_fair,ue_ok";
  return name_of(grade);
}

bool shows_grade(std::string_view list, Grade grade) {
  return has_feature(list, kOkFeature) == (grade == Grade::ok) &&
         has_feature(list, kFairFeature) == (grade != Grade::risk) &&
         has_feature(list, kRiskFeature) == (grade == Grade::risk);
}

Grade shown_grade(const ClusterNode& node) {
  for (const Grade grade : {Grade::ok, Grade::fair}) {
    if (shows_grade(node.available_features, grade) && shows_grade(node.active_features, grade)) {
      return grade;
    }
  }
  return Grade::risk;
}

NodeGroup empty_group(const ClusterNode& node, const ClusterPartition& partition) {
  NodeGroup group;
  group.partition = partition.name;
  std::uint64_t cpus = std::min(node.usable_cpus, partition.max_cpus_per_node);
  if (partition.megabytes_per_cpu != 0) {
    cpus = std::min(cpus, node.megabytes / partition.megabytes_per_cpu);
  }
  group.cpus = static_cast<std::uint32_t>(cpus);
  group.threads_per_core = node.threads_per_core;
  group.megabytes = node.megabytes;
  group.max_megabytes_per_cpu = partition.max_megabytes_per_cpu;
  group.min_nodes = partition.min_nodes;
  return group;
}

std::vector<NodeGroup> group_nodes(const ClusterView& view, const std::vector<Grade>& grades) {
  std::vector<NodeGroup> groups;
  std::map<std::string_view, std::uint32_t> hardware_numbers;
  std::map<std::tuple<std::size_t, std::uint32_t, std::string>, std::size_t> places;
  for (std::size_t i = 0; i < view.nodes.size(); ++i) {
    const ClusterNode& node = view.nodes[i];
    const std::uint32_t hardware =
        hardware_numbers.try_emplace(node.hardware, hardware_numbers.size()).first->second;
    const std::string features = without_features(node.active_features, is_grade_feature);
    const Grade grade = std::max(shown_grade(node), grades[i]);
    for (const std::size_t p : node.partitions) {
      const auto [place, is_new] = places.try_emplace({p, hardware, features}, groups.size());
      if (is_new) {
        groups.push_back(empty_group(node, view.partitions[p]));
        groups.back().features = features;
        groups.back().hardware = hardware;
      }
      ++groups[place->second].nodes_by_grade.at(static_cast<std::size_t>(grade));
    }
  }
  return groups;
}

std::string with_grade(std::string_view list, Grade grade) {
  return without_features(list, is_grade_feature).append(",").append(features_of(grade));
}

}  // namespace

bool has_any_feature(const ClusterNode& node) {
  return has_feature(node.available_features, kAnyFeature) &&
         has_feature(node.active_features, kAnyFeature);
}

bool grades_are_stuck(const ClusterSetup& setup) {
  return !setup.node_features_plugins.empty() && !uses_ueguard(setup.node_features_plugins);
}

bool has_later_plugin(const ClusterSetup& setup) {
  return uses_ueguard(setup.job_submit_plugins) && setup.job_submit_plugins.back() != "ueguard";
}

bool has_good_node(const ClusterView& view) {
  return std::any_of(view.nodes.begin(), view.nodes.end(),
                     [](const ClusterNode& node) { return shown_grade(node) == Grade::ok; });
}

SteeringSite check_site(const ClusterView& view, const std::vector<Grade>& grades,
                        const Waivers& waived) {
  SteeringSite site{site_obstacle(view, waived),
                    waived.topology ? Topology::flat : view.setup.topology, median_cpus(view.nodes),
                    view.setup.read};
  if (site.obstacle != SiteObstacle::none) return site;
  for (const ClusterPartition& partition : view.partitions) {
    if (partition.is_default) site.default_partition = partition.name;
  }
  site.groups = std::make_shared<const std::vector<NodeGroup>>(group_nodes(view, grades));
  return site;
}

std::optional<NodeChange> grade_change(const ClusterNode& node, Grade grade) {
  if (!has_any_feature(node) ||
      (shows_grade(node.available_features, grade) && shows_grade(node.active_features, grade))) {
    return std::nullopt;
  }
  NodeChange change;
  change.available_features = with_grade(node.available_features, grade);
  change.active_features = with_grade(node.active_features, grade);
  return change;
}

std::optional<std::string> own_constraint(const ClusterJob& job) {
  const std::string_view constraint = job.constraint;
  if (const auto own = parse_steered(constraint).own; own != constraint) return std::string(own);
  // ueguard 0.1.0 appended ue_ok, and gave the job the term `avoid`.
  if (constraint != kOkFeature && !ends_with(constraint, "&ue_ok")) return std::nullopt;
  const auto token = Token::find(job.admin_comment);
  if (!token || token->get("avoid") != "") return std::nullopt;
  return job.constraint.substr(0, constraint == kOkFeature ? 0 : constraint.rfind('&'));
}

}  // namespace ueguard

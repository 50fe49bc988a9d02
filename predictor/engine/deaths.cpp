#include "predictor/engine/deaths.hpp"

#include <pwd.h>

#include <algorithm>
#include <array>

#include "predictor/domain/slurm_reason.hpp"
#include "predictor/store/sink.hpp"

namespace ueguard {
namespace {

// Slurm works a boot time out from the uptime at each registration, so it wavers.
constexpr Seconds kBootJitter{10};

struct Tenants {
  bool any = false;
  std::optional<std::uint32_t> only_user;
};

std::vector<Tenants> tenants_by_node(const ClusterView& view) {
  std::vector<Tenants> tenants(view.nodes.size());
  for (const ClusterJob& job : view.jobs) {
    for (const std::size_t i : job.nodes) {
      const bool alone = !tenants[i].any || tenants[i].only_user == job.user;
      tenants[i] = {true, alone ? std::optional(job.user) : std::nullopt};
    }
  }
  return tenants;
}

// A drained node keeps its Reason when it dies, so only the job that it had tells that apart from
// its being switched off for a repair.
std::optional<std::string_view> cause_of_down(const ClusterNode& node, bool had_jobs) {
  if (const auto cause = failure_in_slurm_reason(node.reason)) return cause;
  if (node.drained && node.silent && had_jobs) return failure_in_slurm_reason("Not responding");
  return std::nullopt;
}

}  // namespace

std::string user_name(std::uint32_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  ::getpwuid_r(user, &entry, text.data(), text.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(user);
}

std::vector<Death> DeathDetector::look_at(const ClusterView& view, Time now) {
  const std::vector<Tenants> tenants = tenants_by_node(view);
  std::vector<Death> deaths;
  for (std::size_t i = 0; i < view.nodes.size(); ++i) {
    const ClusterNode& node = view.nodes[i];
    const auto seen = working_.find(node.name);
    const bool planned = node.rebooting || node.asleep || node.planned_work;
    if (seen != working_.end() && !planned) {
      const Working& was = seen->second;
      if (node.boot > std::max(was.boot + kBootJitter, was.slurmd_start)) {
        deaths.push_back(
            {i, std::min(*node.boot, now), "Node unexpectedly rebooted", was.only_user});
      } else if (const auto cause = node.down ? cause_of_down(node, was.had_jobs) : std::nullopt) {
        const Time time = node.drained ? now : node.reason_time.value_or(now);
        deaths.push_back({i, time, *cause, was.only_user});
      }
    }
    if (planned || node.down || !node.boot || (node.drained && !tenants[i].any)) {
      if (seen != working_.end()) working_.erase(seen);
    } else if (!node.silent || (!deaths.empty() && deaths.back().node == i)) {
      working_[node.name] = {*node.boot, node.slurmd_start, tenants[i].any, tenants[i].only_user};
    }
  }
  return deaths;
}

void store_deaths(const std::vector<Death>& deaths, const ClusterView& view,
                  const std::vector<AssessedNode>& nodes, const Fleet& fleet, Store& store) {
  if (deaths.empty()) return;
  StoreSink sink(store, 0, "slurmctld");
  for (const Death& death : deaths) {
    const auto& host = nodes[death.node].host;
    const std::string cause =
        std::string(death.cause) + (death.user ? " user=" + user_name(*death.user) : "");
    Record record;
    record.time = death.time;
    record.node = host ? fleet.nodes[*host] : view.nodes[death.node].name;
    record.kind = Kind::failure;
    record.cause = cause;
    sink.add(record);
  }
  sink.flush();
}

}  // namespace ueguard

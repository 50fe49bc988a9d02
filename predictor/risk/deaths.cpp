#include "predictor/risk/deaths.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace ueguard {
namespace {

// Slurm notices the nodes of one outage within about one SlurmdTimeout.
constexpr Seconds kAtOnce = 5min;
// Deaths that are further apart than this do not share the blame.
constexpr Days kBlameLasts(90);

struct DistinctDeath {
  Time time;
  NodeId node = 0;
  // Empty if no report says whose jobs were on the node.
  std::string_view user{};
  // By a UE, as which it counts.
  bool explained = false;
  // The number of its outage, or 0.
  std::size_t outage = 0;
};

std::string_view user_in(Cause cause) {
  constexpr std::string_view kKey = " user=";
  const std::size_t at = cause.text().rfind(kKey);
  return at == std::string_view::npos ? std::string_view() : cause.text().substr(at + kKey.size());
}

// A UE can be dated after the death that it caused, since some are logged only at the next boot.
class ExplainingUes {
 public:
  explicit ExplainingUes(const std::vector<Event>& reports) {
    for (const Event& ue : reports) {
      if (ue.kind == Kind::ue && !ue.spares_jobs()) times_[ue.node].push_back(ue.time);
    }
  }

  bool explain(const Event& failure) const {
    const auto node = times_.find(failure.node);
    if (node == times_.end()) return false;
    const std::vector<Time>& times = node->second;
    const auto ue = std::upper_bound(times.begin(), times.end(), failure.time - kOneCrash);
    return ue != times.end() && *ue < failure.time + kOneCrash;
  }

 private:
  std::unordered_map<NodeId, std::vector<Time>> times_;
};

std::vector<DistinctDeath> distinct_deaths(const std::vector<Event>& reports) {
  const ExplainingUes ues(reports);
  std::vector<DistinctDeath> deaths;
  std::unordered_map<NodeId, std::size_t> latest;
  for (const Event& report : reports) {
    if (report.kind != Kind::failure) continue;
    const auto known = latest.find(report.node);
    if (known == latest.end() || report.time >= deaths[known->second].time + kOneCrash) {
      latest[report.node] = deaths.size();
      deaths.push_back({report.time, report.node});
    }
    DistinctDeath& death = deaths[latest[report.node]];
    if (death.user.empty()) death.user = user_in(report.cause);
    death.explained |= ues.explain(report);
  }
  return deaths;
}

// Stretches that overlap are one outage. A death that a UE explains helps to make one, too.
void mark_outages(std::vector<DistinctDeath>& deaths, std::size_t fleet_size) {
  const std::size_t many = std::clamp<std::size_t>(fleet_size / 2, 3, 5);
  std::size_t outages = 0;
  for (std::size_t first = 0; first + many <= deaths.size(); ++first) {
    if (deaths[first + many - 1].time > deaths[first].time + kAtOnce) continue;
    if (deaths[first].outage == 0) ++outages;
    for (std::size_t i = 0; i < many; ++i) deaths[first + i].outage = outages;
  }
}

// Whether each node's deaths were all under one user's jobs.
class Blames {
 public:
  // Takes the node's next death.
  bool one_user(const DistinctDeath& death) {
    Blame& blame = blames_[death.node];
    blame = {death.user, death.user == blame.user ? blame.other : blame.last, death.time};
    return !death.user.empty() && blame.other + kBlameLasts < death.time;
  }

 private:
  struct Blame {
    std::string_view user;
    // The last death that was not under that user's jobs, and the last of all.
    Time other = Time::min();
    Time last = Time::min();
  };

  std::unordered_map<NodeId, Blame> blames_;
};

}  // namespace

std::vector<Evidence> deaths_in(const std::vector<Event>& reports, std::size_t fleet_size) {
  using Type = Evidence::Type;
  std::vector<DistinctDeath> deaths = distinct_deaths(reports);
  mark_outages(deaths, fleet_size);
  std::vector<Evidence> evidence;
  Blames blames;
  std::size_t last_outage = 0;
  for (const DistinctDeath& death : deaths) {
    if (death.explained) continue;
    Evidence told{death.time, death.node, 0, Type::ue, 0, CauseKind::other};
    if (death.outage == 0) {
      told.one_user = blames.one_user(death);
    } else {
      told.type =
          std::exchange(last_outage, death.outage) == death.outage ? Type::in_outage : Type::outage;
    }
    evidence.push_back(told);
  }
  return evidence;
}

}  // namespace ueguard

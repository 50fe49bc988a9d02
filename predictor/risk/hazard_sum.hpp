// A node's hazard as the sum over its causes. The engine and the replay both work it out here.
#pragma once

#include <optional>
#include <vector>

#include "predictor/risk/hazard.hpp"

namespace ueguard {

// All that a node's hazard depends on, apart from the rates.
struct NodeClasses {
  ByCause<RiskClass> causes;
  NodeKind kind = NodeKind::unknown;
  // Its deaths were all under one user's jobs.
  bool one_user = false;

  // A module that is still in place had a UE in the last week.
  bool fresh_ue() const {
    return causes[CauseKind::dram].ue_age == 0 || causes[CauseKind::gpu].ue_age == 0;
  }
  friend bool operator==(const NodeClasses& a, const NodeClasses& b) {
    return a.causes.values == b.causes.values && a.kind == b.kind && a.one_user == b.one_user;
  }
};

struct FleetRates {
  ByCause<Rates> causes;
  // The site's own history trained the forest.
  ByCause<bool> trained{};

  Hazard of(CauseKind cause, const NodeClasses& node) const {
    return causes[cause].of(node.causes[cause], node.kind);
  }
  Hazard of(const NodeClasses& node) const {
    return of(CauseKind::dram, node) + of(CauseKind::gpu, node) + of(CauseKind::other, node);
  }
  Hazard lasting(const NodeClasses& node) const;
  // The part of that which may drain no node: it rests on published rates, on the starter's scores,
  // on a GPU's UEs, on a single death, or on deaths that one user may have caused.
  Hazard unproven(const NodeClasses& node) const;
  // What nodes of this kind have had of late.
  Hazard usual(NodeKind kind = NodeKind::unknown) const;
  double kind_factor(NodeKind kind) const {
    return kind == NodeKind::unknown || usual().value == 0 ? 1 : usual(kind) / usual();
  }
};

// Its slot and score are those of the memory that adds the most to the hazard.
struct SummedRisk : NodeRisk {
  NodeClasses classes;
  std::optional<Time> last_death;

  std::optional<Time> last_error() const { return std::max({last_event, last_ue, last_death}); }
};

class HazardSum {
 public:
  // A cause that is never watched has no hazard, until evidence shows that it has a source.
  HazardSum(const Census& census, const ByCause<Watch>& watches, Time start);

  HazardModel& operator[](CauseKind cause) { return models_[static_cast<std::size_t>(cause)]; }
  const HazardModel& operator[](CauseKind cause) const {
    return models_[static_cast<std::size_t>(cause)];
  }
  bool watches(CauseKind cause) const { return (*this)[cause].watch().from != Time::max(); }

  // As in HazardModel.
  void set_census(const Census& census);
  void advance(Time now);
  bool observe(const Evidence& evidence);
  std::uint64_t refits() const;
  double log_likelihood() const;

  // With no forest marked as trained.
  FleetRates rates() const;
  // Of a node that the logs know under several names, each cause counts where it is highest.
  SummedRisk risk(const std::vector<NodeId>& hosts, NodeKind kind, Time now) const;
  SummedRisk risk(NodeId node, Time now) const;

  void keep(State& state) { state(models_); }

 private:
  std::array<HazardModel, kCauses.size()> models_;
};

}  // namespace ueguard

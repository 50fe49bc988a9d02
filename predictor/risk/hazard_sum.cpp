#include "predictor/risk/hazard_sum.hpp"

namespace ueguard {
namespace {

// Only the Xid table says which of a GPU's UEs drain, and such a UE also has its GPU scored.
bool scores_may_drain(CauseKind cause, RiskClass risk) {
  return cause != CauseKind::gpu || (risk.event_age < kFreshAges && risk.ue_age > 0);
}

// One death may be the fault of a power supply or a switch that the node shares.
bool record_may_drain(CauseKind cause, const NodeClasses& node) {
  if (cause != CauseKind::other) return cause == CauseKind::dram;
  return node.causes[cause].record > 0 && !node.one_user;
}

}  // namespace

Hazard FleetRates::lasting(const NodeClasses& node) const {
  Hazard sum;
  for (const CauseKind cause : kCauses) sum += causes[cause].lasting(node.causes[cause], node.kind);
  return sum;
}

Hazard FleetRates::unproven(const NodeClasses& node) const {
  Hazard sum;
  for (const CauseKind cause : kCauses) {
    const Rates& rates = causes[cause];
    sum += rates.lasting(node.causes[cause], node.kind);
    if (!trained[cause] && !rates.proven) continue;
    RiskClass proven = node.causes[cause];
    if (!trained[cause] || !scores_may_drain(cause, proven)) proven.event_age = RiskClass::kNone;
    if (!record_may_drain(cause, node)) proven.ue_age = RiskClass::kNone;
    sum = sum - rates.lasting(proven, node.kind);
  }
  return sum;
}

Hazard FleetRates::usual(NodeKind kind) const {
  Hazard sum;
  for (const CauseKind cause : kCauses) sum += causes[cause].usual(kind);
  return sum;
}

HazardSum::HazardSum(const Census& census, const ByCause<Watch>& watches, Time start)
    : models_{HazardModel(CauseKind::dram, census, watches[CauseKind::dram], start),
              HazardModel(CauseKind::gpu, census, watches[CauseKind::gpu], start),
              HazardModel(CauseKind::other, census, watches[CauseKind::other], start)} {}

void HazardSum::set_census(const Census& census) {
  for (HazardModel& model : models_) model.set_census(census);
}

void HazardSum::advance(Time now) {
  for (HazardModel& model : models_) model.advance(now);
}

bool HazardSum::observe(const Evidence& evidence) {
  HazardModel& model = (*this)[evidence.cause];
  if (evidence.type != Evidence::Type::replacement) model.start_watching(evidence.time);
  return model.observe(evidence);
}

std::uint64_t HazardSum::refits() const {
  std::uint64_t sum = 0;
  for (const HazardModel& model : models_) sum += model.refits();
  return sum;
}

double HazardSum::log_likelihood() const {
  double sum = 0;
  for (const HazardModel& model : models_) sum += model.log_likelihood();
  return sum;
}

FleetRates HazardSum::rates() const {
  FleetRates rates;
  for (const CauseKind cause : kCauses) rates.causes[cause] = (*this)[cause].rates();
  return rates;
}

SummedRisk HazardSum::risk(const std::vector<NodeId>& hosts, NodeKind kind, Time now) const {
  SummedRisk sum;
  sum.classes.kind = kind;
  Hazard highest{-1};
  for (const CauseKind cause : kCauses) {
    const HazardModel& model = (*this)[cause];
    NodeRisk worst;
    for (const NodeId host : hosts) {
      const NodeRisk risk = model.risk(host, now);
      if (risk.slot && (!worst.slot || risk.hazard > worst.hazard)) worst = risk;
      sum.until = std::min(sum.until, risk.until);
      sum.last_event = std::max(sum.last_event, risk.last_event);
      auto& last = cause == CauseKind::other ? sum.last_death : sum.last_ue;
      last = std::max(last, risk.last_ue);
    }
    const Hazard hazard = model.rates().of(worst.risk_class, kind);
    sum.classes.causes[cause] = worst.risk_class;
    sum.classes.one_user |= worst.one_user;
    sum.hazard += hazard;
    sum.lasting += model.rates().lasting(worst.risk_class, kind);
    const Hazard added = hazard - model.rates().of({}, kind);
    if (cause == CauseKind::other || !worst.slot || added <= highest) continue;
    highest = added;
    sum.slot = worst.slot;
    sum.score = worst.score;
  }
  return sum;
}

SummedRisk HazardSum::risk(NodeId node, Time now) const {
  return risk({node}, models_.front().census().kind_of(node), now);
}

}  // namespace ueguard

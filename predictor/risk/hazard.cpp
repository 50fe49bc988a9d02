#include "predictor/risk/hazard.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ueguard {
namespace {

// A UE weighs half as much in its node's record after this long.
constexpr Days kRecordHalfLife(90);
// A UE has the rates refitted once the fleet's recent rate has grown by this factor.
constexpr double kRefitAtGrowth = 1.25;
// More than any real node has.
constexpr std::size_t kMostSlots = 256;

struct Age {
  std::uint8_t index;
  Time until;
};

Age age_of(Time then, Time now, const std::array<Seconds, kAges - 1>& limits) {
  std::uint8_t index = 0;
  while (index < limits.size() && now >= then + limits[index]) ++index;
  return {index, index < limits.size() ? then + limits[index] : Time::max()};
}

std::uint8_t bin_of(float score) {
  // A NaN lands in the lowest bin.
  return static_cast<std::uint8_t>(score > 0 ? std::min(score * kScoreBins, kScoreBins - 1.F) : 0);
}

}  // namespace

HazardModel::HazardModel(CauseKind cause, Census census, Watch watch, Time start)
    : cause_(cause), census_(std::move(census)), watch_(watch), now_(start), fitted_(start) {
  refit(start);
}

HazardModel::HazardModel(CauseKind cause, const HazardCounts& counts, Watch watch)
    : cause_(cause),
      census_(counts.nodes),
      watch_(watch),
      counted_before_(counts.until + 1s),
      counted_nodes_(counts.nodes),
      now_(counts.until),
      fitted_(now_),
      experience_(counts.experience),
      recent_(counts.recent) {
  refit(now_);
}

void HazardModel::set_census(const Census& census) {
  if (census == census_) return;
  census_ = census;
  refit(now_);
}

void HazardModel::start_watching(Time from) {
  if (watch_.from != Time::max()) return;
  watch_.from = from;
  if (from <= now_) refit(now_);
}

// Refits at fixed moments make the rates the same however often this is called.
void HazardModel::advance(Time now) {
  for (;;) {
    Time next = std::chrono::floor<Days>(fitted_) + Days(1);
    if (fitted_ < watch_.from) next = watch_.from;
    if (fitted_ >= watch_.gap_from) next = std::max(next, watch_.gap_to);
    if (next > now) break;
    refit(next);
  }
  now_ = std::max(now_, now);
}

bool HazardModel::observe(const Evidence& evidence) {
  advance(evidence.time);
  if (evidence.type == Evidence::Type::in_outage) return false;
  if (evidence.type == Evidence::Type::outage) {
    const bool counted = count({}, evidence.time);
    refit_after_ue();
    return counted;
  }
  if (evidence.node >= nodes_.size()) nodes_.resize(std::size_t{evidence.node} + 1);
  NodeState& node = nodes_[evidence.node];
  count_hours(node, now_);
  node.risk_until = kNever;
  SlotState& slot = state_of(evidence.slot, node);
  if (evidence.time < slot.replaced) return false;

  if (evidence.type == Evidence::Type::replacement) {
    slot.replaced = evidence.time;
    if (slot.event < evidence.time) slot.event = kNever;
    if (slot.ue < evidence.time) slot.ue = kNever;
  } else if (evidence.type != Evidence::Type::score) {
    return take_ue(node, slot, evidence);
  } else if (evidence.time >= slot.event) {
    if (evidence.time > node.alerted + kLeadTime) {
      node.before_alert = standing(node, evidence.time).risk;
      node.alerted = evidence.time;
    }
    slot.event = evidence.time;
    slot.score = evidence.score;
  }
  return false;
}

bool HazardModel::take_ue(NodeState& node, SlotState& slot, const Evidence& ue) {
  const bool counted = ue.type == Evidence::Type::ue && count_ue(node, ue.time);
  if (ue.time > slot.ue) {
    const SlotState* last = standing(node, ue.time).ue;
    const Duration since = last != nullptr ? std::chrono::abs(ue.time - last->ue) : Seconds(1h);
    const float earlier = last != nullptr ? last->record * std::exp2(-since / kRecordHalfLife) : 0;
    slot.record = earlier + (since >= kOneCrash ? 1.F : 0.F);
    slot.ue = ue.time;
    node.one_user = ue.one_user;
  }
  if (counted) refit_after_ue();
  return counted;
}

// A flood of damaged labels on one node takes the places of its least alarming slots.
HazardModel::SlotState& HazardModel::state_of(SlotId slot, NodeState& node) const {
  for (SlotState& known : node.slots) {
    if (known.slot == slot) return known;
  }
  const SlotState fresh{kNever, kNever, kNever, slot};
  if (node.slots.size() < kMostSlots) return node.slots.emplace_back(fresh);
  const auto calmer = [&](const SlotState& a, const SlotState& b) {
    return std::pair(a.ue, alarm(a, now_)) < std::pair(b.ue, alarm(b, now_));
  };
  return *std::min_element(node.slots.begin(), node.slots.end(), calmer) = fresh;
}

std::tuple<int, float, Time> HazardModel::alarm(const SlotState& slot, Time now) {
  const int age = age_of(slot.event, now, kEventAgeLimits).index;
  return {-std::max<int>(age, kFreshAges - 1), slot.score, slot.event};
}

// A node stands on its last UE, and on the highest score among its youngest events.
HazardModel::Standing HazardModel::standing(const NodeState& node, Time now) {
  Standing result;
  for (const SlotState& slot : node.slots) {
    if (slot.ue != kNever && (!result.ue || slot.ue > result.ue->ue)) result.ue = &slot;
    if (slot.event == kNever) continue;
    if (!result.event || alarm(slot, now) > alarm(*result.event, now)) result.event = &slot;
  }
  if (result.event) {
    const Age age = age_of(result.event->event, now, kEventAgeLimits);
    result.risk = {age.index, bin_of(result.event->score)};
    result.until = age.until;
  }
  if (result.ue) {
    const Age age = age_of(result.ue->ue, now, kUeAgeLimits);
    result.risk.ue_age = age.index;
    const auto& limits = kRecordLimits;
    result.risk.record =
        std::upper_bound(limits.begin(), limits.end(), result.ue->record) - limits.begin();
    const Time day_end = result.ue->ue + Days(1);
    result.risk.first_day = now < day_end;
    result.until = std::min(result.until, now < day_end ? day_end : age.until);
  }
  return result;
}

void HazardModel::count_hours(NodeState& node, Time until) {
  if (node.slots.empty()) node.counted = until;
  while (node.counted < until) {
    if (node.counted >= node.risk_until) {
      const Standing current = standing(node, node.counted);
      node.risk = current.risk;
      node.risk_until = current.until;
    }
    const Time end = std::min(node.risk_until, until);
    const double hours = to_hours(watch_.between(node.counted, end));
    if (hours > 0) experience_[node.risk].hours += hours * rates_.trend;
    // refit() adds the background, for all nodes at once.
    const Hazard rate = node.risk.ue_age > 0 ? rates_.of(node.risk) : Hazard();
    expected_ += (rate - background()).value * hours;
    node.counted = end;
  }
}

bool HazardModel::count_ue(NodeState& node, Time time) {
  if (time < watch_.from || time < node.counted_ue + kOneCrash) return false;
  const bool unwarned = time <= node.alerted + kLeadTime;
  const RiskClass risk = unwarned ? node.before_alert : standing(node, time).risk;
  node.counted_ue = time;
  node.ues += risk.ue_age > 0 ? 1 : 0;
  return count(risk, time);
}

bool HazardModel::count(RiskClass risk, Time time) {
  if (time < watch_.from || time < counted_before_) return false;
  ++experience_[risk].ues;
  if (risk.ue_age == 0) return true;
  recent_.add_failure(watch_.between(time, fitted_));
  log_likelihood_ += std::log(rates_.of(risk).value);
  return true;
}

// A refit visits every node, which is too much for each failure of a large fleet.
void HazardModel::refit_after_ue() {
  RecentRate recent = recent_;
  const Hazard long_run = fleet_rate() * std::max<double>(census_.size(), 1);
  recent.pass(watch_.between(fitted_, now_), 1, long_run);
  if (!rates_.proven || recent.trend(long_run) > rates_.trend * kRefitAtGrowth) refit(now_);
}

// Counts every node's hours up to `now` as well.
ByNodeKind<KindTally> HazardModel::count_fleet(Time now) {
  ByNodeKind<KindTally> fleet;
  double with_evidence = 0;
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    if (nodes_[id].slots.empty()) continue;
    count_hours(nodes_[id], now);
    KindTally& kind = fleet[census_.kind_of(id)];
    kind.ues += nodes_[id].ues;
    ++kind.with_evidence;
    ++with_evidence;
  }
  for (const NodeKind kind : kNodeKinds) fleet[kind].nodes = census_.nodes[kind];
  const double least = std::max({with_evidence, static_cast<double>(counted_nodes_), 1.0});
  fleet[NodeKind::unknown].nodes += std::max(0.0, least - census_.size());
  return fleet;
}

void HazardModel::refit(Time now) {
  const ByNodeKind<KindTally> fleet = count_fleet(now);
  double nodes = 0;
  for (const NodeKind kind : kNodeKinds) nodes += fleet[kind].nodes;
  const Duration passed = watch_.between(fitted_, now);
  const Duration watched = watch_.between(watch_.from, now);
  const double hours = node_hours(nodes, passed).value;
  const double expected = std::max(0.0, std::exchange(expected_, 0) + background().value * hours);
  const double usual = rates_.usual(NodeKind::unknown).value * hours;
  log_likelihood_ -= expected;
  recent_.pass(passed, usual > 0 ? expected / usual : 1, fleet_rate() * nodes);
  // The weights of all hours so far are brought back to a mean of 1.
  const Duration whole = watched + Days(30);
  const double scale = whole / (whole + passed * (rates_.trend - 1));
  for (auto& [risk, tally] : experience_) tally.hours *= scale;

  rates_ = fit_rates(cause_, experience_, fleet, watched, borrowed_);
  if (now >= watch_.from) rates_.trend = recent_.trend(fleet_rate() * nodes);
  fitted_ = now;
  ++refits_;
}

NodeRisk HazardModel::risk(NodeId node, Time now) const {
  const Standing current = node < nodes_.size() ? standing(nodes_[node], now) : Standing();
  NodeRisk result;
  result.hazard = rates_.of(current.risk, census_.kind_of(node));
  result.lasting = rates_.lasting(current.risk, census_.kind_of(node));
  result.risk_class = current.risk;
  result.until = current.until;
  if (current.event) {
    result.slot = current.event->slot;
    result.score = current.event->score;
    result.last_event = current.event->event;
  }
  if (current.ue) {
    if (rates_.from_record(current.risk) > rates_.from_event(current.risk)) {
      result.slot = current.ue->slot;
    }
    result.one_user = nodes_[node].one_user;
    result.last_ue = current.ue->ue;
  }
  return result;
}

void HazardModel::adopt_prior(const HazardModel& trained) {
  borrowed_ = lend(trained.experience_, trained.rates_);
  refit(now_);
}

HazardCounts HazardModel::counts() const {
  HazardModel counted = *this;
  counted.refit(now_);
  const std::uint64_t with_evidence = std::count_if(
      nodes_.begin(), nodes_.end(), [](const NodeState& node) { return !node.slots.empty(); });
  return {std::min(watch_.from, now_), now_,
          std::max({census_.size(), with_evidence, counted_nodes_}), counted.experience_,
          counted.recent_};
}

std::string HazardModel::save() const {
  State state;
  HazardModel(*this).keep(state);
  return state.bytes();
}

HazardModel HazardModel::load(std::string_view bytes) {
  HazardModel model(0, Time());
  State{bytes}(model);
  return model;
}

}  // namespace ueguard

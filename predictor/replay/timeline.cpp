#include "predictor/replay/timeline.hpp"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <utility>

#include "predictor/domain/error.hpp"

namespace ueguard {
namespace {

constexpr Days kLongestHistory{30 * 365};
// A storm has a score a minute, and every placement would have to step through them.
constexpr Seconds kLastErrorStep = 1h;

// The engine's hazards rest on the starter until the site has a model, and from then on only on
// the scores of the walk that trained it. Both are kept up, and the one that serves is recorded.
class TimelineRecorder {
 public:
  TimelineRecorder(const History& history, std::size_t fleet_size, Grading grading)
      : history_(history),
        grades_(grading == Grading::on),
        walk_(history.walk),
        own_(fresh_hazards(history, fleet_size)),
        midnight_(std::chrono::floor<Days>(walk_.span.from) + Days(1)),
        nodes_(walk_.fleet.nodes.size()) {
    timeline_.span = walk_.span;
    timeline_.nodes = nodes_.size();
    timeline_.fleet_size = fleet_size;
    for (NodeId node = 0; node < nodes_.size(); ++node) {
      timeline_.kinds.push_back(nodes_[node].evidence.classes.kind = history.census.kind_of(node));
    }
    if (history.starter_prior && !walk_.starter_scores.empty()) {
      starter_.emplace(own_)[CauseKind::dram].adopt_prior(*history.starter_prior);
    }
    record_fit(walk_.span.from);
  }

  Timeline record() {
    for (const Evidence& evidence : walk_.evidence) observe(evidence);
    advance(walk_.span.to - 1s);
    for (const CauseKind cause : kCauses) timeline_.watched[cause] = own_.watches(cause);
    return std::move(timeline_);
  }

 private:
  struct Recorded {
    NodeEvidence evidence;
    GradeMemory grade;
    // It is in with_evidence_.
    bool listed = false;
    bool lone_errors = false;
    // When its entry in reviews_ comes up.
    Time review = Time::max();
  };
  using Review = std::pair<Time, NodeId>;

  const HazardSum& serving() const { return starter_ ? *starter_ : own_; }

  void observe(Evidence evidence) {
    advance(evidence.time);
    const std::uint64_t refits = own_.refits();
    own_.advance(evidence.time);
    const bool counted = own_.observe(evidence);
    const bool refitted = own_.refits() != refits;
    if (evidence.type == Evidence::Type::score && evidence.cause == CauseKind::dram) {
      const std::size_t score = scores_++;
      nodes_[evidence.node].lone_errors =
          score < walk_.lone_errors.size() && walk_.lone_errors[score];
      if (starter_) evidence.score = walk_.starter_scores.at(score);
    }
    if (starter_) {
      starter_->advance(evidence.time);
      starter_->observe(evidence);
    }
    add_failure(evidence, counted);
    if (evidence.type == Evidence::Type::replacement) mark_replaced(evidence);
    if (refitted) record_fit(evidence.time);
    record_node(evidence.node, evidence.time);
    if (refitted) record_refit(evidence.time);
  }

  void add_failure(const Evidence& evidence, bool new_crash) {
    const CauseKind cause = evidence.cause;
    const LoggedUe failure{evidence.time, evidence.node, new_crash, Time::max(), cause};
    if (evidence.kills_jobs()) timeline_.ues.push_back(failure);
    if (cause == CauseKind::dram &&
        (evidence.kills_jobs() || evidence.type == Evidence::Type::spared_ue)) {
      in_place_[evidence.slot].push_back(timeline_.dram_ues.size());
      timeline_.dram_ues.push_back(failure);
    }
  }

  void mark_replaced(const Evidence& replacement) {
    for (const std::size_t ue : std::exchange(in_place_[replacement.slot], {})) {
      timeline_.dram_ues[ue].replaced = replacement.time;
    }
  }

  void advance(Time now) {
    for (; midnight_ <= now; midnight_ += Days(1)) {
      review_until(midnight_);
      own_.advance(midnight_);
      if (starter_) starter_->advance(midnight_);
      if (starter_ && midnight_ >= walk_.own_model_from) {
        starter_.reset();
        for (const NodeId node : with_evidence_) record_evidence(node, midnight_);
      }
      record_fit(midnight_);
      record_refit(midnight_);
    }
    review_until(now);
  }

  void review_until(Time now) {
    while (!reviews_.empty() && reviews_.top().first <= now) {
      const auto [time, node] = reviews_.top();
      reviews_.pop();
      if (nodes_[node].review != time) continue;
      nodes_[node].review = Time::max();
      record_node(node, time);
    }
  }

  void record_node(NodeId node, Time now) {
    if (record_evidence(node, now) && grades_) record_grade(node, now);
  }

  // Returns whether it has changed.
  bool record_evidence(NodeId node, Time now) {
    const SummedRisk risk = serving().risk(node, now);
    Recorded& recorded = nodes_[node];
    if (risk.until < recorded.review) reviews_.emplace(recorded.review = risk.until, node);
    const Time last_error = risk.last_error().value_or(Time::min());
    const Time known = recorded.evidence.last_error;
    const bool about_as_known = last_error >= known && last_error < known + kLastErrorStep;
    const NodeEvidence evidence{
        risk.classes, recorded.lone_errors && !risk.last_ue && !risk.last_death, last_error};
    if (evidence.classes == recorded.evidence.classes &&
        evidence.lone_errors == recorded.evidence.lone_errors && about_as_known) {
      return false;
    }
    recorded.evidence = evidence;
    if (!std::exchange(recorded.listed, true)) {
      with_evidence_.insert(std::lower_bound(with_evidence_.begin(), with_evidence_.end(), node),
                            node);
    }
    timeline_.changes.push_back({now, node, recorded.evidence});
    return true;
  }

  void record_fit(Time now) {
    RateFit& fit = timeline_.fits.emplace_back(RateFit{serving().rates(), {}});
    fit.rates.trained[CauseKind::dram] = now >= walk_.own_model_from;
    fit.rates.trained[CauseKind::gpu] = now >= history_.own_gpu_model_from;
    for (const CauseKind cause : kCauses) {
      Rates& rates = fit.rates.causes[cause];
      if (rates.trend > 0) fit.all_ues += {rates.with_repeats};
      if (history_.ignored[cause]) rates.trend = 0;
    }
  }

  void record_refit(Time now) {
    timeline_.changes.push_back({now, RiskChange::kRefit, {}});
    if (!grades_) return;
    for (const NodeId node : with_evidence_) record_grade(node, now);
  }

  void record_grade(NodeId node, Time now) {
    Recorded& recorded = nodes_[node];
    const FleetRates& rates = timeline_.fits.back().rates;
    set_risk_facts(facts_, recorded.evidence, rates);
    if (!update_grade(recorded.grade, facts_, rates.usual(), now)) return;
    timeline_.grades.push_back(
        {now, node, recorded.grade.grade, facts_.fresh_ue ? Reason::ue : Reason::risk});
  }

  const History& history_;
  bool grades_;
  const Walk& walk_;
  Timeline timeline_;
  HazardSum own_;
  std::optional<HazardSum> starter_;
  std::size_t scores_ = 0;
  Time midnight_;
  std::vector<Recorded> nodes_;
  // In order.
  std::vector<NodeId> with_evidence_;
  NodeFacts facts_;
  std::priority_queue<Review, std::vector<Review>, std::greater<>> reviews_;
  // By slot: the UEs of the module that is in it.
  std::unordered_map<SlotId, std::vector<std::size_t>> in_place_;
};

}  // namespace

HazardSum fresh_hazards(const History& history, std::size_t fleet_size) {
  const Time start = history.walk.span.from;
  Census census = history.census;
  census.nodes[NodeKind::unknown] += fleet_size - std::min<std::size_t>(census.size(), fleet_size);
  return {census, history.watches.value_or(ByCause<Watch>{{Watch{start}}}), start};
}

Timeline timeline_of(const History& history, std::size_t fleet_size, Grading grading) {
  const Walk& walk = history.walk;
  if (walk.span.to - walk.span.from > kLongestHistory) {
    throw Error("the log runs from " + format_time(walk.span.from) + " to " +
                format_time(walk.span.to) + ", over 30 years; one of these dates is wrong");
  }
  return TimelineRecorder(history, std::max(fleet_size, walk.fleet.nodes.size()), grading).record();
}

void set_risk_facts(NodeFacts& facts, const NodeEvidence& evidence, const FleetRates& rates) {
  facts.hazard = rates.of(evidence.classes);
  facts.lasting = rates.lasting(evidence.classes);
  facts.kind_factor = rates.kind_factor(evidence.classes.kind);
  facts.fresh_ue = evidence.classes.fresh_ue();
  facts.lone_errors = evidence.lone_errors;
  facts.last_error.reset();
  if (evidence.last_error != Time::min()) facts.last_error = evidence.last_error;
}

}  // namespace ueguard

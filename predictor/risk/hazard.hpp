// Calibration: from scores, and the UEs that followed earlier ones, to each node's hazard from one
// cause. Here a "UE" is any failure of that cause.
// The engine and the replay feed it the same way, in order of time, so it never sees the future.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "predictor/domain/event.hpp"
#include "predictor/domain/units.hpp"
#include "predictor/risk/hazard_rates.hpp"
#include "predictor/risk/recent_rate.hpp"

namespace ueguard {

// A score that comes later than this before a UE is no warning: no job could have used it.
inline constexpr Seconds kLeadTime = 2min;

// Scores have skill if they raise the log-likelihood by this much: they make the UEs twenty times
// as likely as they are without.
inline constexpr double kLeastGain = 3;

// The records of one crash, and of the boots that fail after it, count only once.
inline constexpr Seconds kOneCrash = 1h;

// Picks the UEs that a forest learns from: a node's first in a week, as in the paper.
class UeWeek {
 public:
  // Takes the node's next UE, and returns whether it is one of those.
  bool opens_with(Time ue) {
    if (ue < opened_ + kRepeatsWithin) return false;
    opened_ = ue;
    return true;
  }

 private:
  Time opened_ = Time::min();
};

// Something that happened on a node and bears on its hazard.
struct Evidence {
  enum class Type : std::uint8_t {
    score,        // a trigger, with the score of a model that had not trained on this moment
    ue,           // any UE; those that follow another on the node within a week are told apart here
    spared_ue,    // it raises the hazard as a UE does, but cost no job and is not counted
    replacement,  // the slot has a new module
    outage,       // the first death of an outage: it counts for the fleet, and against no node
    in_outage,    // one of its other deaths, which counts for nothing
  };

  Time time;
  NodeId node = 0;
  SlotId slot = 0;
  Type type = Type::score;
  float score = 0;
  CauseKind cause = CauseKind::dram;
  // The node's own record calls for no drain, since all of its deaths were under one user's jobs.
  bool one_user = false;

  bool kills_jobs() const {
    return type == Type::ue || type == Type::outage || type == Type::in_outage;
  }
};

// When some source could have reported a cause: from `from` on, but for one gap.
struct Watch {
  Time from = Time::max();
  Time gap_from = Time::max();
  Time gap_to = Time::max();

  void keep(State& state) { state(from, gap_from, gap_to); }
  friend bool operator==(const Watch& a, const Watch& b) {
    return a.from == b.from && a.gap_from == b.gap_from && a.gap_to == b.gap_to;
  }
  Seconds between(Time start, Time end) const {
    const auto overlap = [&](Time a, Time b) {
      return std::min(b, end) > std::max(a, start) ? std::min(b, end) - std::max(a, start) : 0s;
    };
    return overlap(from, gap_from) + overlap(std::max(from, gap_to), Time::max());
  }
};

// The nodes whose rates are fitted together.
struct Census {
  // With or without evidence. They are taken to have been there always.
  ByNodeKind<std::uint64_t> nodes;
  // By NodeId; those beyond it are of unknown kind.
  std::vector<NodeKind> kinds;

  Census() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a number of nodes is a census.
  Census(std::size_t unknown) { nodes[NodeKind::unknown] = unknown; }

  std::uint64_t size() const { return nodes.values[0] + nodes.values[1] + nodes.values[2]; }
  NodeKind kind_of(NodeId node) const {
    return node < kinds.size() ? kinds[node] : NodeKind::unknown;
  }
  void keep(State& state) { state(nodes, kinds); }
  friend bool operator==(const Census& a, const Census& b) {
    return a.nodes.values == b.nodes.values && a.kinds == b.kinds;
  }
};

struct NodeRisk {
  Hazard hazard;
  // Without the peak in the hour after an event. It is what a drain can avert, since that does
  // nothing for the job already there.
  Hazard lasting;
  RiskClass risk_class;
  // The hazard holds until then, unless there is new evidence or the rates are refitted.
  Time until = Time::max();
  // The evidence behind a raised hazard; none for a node at the background.
  std::optional<SlotId> slot;
  std::optional<float> score;
  std::optional<Time> last_event;
  std::optional<Time> last_ue;
  // As Evidence::one_user was at its last UE.
  bool one_user = false;
};

// All that rates are fitted to: `nodes` were watched from `from` through `until`.
struct HazardCounts {
  Time from;
  Time until;
  std::uint64_t nodes = 0;
  Experience experience;
  RecentRate recent{};
};

class HazardModel {
 public:
  // Its clock starts at `start`. Before the watch begins, the hazard is zero.
  HazardModel(CauseKind cause, Census census, Watch watch, Time start);
  // For DRAM, watched since `start`.
  HazardModel(std::size_t nodes, Time start)
      : HazardModel(CauseKind::dram, nodes, {start}, start) {}
  // Goes on from `counts`. Evidence from their time sets its node's hazard, and adds to no count.
  HazardModel(CauseKind cause, const HazardCounts& counts, Watch watch);
  explicit HazardModel(const HazardCounts& counts)
      : HazardModel(CauseKind::dram, counts, {counts.from}) {}

  void set_census(const Census& census);
  // For a cause that has had no source so far.
  void start_watching(Time from);
  // Counts the node-hours up to `now`, and refits the rates when that is due.
  void advance(Time now);
  // Advances to its time, so hold back evidence from the future. Evidence older than the last
  // advance() still raises its node's hazard, and evidence told twice counts once.
  // Returns whether it was counted as a failure.
  bool observe(const Evidence& evidence);

  NodeRisk risk(NodeId node, Time now) const;
  // For UEs that come unannounced.
  Hazard background() const { return rates_.of({}); }
  // The fleet's long-run UE rate.
  Hazard fleet_rate() const { return {rates_.fleet}; }
  const Rates& rates() const { return rates_; }
  const Census& census() const { return census_; }
  const Watch& watch() const { return watch_; }
  // Rises whenever the rates are refitted: at midnight UTC, and when UEs have moved the fleet's
  // rate.
  std::uint64_t refits() const { return refits_; }

  HazardCounts counts() const;
  // Of the UEs that were no repeats, each by the hazard of its time, up to the last refit. Of two
  // models that watched the same UEs, the one with the higher value foresaw them better.
  double log_likelihood() const { return log_likelihood_; }

  // Takes what `trained` learned of scores as the prior, for a site with few UEs of its own.
  void adopt_prior(const HazardModel& trained);

  std::string save() const;
  // Throws if `bytes` are damaged.
  static HazardModel load(std::string_view bytes);
  void keep(State& state) {
    state(cause_, census_, watch_, counted_before_, counted_nodes_, now_, fitted_, refits_,
          log_likelihood_, expected_, recent_, borrowed_, rates_, nodes_);
    state.entries(experience_);
  }

 private:
  static constexpr Time kNever = Time::min();

  struct SlotState {
    Time event = kNever;
    Time ue = kNever;
    Time replaced = kNever;
    SlotId slot = 0;
    float score = 0;
    // The node's UEs up to `ue`, each weighing less with age.
    float record = 0;

    void keep(State& state) { state(event, ue, replaced, slot, score, record); }
  };
  struct NodeState {
    // Its node-hours are in experience_ up to here.
    Time counted = kNever;
    // The latest UE that was counted.
    Time counted_ue = kNever;
    // Its class before the scores that began at `alerted`, which a UE soon after is put down to.
    Time alerted = kNever;
    RiskClass before_alert;
    bool one_user = false;
    // Without repeats.
    std::uint32_t ues = 0;
    std::vector<SlotState> slots;
    // What standing() last gave count_hours(), which asks of every node at every refit.
    RiskClass risk;
    Time risk_until = kNever;

    void keep(State& state) {
      risk_until = kNever;
      state(counted, counted_ue, alerted, before_alert, one_user, ues, slots);
    }
  };
  struct Standing {
    RiskClass risk;
    Time until = Time::max();
    const SlotState* event = nullptr;
    const SlotState* ue = nullptr;
  };

  static std::tuple<int, float, Time> alarm(const SlotState& slot, Time now);
  static Standing standing(const NodeState& node, Time now);
  SlotState& state_of(SlotId slot, NodeState& node) const;
  void count_hours(NodeState& node, Time until);
  bool take_ue(NodeState& node, SlotState& slot, const Evidence& ue);
  bool count_ue(NodeState& node, Time time);
  bool count(RiskClass risk, Time time);
  void refit_after_ue();
  ByNodeKind<KindTally> count_fleet(Time now);
  void refit(Time now);

  CauseKind cause_;
  Census census_;
  Watch watch_;
  Time counted_before_ = kNever;
  // How many nodes those counts are from. Some may have left the cluster since.
  std::uint64_t counted_nodes_ = 0;
  Time now_;
  Time fitted_;
  std::uint64_t refits_ = 0;
  double log_likelihood_ = 0;
  // Since the last refit: the UEs without repeats that were expected beyond the background.
  double expected_ = 0;
  // An hour weighs as much as the trend was then, so that a class which happened to be full in bad
  // times does not look bad for that.
  Experience experience_;
  RecentRate recent_;
  EventTallies borrowed_{};
  Rates rates_;
  std::vector<NodeState> nodes_;
};

}  // namespace ueguard

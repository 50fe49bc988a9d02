// The rates behind one cause's hazard, and how they are fitted to the failures seen so far. Here a
// "UE" is any failure of that cause.
//
// The hazard is a sum of parts: the background, the node's most alarming recent event, and its last
// UE. Each part has one rate a class, and a UE is shared among the parts that were present.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>

#include "predictor/domain/units.hpp"
#include "predictor/risk/causes.hpp"

namespace ueguard {

// A UE is a repeat if it comes this soon after its node's last one.
inline constexpr Days kRepeatsWithin(7);

// The upper ends of the classes of age. One more class holds all that is older.
inline constexpr std::array<Seconds, 4> kEventAgeLimits{1h, Days(1), Days(7), Days(30)};
inline constexpr std::array<Seconds, 4> kUeAgeLimits{kRepeatsWithin, Days(30), Days(90), Days(365)};
inline constexpr std::size_t kAges = 5;
// The first classes of an event's age, which lie within the window that a score speaks of.
inline constexpr std::size_t kFreshAges = 2;
inline constexpr std::size_t kScoreBins = 10;
// The classes of a node's record: about 1, 2, 3 to 4, and more UEs of late.
inline constexpr std::array<float, 3> kRecordLimits{1.5, 2.5, 4.5};
inline constexpr std::size_t kRecords = kRecordLimits.size() + 1;

struct RiskClass {
  static constexpr std::uint8_t kNone = kAges;

  std::uint8_t event_age = kNone;
  std::uint8_t score_bin = 0;
  std::uint8_t ue_age = kNone;
  std::uint8_t record = 0;
  // The last UE is under a day old.
  bool first_day = false;

  std::uint32_t key() const {
    return event_age << 16 | score_bin << 12 | ue_age << 8 | record << 4 | (first_day ? 1 : 0);
  }
  void keep(State& state) { state(event_age, score_bin, ue_age, record, first_day); }
  friend bool operator==(RiskClass a, RiskClass b) { return a.key() == b.key(); }
  friend bool operator<(RiskClass a, RiskClass b) { return a.key() < b.key(); }
};

struct Tally {
  double ues = 0;
  double hours = 0;

  void keep(State& state) { state(ues, hours); }
  Tally& operator+=(Tally other) { return *this = {ues + other.ues, hours + other.hours}; }
  friend bool operator==(Tally a, Tally b) { return a.ues == b.ues && a.hours == b.hours; }
};

template <class Value>
using ByScore = std::array<Value, kScoreBins>;
template <class Value>
using ByAge = std::array<Value, kAges + 1>;

// The UEs and node-hours of each class that has any.
using Experience = std::map<RiskClass, Tally>;

// What events alone have brought.
using EventTallies = ByAge<ByScore<Tally>>;

// In UEs a node-hour, over the long run. Those of RiskClass::kNone are zero.
struct Rates {
  // Of the UEs that are no repeats.
  double fleet = 0;
  double with_repeats = 0;
  double background = 0;
  ByAge<ByScore<double>> after_event{};
  ByAge<double> after_ue{};
  // Factors on after_ue.
  std::array<double, kRecords> by_record{};
  double first_day = 1;
  // A factor on the background.
  ByNodeKind<double> by_kind{{1, 1, 1}};
  // A factor on all: the fleet's recent rate over its long-run rate. 0 while nothing is watched.
  double trend = 0;
  // The site has had so many UEs that these rates are its own, and no published ones.
  bool proven = false;

  void keep(State& state) {
    state(fleet, with_repeats, background, after_event, after_ue, by_record, first_day, by_kind,
          trend, proven);
  }
  double from_event(RiskClass c) const { return after_event[c.event_age][c.score_bin]; }
  double from_record(RiskClass c) const {
    return after_ue[c.ue_age] * by_record[c.record] * (c.first_day ? first_day : 1);
  }
  Hazard of(RiskClass c, NodeKind kind = NodeKind::unknown) const {
    return {trend * (background * by_kind[kind] + from_event(c) + from_record(c))};
  }
  // Once the first hour after the event has passed.
  Hazard lasting(RiskClass c, NodeKind kind = NodeKind::unknown) const {
    if (c.event_age == 0) c.event_age = 1;
    return of(c, kind);
  }
  // What nodes of this kind have had of late.
  Hazard usual(NodeKind kind) const { return {trend * fleet * by_kind[kind]}; }
};

// The nodes of one kind: how many there are, how many have evidence, and their UEs without repeats.
struct KindTally {
  double nodes = 0;
  double with_evidence = 0;
  double ues = 0;
};

// The `fleet` was watched for `watched`; `borrowed` is from lend(). The trend is left to the
// caller.
Rates fit_rates(CauseKind cause, const Experience& experience, const ByNodeKind<KindTally>& fleet,
                Duration watched, const EventTallies& borrowed);

// What `rates` say of events, with the weight of a few UEs, so that another fleet soon outweighs
// it.
EventTallies lend(const Experience& experience, const Rates& rates);

}  // namespace ueguard

// Small random histories for the tests of features and risk, with every kind of event in them.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "predictor/domain/fleet.hpp"
#include "predictor/features/row.hpp"
#include "predictor/learn/random.hpp"

namespace ueguard::test {

constexpr Time kEpoch = from_epoch(1'700'000'000);
constexpr SlotId kSlotsANode = 5;

// Each node has a slot with no label, two DIMMs on socket 0, one on socket 1, and a GPU.
inline Fleet small_fleet(NodeId nodes) {
  Fleet fleet;
  for (NodeId node = 0; node < nodes; ++node) {
    fleet.nodes.push_back("n" + std::to_string(node));
    fleet.slots.push_back({node, "", std::nullopt});
    fleet.slots.push_back({node, "A1", 0});
    fleet.slots.push_back({node, "A2", 0});
    fleet.slots.push_back({node, "B1", 1});
    fleet.slots.push_back({node, "GPU0", std::nullopt, true});
  }
  return fleet;
}

// By time, in bursts that are from seconds to days apart.
inline std::vector<Event> random_events(Random& random, NodeId nodes, std::size_t count) {
  const auto coordinate = [&] {
    return random.chance(0.3) ? Coordinate() : Coordinate(random.below(3));
  };
  std::vector<Event> events(count);
  Time time = kEpoch;
  for (Event& event : events) {
    constexpr std::array<int, 6> kGaps = {1, 20, 100, 600, 7200, 40'000};
    event.time = time += Seconds(random.below(kGaps[random.below(kGaps.size())]));
    event.node = random.below(nodes);
    event.kind = random.chance(0.7) ? Kind::ce : static_cast<Kind>(random.below(4));
    event.slot = event.node * kSlotsANode;
    if (event.kind == Kind::boot) continue;
    event.slot += random.below(kSlotsANode);
    event.count = 1 + random.below(3);
    if (event.slot % kSlotsANode != 3)
      event.location = {coordinate(), coordinate(), coordinate(), coordinate()};
  }
  return events;
}

inline bool same_value(float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); }

inline bool same_row(const FeatureRow& a, const FeatureRow& b) {
  return std::equal(a.begin(), a.end(), b.begin(), same_value);
}

}  // namespace ueguard::test

// What the walk-forward evaluation and the live risk both read from the history, in the same way.
#pragma once

#include <optional>

#include "predictor/features/inventory.hpp"
#include "predictor/risk/hazard.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

// The time for which the fleet was watched before `until`, if it was.
std::optional<TimeRange> watched_span(const Store& store, Time until);

// The evidence that an event is by itself, with no score: a UE or a GPU's error.
inline std::optional<Evidence> direct_evidence(const Event& event, const Inventory& inventory) {
  if (event.kind != Kind::ue) return std::nullopt;
  const bool gpu = inventory.slot(event.slot).gpu;
  return Evidence{event.time, event.node, event.slot,
                  gpu ? Evidence::Type::gpu_error : Evidence::Type::ue};
}

}  // namespace ueguard

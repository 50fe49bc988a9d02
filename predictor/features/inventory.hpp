// A fleet, indexed to say which module sat in a slot at any moment.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "predictor/domain/fleet.hpp"
#include "predictor/features/row.hpp"

namespace ueguard {

class Inventory {
 public:
  explicit Inventory(Fleet fleet);
  Inventory(Inventory&&) = default;
  Inventory& operator=(Inventory&&) = default;

  const Fleet& fleet() const { return fleet_; }
  const Slot& slot(SlotId slot) const { return fleet_.slots[slot]; }

  // The slot's latest installation up to `time`, or null.
  const Installation* installed(SlotId slot, Time time) const;
  // Whether the slot held a module of `maker` then. Its first known module is taken to have been
  // there all along.
  bool made_by(SlotId slot, Time time, std::string_view maker) const;
  // The installations that change whose errors a slot has, by time.
  const std::vector<const Installation*>& exchanges() const { return exchanges_; }

  // Fills in the row's features from kInstalled to kDataWidth.
  void describe(SlotId slot, Time time, FeatureRow& row) const;

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  // What follows from each installation, at the same index.
  struct Stay {
    std::uint32_t previous = kNone;  // in the same slot
    std::uint32_t moves = 0;
    std::uint32_t maker = kNone;
  };

  std::uint32_t stay_at(SlotId slot, Time time) const;
  std::uint32_t moves_before(const Installation& installation) const;

  Fleet fleet_;
  std::vector<Stay> stays_;
  std::vector<const Installation*> exchanges_;
  std::vector<std::uint32_t> latest_;  // by slot
};

}  // namespace ueguard

// One node's modules and boots: all that the feature rows of its DIMMs are made from.
#pragma once

#include <optional>
#include <vector>

#include "predictor/features/inventory.hpp"
#include "predictor/features/module_history.hpp"
#include "predictor/features/row.hpp"

namespace ueguard {

class NodeErrors {
 public:
  // A slot whose module has had errors.
  struct Faulty {
    SlotId slot = 0;
    ModuleHistory errors;

    template <class Self, class Archive>
    static void members(Self& self, Archive& archive) {
      archive(self.slot, self.errors);
    }
  };

  // Events and exchanges come in order of time.
  void add(const Event& event);
  std::optional<ModuleHistory> take_out(SlotId slot, Time time);
  // Moves last() on, for an exchange that changes nothing here.
  void pass(Time time);
  void put_in(SlotId slot, ModuleHistory errors, Time time);

  const std::vector<Faulty>& faulty() const { return faulty_; }
  // Null if the slot's module has had no errors.
  const ModuleHistory* module(SlotId slot) const;
  bool empty() const { return first_ > last_; }
  // Of the first and latest event or exchange.
  Time first() const { return first_; }
  Time last() const { return last_; }

  // The features of one of the faulty() slots at `time`, which is not before last().
  void describe(SlotId slot, Time time, const Inventory& inventory, FeatureRow& row) const;

  // Drops what no later feature needs.
  void compact();

  template <class Self, class Archive>
  static void members(Self& self, Archive& archive) {
    archive(self.first_, self.last_, self.faulty_, self.boots_);
  }

 private:
  using Counts = std::array<float, feature::kCountsWidth>;

  std::vector<Faulty>::iterator place_of(SlotId slot);
  Counts counts(SlotId slot, Minute minute, const Inventory& inventory) const;

  Time first_ = Time::max();
  Time last_ = Time::min();
  std::vector<Faulty> faulty_;  // by slot
  std::vector<Minute> boots_;   // those of the day before the latest
};

}  // namespace ueguard

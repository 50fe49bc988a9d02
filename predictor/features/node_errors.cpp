#include "predictor/features/node_errors.hpp"

#include <algorithm>
#include <utility>

#include "predictor/learn/dataset.hpp"

namespace ueguard {
namespace {

// Adds a DIMM to the features of its socket or node.
void add_to_totals(const DimmCounts& tally, float* totals) {
  for (const std::size_t kind : {feature::kCes, feature::kUes, feature::kWarnings}) {
    totals[feature::kDimmsWith + kind] += tally[kind] > 0 ? 1 : 0;
    totals[feature::kSums + kind] += tally[kind];
  }
}

}  // namespace

void NodeErrors::pass(Time time) {
  first_ = std::min(first_, time);
  last_ = std::max(last_, time);
}

std::vector<NodeErrors::Faulty>::iterator NodeErrors::place_of(SlotId slot) {
  return std::find_if(faulty_.begin(), faulty_.end(),
                      [&](const Faulty& faulty) { return faulty.slot >= slot; });
}

void NodeErrors::add(const Event& event) {
  pass(event.time);
  if (event.kind == Kind::boot) {
    const Minute now = minute_of(event.time);
    boots_.erase(boots_.begin(),
                 std::upper_bound(boots_.begin(), boots_.end(), now - kLags.back()));
    boots_.push_back(now);
    return;
  }
  auto place = place_of(event.slot);
  if (place == faulty_.end() || place->slot != event.slot) {
    place = faulty_.insert(place, {event.slot, {}});
  }
  place->errors.add(event);
}

std::optional<ModuleHistory> NodeErrors::take_out(SlotId slot, Time time) {
  pass(time);
  const auto place = place_of(slot);
  if (place == faulty_.end() || place->slot != slot) return std::nullopt;
  ModuleHistory errors = std::move(place->errors);
  faulty_.erase(place);
  return errors;
}

void NodeErrors::put_in(SlotId slot, ModuleHistory errors, Time time) {
  take_out(slot, time);
  faulty_.insert(place_of(slot), {slot, std::move(errors)});
}

const ModuleHistory* NodeErrors::module(SlotId slot) const {
  for (const Faulty& faulty : faulty_) {
    if (faulty.slot == slot) return &faulty.errors;
  }
  return nullptr;
}

NodeErrors::Counts NodeErrors::counts(SlotId slot, Minute minute,
                                      const Inventory& inventory) const {
  Counts counts{};
  const std::optional<std::uint32_t> socket = inventory.slot(slot).socket;
  for (const Faulty& faulty : faulty_) {
    const DimmCounts tally = faulty.errors.tally(minute);
    if (faulty.slot == slot) std::copy(tally.begin(), tally.end(), &counts[feature::kDimm]);
    if (inventory.slot(faulty.slot).socket == socket) {
      add_to_totals(tally, &counts[feature::kSocket]);
    }
    add_to_totals(tally, &counts[feature::kNode]);
  }
  if (!socket) std::fill_n(&counts[feature::kSocket], feature::kTotalsWidth, kUnknownValue);
  return counts;
}

void NodeErrors::describe(SlotId slot, Time time, const Inventory& inventory,
                          FeatureRow& row) const {
  const Minute now = minute_of(time);
  const Counts latest = counts(slot, now, inventory);
  std::copy(latest.begin(), latest.end(), row.begin());
  for (std::size_t lag = 0; lag < kLags.size(); ++lag) {
    const Counts earlier = counts(slot, now - kLags[lag], inventory);
    float* variation = &row[feature::kVariation + lag * feature::kCountsWidth];
    for (std::size_t i = 0; i < latest.size(); ++i) {
      // Multiplying by 0 keeps what is unknown unknown.
      variation[i] = earlier[i] == 0 ? latest[i] * 0 : latest[i] / earlier[i];
    }
    const auto recent = std::upper_bound(boots_.begin(), boots_.end(), now - kLags[lag]);
    row[feature::kBoots + lag] = static_cast<float>(boots_.end() - recent);
    row[feature::kNewLines + lag] = latest[feature::kRows] - earlier[feature::kRows] +
                                    latest[feature::kColumns] - earlier[feature::kColumns];
  }
  inventory.describe(slot, time, row);
}

void NodeErrors::compact() {
  for (Faulty& faulty : faulty_) faulty.errors.forget_before(minute_of(last_));
}

}  // namespace ueguard

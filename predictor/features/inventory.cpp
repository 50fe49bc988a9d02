#include "predictor/features/inventory.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "predictor/domain/text.hpp"
#include "predictor/learn/dataset.hpp"

namespace ueguard {
namespace {

// Firmware gives a maker's name, or the JEDEC code of it.
constexpr std::array<std::array<std::string_view, 3>, 3> kKnownMakers = {{
    {"samsung", "80ce", "00ce"},
    {"hynix", "80ad", "00ad"},
    {"micron", "802c", "002c"},
}};
constexpr std::uint32_t kOtherMaker = kKnownMakers.size();

std::uint32_t maker_index(std::string_view maker) {
  const std::string name = lowercase(maker);
  for (std::uint32_t i = 0; i < kKnownMakers.size(); ++i) {
    for (const std::string_view spelling : kKnownMakers[i]) {
      if (contains(name, spelling)) return i;
    }
  }
  return kOtherMaker;
}

bool is_exchange(const Installation& installation) {
  return installation.replacement || installation.moved_from;
}

float value_or_unknown(std::optional<std::uint32_t> value) {
  return value ? static_cast<float>(*value) : kUnknownValue;
}

}  // namespace

Inventory::Inventory(Fleet fleet) : fleet_(std::move(fleet)), latest_(fleet_.slots.size(), kNone) {
  stays_.reserve(fleet_.installations.size());
  for (const Installation& installation : fleet_.installations) {
    const std::string& maker = installation.module.maker;
    stays_.push_back({latest_[installation.slot],
                      installation.moved_from ? moves_before(installation) + 1 : 0,
                      maker.empty() ? kNone : maker_index(maker)});
    latest_[installation.slot] = stays_.size() - 1;
    if (is_exchange(installation)) exchanges_.push_back(&installation);
  }
}

std::uint32_t Inventory::moves_before(const Installation& installation) const {
  std::uint32_t stay = latest_[installation.moved_from.value_or(installation.slot)];
  for (; stay != kNone; stay = stays_[stay].previous) {
    if (fleet_.installations[stay].module.serial == installation.module.serial) {
      return stays_[stay].moves;
    }
  }
  return 0;
}

std::uint32_t Inventory::stay_at(SlotId slot, Time time) const {
  std::uint32_t stay = latest_[slot];
  while (stay != kNone && fleet_.installations[stay].time > time) stay = stays_[stay].previous;
  return stay;
}

const Installation* Inventory::installed(SlotId slot, Time time) const {
  const std::uint32_t stay = stay_at(slot, time);
  return stay == kNone ? nullptr : &fleet_.installations[stay];
}

bool Inventory::made_by(SlotId slot, Time time, std::string_view maker) const {
  std::uint32_t stay = latest_[slot];
  if (stay == kNone) return false;
  while (stays_[stay].previous != kNone && fleet_.installations[stay].time > time) {
    stay = stays_[stay].previous;
  }
  const Installation& found = fleet_.installations[stay];
  if (found.time > time && is_exchange(found)) return false;
  const std::uint32_t wanted = maker_index(maker);
  if (wanted != kOtherMaker) return stays_[stay].maker == wanted;
  return lowercase(found.module.maker) == lowercase(maker);
}

void Inventory::describe(SlotId slot, Time time, FeatureRow& row) const {
  std::fill(&row[feature::kInstalled], &row[feature::kDataWidth] + 1, kUnknownValue);
  const std::uint32_t index = stay_at(slot, time);
  if (index == kNone) return;
  const Installation& installation = fleet_.installations[index];
  const Stay& stay = stays_[index];
  row[feature::kInstalled] =
      static_cast<float>((minute_of(time) - minute_of(installation.time)) / Duration(24h));
  row[feature::kMoves] = static_cast<float>(stay.moves);
  for (std::uint32_t maker = 0; stay.maker != kNone && maker <= kOtherMaker; ++maker) {
    row[feature::kMakers + maker] = maker == stay.maker ? 1 : 0;
  }
  row[feature::kSize] = value_or_unknown(installation.module.size_mib);
  row[feature::kChipSize] = value_or_unknown(installation.module.chip_gbit);
  row[feature::kDataWidth] = value_or_unknown(installation.module.data_width);
}

}  // namespace ueguard

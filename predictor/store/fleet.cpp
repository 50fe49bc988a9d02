// The fleet as the store's names, inventories and replacements describe it.
#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "predictor/domain/text.hpp"
#include "predictor/store/sqlite.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {
namespace {

// The number after the first of these that starts a word: EDAC's drivers, then boards' locators.
std::optional<std::uint32_t> socket_in(std::string_view label) {
  constexpr std::array<std::string_view, 7> kWords{"srcid", "socket", "cpu", "proc",
                                                   "mc#",   "node",   "p"};
  const std::string text = lowercase(label);
  for (const std::string_view word : kWords) {
    for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
      if (at > 0 && text[at - 1] >= 'a' && text[at - 1] <= 'z') continue;
      const std::size_t digits =
          std::min(text.find_first_not_of("#= _", at + word.size()), text.size());
      std::uint32_t socket = 0;
      const auto read = std::from_chars(text.data() + digits, text.data() + text.size(), socket);
      if (read.ec == std::errc()) return socket;
    }
  }
  return std::nullopt;
}

// Reads the slots, and returns for each the slot that it is a name of.
std::vector<SlotId> read_slots(Database& database, Fleet& fleet) {
  std::vector<SlotId> same_as;
  std::unordered_map<std::string, std::optional<std::uint32_t>> sockets;
  Query row(database, "SELECT node, label, coalesce(same_as, id), id FROM slots ORDER BY id");
  while (row.next()) {
    Slot& slot = fleet.slots.emplace_back();
    row.into(slot.node, slot.label, same_as.emplace_back());
    if (row.get<SlotId>(3) + 1 != fleet.slots.size() || slot.node >= fleet.nodes.size()) {
      database.damaged("the store is damaged (a slot or node is missing)");
    }
    slot.gpu = starts_with(slot.label, "PCI:");
    const auto [socket, is_new] = sockets.try_emplace(slot.label);
    if (is_new) socket->second = socket_in(slot.label);
    slot.socket = socket->second;
  }
  // The kernel counts sockets from 0 and boards often from 1, so the kernel's label decides.
  for (SlotId id = 0; id < same_as.size(); ++id) {
    const Slot& name = fleet.slots[id];
    Slot& slot = fleet.slots.at(same_as[id]);
    if (name.socket && (!slot.socket || contains(name.label, "#"))) slot.socket = name.socket;
  }
  return same_as;
}

// An inventory's word on one slot, or an admin's that its module was replaced.
struct Sighting {
  Time time;
  SlotId slot = 0;
  std::optional<Module> module;
};

std::vector<Sighting> read_sightings(Database& database, const std::vector<SlotId>& same_as) {
  std::vector<Sighting> sightings;
  for (Query row(database, "SELECT time, slot FROM replacements"); row.next();) {
    sightings.push_back({row.get<Time>(0), same_as.at(row.get<SlotId>(1)), std::nullopt});
  }
  Query row(database,
            "SELECT time, slot, maker, part, serial, size_mib, ranks, chip_gbit, data_width"
            " FROM nodes CROSS JOIN inventories INDEXED BY inventories_with_news ON node = nodes.id"
            " CROSS JOIN modules USING (listing) WHERE news ORDER BY name, time, inventories.id");
  while (row.next()) {
    Sighting& seen = sightings.emplace_back();
    Module& m = seen.module.emplace();
    row.into(seen.time, seen.slot, m.maker, m.part, m.serial, m.size_mib, m.ranks, m.chip_gbit,
             m.data_width);
    seen.slot = same_as.at(seen.slot);
  }
  std::stable_sort(sightings.begin(), sightings.end(),
                   [](const Sighting& a, const Sighting& b) { return a.time < b.time; });
  return sightings;
}

// Follows each slot's module and each module's slot through the sightings, by time.
class ModuleTracker {
 public:
  explicit ModuleTracker(std::size_t slots) : serials_(slots) {}

  void see(const Sighting& seen, std::vector<Installation>& installations) {
    std::optional<std::string>& serial = serials_[seen.slot];
    if (!seen.module) {
      // The next inventory only tells what the admin put in.
      serial.reset();
      return installations.push_back({seen.time, seen.slot, {}, true, std::nullopt});
    }
    const Module& module = *seen.module;
    if (serial && (module.serial.empty() || module.serial == *serial)) return;
    const bool replacement = serial && !serial->empty();
    installations.push_back({seen.time, seen.slot, module, replacement, take_from(seen)});
    serial = module.serial;
  }

 private:
  struct Place {
    SlotId slot;
    Time since;
    bool shared = false;
  };

  // The slot in which the module was before.
  std::optional<SlotId> take_from(const Sighting& seen) {
    if (!seen.module || seen.module->serial.empty()) return std::nullopt;
    // Serials are unique only among one maker's parts.
    const std::string key = seen.module->part + '\n' + seen.module->serial;
    Place& place = places_.try_emplace(key, Place{seen.slot, seen.time}).first->second;
    // A serial that was ever in two slots at once is a firmware's placeholder.
    const bool shared = place.shared || (place.slot != seen.slot && place.since == seen.time);
    const Place before = std::exchange(place, Place{seen.slot, seen.time, shared});
    if (before.slot == seen.slot || shared) return std::nullopt;
    return before.slot;
  }

  std::vector<std::optional<std::string>> serials_;  // by slot; nothing if it is yet to be listed
  std::unordered_map<std::string, Place> places_;
};

}  // namespace

Fleet Store::fleet() const {
  Fleet fleet;
  reading([&] {
    for (Query row(*database_, "SELECT name FROM nodes ORDER BY id"); row.next();) {
      fleet.nodes.push_back(row.get<std::string>(0));
    }
    const std::vector<SlotId> same_as = read_slots(*database_, fleet);
    ModuleTracker tracker(same_as.size());
    for (const Sighting& seen : read_sightings(*database_, same_as)) {
      tracker.see(seen, fleet.installations);
    }
  });
  return fleet;
}

std::vector<SlotDetails> Store::slot_details() const {
  std::vector<SlotDetails> details;
  reading([&] {
    for (Query row(*database_, "SELECT coalesce(same_as, id) FROM slots ORDER BY id");
         row.next();) {
      row.into(details.emplace_back().same_as);
    }
    Query row(*database_,
              "SELECT slot, bank_locator, locator, type FROM nodes CROSS JOIN modules"
              " ON listing = (SELECT listing FROM inventories WHERE node = nodes.id"
              " ORDER BY time DESC, id DESC LIMIT 1)");
    while (row.next()) {
      SlotId slot = row.get<SlotId>(0);
      SlotDetails& listed = details.at(details.at(slot).same_as);
      row.into(slot, listed.bank_locator, listed.locator, listed.type);
      listed.in_inventory = true;
    }
  });
  return details;
}

}  // namespace ueguard

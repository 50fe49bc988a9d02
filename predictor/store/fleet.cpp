// The fleet as the store's names, inventories and replacements describe it.
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <memory_resource>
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
  const auto slots = database.value<std::size_t>("SELECT count(*) FROM slots").value_or(0);
  fleet.slots.reserve(slots);
  Query row(database, "SELECT node, label, coalesce(same_as, id), id FROM slots ORDER BY id");
  while (row.next()) {
    Slot& slot = fleet.slots.emplace_back();
    row.into(slot.node, slot.label, same_as.emplace_back());
    if (row.get<SlotId>(3) + 1 != fleet.slots.size() || slot.node >= fleet.nodes.size() ||
        same_as.back() >= slots) {
      throw Error(database.path() + ": a row of the table nodes or slots is missing; " +
                  kRemedyForDeletion);
    }
    slot.gpu = is_gpu_label(slot.label);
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

// Follows each slot's module and each module's slot through the inventories and replacements, which
// come by time. It keeps no text of its own: 10,000 nodes may have 240,000 modules.
class ModuleTracker {
 public:
  explicit ModuleTracker(Fleet& fleet)
      : installations_(fleet.installations), listed_(fleet.slots.size()) {
    // Room that is never used costs nothing, while growing would hold everything twice.
    installations_.reserve(2 * listed_.size());
    places_.reserve(listed_.size());
  }

  // The next inventory only tells what the admin put in.
  void replace(Time time, SlotId slot) {
    listed_[slot].reset();
    installations_.push_back({time, slot, {}, true, std::nullopt});
  }

  void list(Installation seen) {
    std::optional<std::uint32_t>& listed = listed_[seen.slot];
    if (listed) {
      const std::string& serial = installations_[*listed].module.serial;
      if (seen.module.serial.empty() || seen.module.serial == serial) return;
      seen.replacement = !serial.empty();
    }
    seen.moved_from = take_from(seen);
    listed = installations_.size();
    installations_.push_back(std::move(seen));
  }

 private:
  struct Place {
    Time since;
    SlotId slot;
    bool shared = false;
  };

  // The slot in which the module was before.
  std::optional<SlotId> take_from(const Installation& seen) {
    const std::string& part = seen.module.part;
    const std::string& serial = seen.module.serial;
    if (serial.empty()) return std::nullopt;
    // Serials are unique only among one maker's parts.
    const std::uint64_t key =
        XXH3_64bits_withSeed(serial.data(), serial.size(), XXH3_64bits(part.data(), part.size()));
    Place& place = places_.try_emplace(key, Place{seen.time, seen.slot}).first->second;
    // A serial that was ever in two slots at once is a firmware's placeholder.
    const bool shared = place.shared || (place.slot != seen.slot && place.since == seen.time);
    const Place before = std::exchange(place, Place{seen.time, seen.slot, shared});
    if (before.slot == seen.slot || shared) return std::nullopt;
    return before.slot;
  }

  std::vector<Installation>& installations_;
  // By slot: its installation, or nothing if it is yet to be listed.
  std::vector<std::optional<std::uint32_t>> listed_;
  std::pmr::monotonic_buffer_resource room_;
  std::pmr::unordered_map<std::uint64_t, Place> places_{&room_};
};

void read_installations(Database& database, const std::vector<SlotId>& same_as, Fleet& fleet) {
  ModuleTracker tracker(fleet);
  // Replacements, which have no listing, come first in their second.
  Query news(database,
             "SELECT time, NULL AS listing, NULL AS name, slot AS id FROM replaced_slots UNION ALL"
             " SELECT time, listing, name, inventories.id FROM inventories"
             " INDEXED BY inventories_with_news JOIN nodes ON nodes.id = node WHERE news"
             " ORDER BY time, name, id");
  while (news.next()) {
    const auto time = news.get<Time>(0);
    const auto listing = news.maybe<std::int64_t>(1);
    if (!listing) {
      tracker.replace(time, same_as.at(news.get<SlotId>(3)));
      continue;
    }
    Query row(database,
              "SELECT slot, maker, part, serial, size_mib, ranks, chip_gbit, data_width"
              " FROM modules WHERE listing = ? ORDER BY position",
              *listing);
    while (row.next()) {
      Installation seen{time, 0, {}, false, std::nullopt};
      Module& m = seen.module;
      row.into(seen.slot, m.maker, m.part, m.serial, m.size_mib, m.ranks, m.chip_gbit,
               m.data_width);
      seen.slot = same_as.at(seen.slot);
      tracker.list(std::move(seen));
    }
  }
}

}  // namespace

Fleet Store::fleet() const {
  Fleet fleet;
  reading([&] {
    for (Query row(*database_, "SELECT name FROM nodes ORDER BY id"); row.next();) {
      fleet.nodes.push_back(row.get<std::string>(0));
    }
    read_installations(*database_, read_slots(*database_, fleet), fleet);
  });
  return fleet;
}

std::vector<std::pair<SlotId, Time>> Store::emptied_slots() const {
  std::vector<std::pair<SlotId, Time>> emptied;
  // Most nodes have only ever had one listing.
  Query row(*database_,
            "SELECT place, time FROM (SELECT place, (SELECT min(time) FROM inventories"
            "   WHERE node = owner AND time > listed) AS time"
            " FROM (SELECT coalesce(same_as, slot) AS place, i.node AS owner, max(i.time) AS listed"
            "  FROM inventories i JOIN modules USING (listing) JOIN slots ON slots.id = slot"
            "  WHERE i.node IN (SELECT node FROM inventories GROUP BY node"
            "   HAVING min(listing) != max(listing))"
            "  GROUP BY place)) WHERE time NOT NULL");
  while (row.next()) emptied.emplace_back(row.get<SlotId>(0), row.get<Time>(1));
  return emptied;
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

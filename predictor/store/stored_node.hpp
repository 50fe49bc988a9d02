// One node's stored reports, for those who change them. Use it within one transaction.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "predictor/store/chunk.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

// The journal keeps so many of the events that were last added.
constexpr std::int64_t kJournalEvents = 100'000;

// Raises one of the store's counters, and returns it.
std::int64_t raise_counter(Database& database, std::string_view name);

class StoredNode {
 public:
  // Makes the node if it is new.
  StoredNode(Database& database, std::string_view name);

  Database& database() const { return database_; }
  NodeId id() const { return id_; }
  const std::string& name() const { return name_; }

  std::optional<SlotId> find_slot(std::string_view label) const;
  // Makes the slot if it is new.
  SlotId slot(std::string_view label);
  const std::unordered_map<SlotId, std::string>& labels() const { return labels_; }
  bool has_new_slots() const { return has_new_slots_; }

  // The order of stored reports. It does not depend on the order in which slots were made.
  // Reports of which neither precedes the other are identical.
  bool precedes(const Report& a, const Report& b) const {
    return a.time != b.time ? a.time < b.time : precedes_in_second(a, b);
  }

  // Tell Store::changes_since().
  void note_added(const std::vector<Report>& reports);
  void note_rewritten(Time from);
  void note_fleet_changed();
  // So much is being added that the journal would not keep it.
  void skip_journal() { skip_journal_ = true; }

 private:
  void note(std::size_t weight, std::optional<Bytes> reports, std::optional<Time> rewritten_from);
  bool precedes_in_second(const Report& a, const Report& b) const;

  Database& database_;
  std::string name_;
  NodeId id_ = 0;
  std::unordered_map<SlotId, std::string> labels_;
  std::unordered_map<std::string_view, SlotId> slots_;
  bool has_new_slots_ = false;
  bool skip_journal_ = false;
};

// Neighbouring chunks of one lane, unpacked to be changed. A second never spans two chunks.
class Stretch {
 public:
  // Starts with the chunk in which `time` belongs.
  Stretch(StoredNode& node, Lane lane, Time time);

  // Each takes in more chunks, and returns how many reports that brought; 0 at the lane's end.
  std::size_t extend_back();
  std::size_t extend_forward();
  // The start of the chunk that extend_forward() would take.
  std::optional<Time> next_start();

  // Stores `reports`, which are in order, in the place of the chunks that were read.
  void save();

  std::vector<Report> reports;

 private:
  struct Chunk {
    std::int64_t id = 0;
    Time start;
    std::string sealed;
  };
  std::optional<Chunk> fetch(const char* sql, Time time, std::vector<Report>& into);
  void write(const Report* first, const Report* last, std::string_view sealed);

  StoredNode& node_;
  Lane lane_;
  Time origin_;
  std::vector<Chunk> chunks_;
  bool at_first_ = false;
  bool at_last_ = false;
};

}  // namespace ueguard

// The SQLite file that holds the error history, the models and what the engine decided.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/domain/decision.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/event.hpp"
#include "predictor/domain/fleet.hpp"

namespace ueguard {

// The file is no ueguard store, or lacks one of its tables.
class UnusableStore : public Error {
 public:
  using Error::Error;
};

// SQLite found the file corrupt.
class CorruptStore : public UnusableStore {
 public:
  using UnusableStore::UnusableStore;
};

// One reading of one file, as the store numbers them. 0 is none.
using SourceId = std::uint32_t;

// Rises with each commit that changes the history, whichever process makes it.
using Revision = std::int64_t;

struct Changes {
  Revision revision = 0;
  // Events that were only added, by time. They may be older than ones already there.
  std::vector<Event> added;
  // Nodes whose history or modules changed in another way; none of their events is in `added`.
  std::vector<NodeId> rewritten;
  // For each of them, the time before which nothing changed. It may be Time::min().
  std::vector<Time> rewritten_from;
  // A node, slot or installation was added or changed, so fleet() differs.
  bool fleet_changed = false;
  // Events were forgotten, brought back or lost, so what was learned from them is out of date.
  bool forgotten = false;
};

// From `from` up to, but not including, `to`.
struct TimeRange {
  Time from = Time::min();
  Time to = Time::max();
};

using EventVisitor = std::function<void(const Event&)>;

// What is known of one host's feed.
struct Feed {
  NodeId node = 0;
  std::optional<Time> last_heartbeat;
  // The last kernel line or event of any kind.
  std::optional<Time> last_line;
};

// What Fleet leaves out of a slot.
struct SlotDetails {
  // Its own id, or that of the slot for which its label is another name.
  SlotId same_as = 0;
  // The node's latest inventory has a module there.
  bool in_inventory = false;
  std::string bank_locator;
  std::string locator;
  std::string type;
};

// On hosts that match the pattern `nodes`, errors logged on `label` are in `slot`.
struct LabelRule {
  std::string nodes;
  std::string label;
  std::string slot;

  friend bool operator==(const LabelRule& a, const LabelRule& b) {
    return a.nodes == b.nodes && a.label == b.label && a.slot == b.slot;
  }
};

// How far the engine has read one of its source files.
struct FollowedFile {
  std::string path;
  std::uint32_t source = 0;
  std::uint64_t inode = 0;
  std::uint64_t offset = 0;
  // A checksum of the bytes before `offset`, by which the file is known under any name.
  std::uint64_t fingerprint = 0;
  std::int64_t modified = 0;  // nanoseconds since 1970
  std::optional<Time> last_record;
  // It was rotated, and has given no record since.
  bool rotated = false;
  std::string reader;  // LineReader's state
  // Lines that were not understood since the file was last rotated, and the last of them.
  std::uint64_t not_understood = 0;
  std::uint64_t last_line = 0;
  std::string last_cause;
};

// How far the clock of a host in the logs was ahead when it was last seen; 0 if it was right.
struct HostClock {
  std::string host;
  Time seen;
  Seconds ahead{};
};

// Decisions are dropped when a new one is this much later.
constexpr Days kKeepDecisions{400};

class Database;

// One connection, for one thread at a time. History goes in through a StoreSink.
class Store {
 public:
  enum class Access { read, write, create };
  Store(const std::string& path, Access access);
  Store(Store&& other) noexcept;
  Store& operator=(Store&& other) noexcept;
  ~Store();

  // Runs `work` on one consistent state of the store, or as one commit. They nest.
  void reading(const std::function<void()>& work) const;
  void writing(const std::function<void()>& work);

  // A label that is another name for a slot has a Slot too, but scans give it no events.
  Fleet fleet() const;
  // By SlotId.
  std::vector<SlotDetails> slot_details() const;
  // The slots that had a module and are missing from their node's latest inventory, with the time
  // of the first inventory that they were missing from.
  std::vector<std::pair<SlotId, Time>> emptied_slots() const;
  // Replaces the site's table from kernel labels to slots.
  void set_labels(const std::vector<LabelRule>& rules);
  // From `time` on, the slot holds another module.
  void add_replacement(SlotId slot, Time time);

  // The times of the first and last events, if there are any; `to` is one second past the last.
  std::optional<TimeRange> span() const;
  // Each error once, by time. A UE reported at a boot is dated before that boot.
  void scan(TimeRange range, const EventVisitor& visit) const;
  void scan_node(NodeId node, TimeRange range, const EventVisitor& visit) const;
  // Events of one second come in the order of `nodes`.
  void scan_nodes(const std::vector<NodeId>& nodes, TimeRange range,
                  const EventVisitor& visit) const;
  // Only the UEs, without reading the rest.
  void scan_ues(TimeRange range, const EventVisitor& visit) const;
  // Likewise the warnings, the failures, and the GPUs' UEs, warnings and failures.
  void scan_warnings(TimeRange range, const EventVisitor& visit) const;
  void scan_failures(TimeRange range, const EventVisitor& visit) const;
  void scan_gpu_faults(TimeRange range, const EventVisitor& visit) const;
  // Only the slots, times and counts of the corrected errors, node by node. It is the quickest.
  void scan_corrected(TimeRange range,
                      const std::function<void(SlotId, Time, std::uint32_t)>& visit) const;
  // scan_nodes() with the times and labels of the logs.
  void scan_as_logged(const std::vector<NodeId>& nodes, TimeRange range,
                      const EventVisitor& visit) const;

  // Keeps only the sums of some of the storms before this time. Returns false if there were none.
  bool drop_storm_records(Time before);

  // By path.
  std::vector<FollowedFile> followed_files() const;
  void put_followed_file(const FollowedFile& file);
  void erase_followed_file(std::string_view path);

  // By host.
  std::vector<HostClock> host_clocks() const;
  void put_host_clock(const HostClock& clock);
  // How far a host's clock was ahead when it logged the errors of that second.
  bool has_clock_corrections(std::string_view host) const;
  std::optional<Seconds> clock_correction(std::string_view host, Time logged) const;
  void put_clock_correction(std::string_view host, Time logged, Seconds ahead);

  // By NodeId. Hosts that only gave signs of life are nodes of the fleet too.
  std::vector<Feed> feeds() const;

  Revision revision() const;
  Changes changes_since(Revision revision) const;

  // Returns its id.
  std::int64_t add_decision(const Decision& decision);
  // Rewrites the action and the reason of the decision with that id.
  void amend_decision(const Decision& decision);
  // The newest `limit` from `since` on, oldest first. An empty `node` or `job` matches any.
  std::vector<Decision> decisions(Time since, std::string_view node, std::string_view job,
                                  std::size_t limit) const;

  // Named bytes that other parts keep here: models, feature state, the engine's state.
  std::optional<std::string> blob(std::string_view name) const;
  std::vector<std::string> blob_names(std::string_view prefix) const;
  void put_blob(std::string_view name, std::string_view bytes);
  void erase_blob(std::string_view name);

  // What a migration or a salvage could not read, in sentences.
  std::vector<std::string> losses() const;

  // For the other files of this folder.
  Database& database() const { return *database_; }

 private:
  std::unique_ptr<Database> database_;
};

}  // namespace ueguard

// The SQLite file that holds the error history, the models and what the engine decided.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/domain/decision.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/event.hpp"
#include "predictor/domain/fleet.hpp"

namespace ueguard {

// The file is damaged, or is no ueguard store.
class CorruptStore : public Error {
 public:
  using Error::Error;
};

// Rises with each commit that changes the history, whichever process makes it.
using Revision = std::int64_t;

struct Changes {
  Revision revision = 0;
  // Events that were only added, by time. They may be older than ones already there.
  std::vector<Event> added;
  // Nodes whose history or modules changed in another way; none of their events is in `added`.
  std::vector<NodeId> rewritten;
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

// One connection, for one thread at a time.
class Store {
 public:
  enum class Access { read, write, create };
  Store(const std::string& path, Access access);

  // Runs `work` on one consistent state of the store, or as one commit. They nest.
  void reading(const std::function<void()>& work) const;
  void writing(const std::function<void()>& work);

  Fleet fleet() const;
  // The times of the first and last events, if there are any; `to` is one second past the last.
  std::optional<TimeRange> span() const;
  // Each error once, by time. A UE reported at a boot is dated before that boot.
  void scan(TimeRange range, const EventVisitor& visit) const;
  void scan_node(NodeId node, TimeRange range, const EventVisitor& visit) const;
  // Only the UEs, without reading the rest.
  void scan_ues(TimeRange range, const EventVisitor& visit) const;

  // By NodeId. Hosts that only gave signs of life are nodes of the fleet too.
  std::vector<Feed> feeds() const;

  Revision revision() const;
  Changes changes_since(Revision revision) const;

  void add_decision(const Decision& decision);
  // The newest `limit` from `since` on, oldest first. An empty `node` or `job` matches any.
  std::vector<Decision> decisions(Time since, std::string_view node, std::string_view job,
                                  std::size_t limit) const;

  // Named bytes that other parts keep here: models, feature state, the engine's state.
  std::optional<std::string> blob(std::string_view name) const;
  std::vector<std::string> blob_names(std::string_view prefix) const;
  void put_blob(std::string_view name, std::string_view bytes);
  void erase_blob(std::string_view name);
};

}  // namespace ueguard

// Reading the history: the store keeps it by node, and gives it by time.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <queue>
#include <unordered_map>
#include <utility>

#include "predictor/store/pairing.hpp"
#include "predictor/store/sqlite.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {
namespace {

// A scan holds about so many events, of all its nodes together.
constexpr std::size_t kEventsHeld = 400'000;

void sort_by_time(std::vector<Event>& events) {
  std::stable_sort(events.begin(), events.end(),
                   [](const Event& a, const Event& b) { return a.time < b.time; });
}

// Makes events of rows that start with time, kind, count, slot, rank, bank, row, column, cause
// and hit.
class EventReader {
 public:
  enum Style { kLogged, kHappened };

  EventReader(Database& database, Style style)
      : database_(database),
        style_(style),
        slots_(database.value<std::int64_t>("SELECT max(id) + 1 FROM slots").value_or(0)) {}

  Style style() const { return style_; }

  // Call it for each node before its first row.
  void learn_slots(NodeId node) {
    if (style_ == kLogged) return;
    Query row(database_, "SELECT id, same_as FROM slots WHERE node = ? AND same_as NOT NULL", node);
    while (row.next()) same_as_.emplace(row.get<SlotId>(0), row.get<SlotId>(1));
  }

  Event operator()(NodeId node, const Query& row) const {
    const auto place = [&](int column) {
      const auto value = row.get<std::uint32_t>(column);
      // SQLite gives 0 for NULL, and asking twice is slow.
      return value != 0 || row.maybe<int>(column) ? Coordinate(value) : Coordinate();
    };
    const auto time = row.get<Time>(0);
    const auto kind = row.get<std::uint64_t>(1);
    const auto count = row.get<std::uint32_t>(2);
    const auto slot = row.get<std::uint64_t>(3);
    if (kind >= kKinds || count == 0 || slot >= slots_) {
      throw Error(fmt::format(
          "{}: the table reports has a row with no such kind, count or slot, where node = {} and "
          "time = {}. Mend it in sqlite3, or remove all such rows there: DELETE FROM reports WHERE "
          "(kind BETWEEN 0 AND {} AND count BETWEEN 1 AND {} AND slot IN (SELECT id FROM slots)) "
          "IS NOT 1",
          database_.path(), node, to_epoch(time), kKinds - 1, UINT32_MAX));
    }
    const auto other = same_as_.empty() ? same_as_.end() : same_as_.find(slot);
    Event event{time,
                node,
                other == same_as_.end() ? static_cast<SlotId>(slot) : other->second,
                static_cast<Kind>(kind),
                count,
                {place(4), place(5), place(6), place(7)}};
    if (event.kind == Kind::ce) return event;
    event.cause = Cause(row.get<std::string_view>(8));
    event.hit = parse_hit(row.get<std::string_view>(9));
    return event;
  }

 private:
  static constexpr std::uint64_t kKinds = static_cast<std::uint64_t>(Kind::failure) + 1;

  Database& database_;
  Style style_;
  std::uint64_t slots_;
  std::unordered_map<SlotId, SlotId> same_as_;
};

// One node's events within a range, by time. It reads more rows at once the further it gets.
class NodeCursor {
 public:
  NodeCursor(Database& database, const EventReader& reader, NodeId node, TimeRange range,
             std::size_t most_held)
      : database_(database), reader_(reader), node_(node), unread_(range), most_held_(most_held) {
    // A UE that a boot reported is out of its place among the rows.
    if (reader.style() == EventReader::kHappened) {
      Query row(
          database,
          "SELECT time - earlier, kind, count, slot, rank, bank, row, column, cause, hit"
          " FROM reports INDEXED BY far_reaching_reports WHERE node = ?1 AND flags & 16 AND counted"
          " AND time >= ?2 AND time - earlier >= ?2 AND time - earlier < ?3 ORDER BY 1 DESC",
          node, range.from, range.to);
      while (row.next()) before_boots_.push_back(reader(node, row));
    }
    read_more();
  }

  bool ended() const { return next_ == events_.size(); }
  const Event& event() const { return events_[next_]; }
  void advance() {
    if (++next_ == events_.size()) read_more();
  }

 private:
  // It stops between two seconds.
  void read_more() {
    events_.clear();
    next_ = 0;
    if (unread_.from >= unread_.to) return;
    Query row(
        database_,
        "SELECT time, kind, count, slot, rank, bank, row, column, CASE WHEN kind THEN cause END,"
        " CASE WHEN kind THEN hit END FROM reports"
        " WHERE node = ? AND time >= ? AND time < ? AND counted AND (earlier IS NULL OR ?)"
        " ORDER BY time, kind, position",
        node_, unread_.from, unread_.to, reader_.style() == EventReader::kLogged);
    unread_.from = unread_.to;
    while (row.next()) {
      const Event event = reader_(node_, row);
      if (events_.size() >= wanted_ && event.time != events_.back().time) {
        unread_.from = event.time;
        break;
      }
      events_.push_back(event);
    }
    wanted_ = std::min(4 * wanted_, most_held_);
    const std::size_t in_place = events_.size();
    for (; !before_boots_.empty() && before_boots_.back().time < unread_.from;
         before_boots_.pop_back()) {
      events_.push_back(before_boots_.back());
    }
    if (events_.size() > in_place) sort_by_time(events_);
  }

  Database& database_;
  const EventReader& reader_;
  NodeId node_;
  TimeRange unread_;
  std::size_t most_held_;
  std::size_t wanted_ = 4;
  std::vector<Event> events_;
  std::size_t next_ = 0;
  std::vector<Event> before_boots_;  // the latest first
};

// Gives the events of many nodes by time, and within a second in the order of the nodes.
void merge_nodes(Database& database, EventReader::Style style, const std::vector<NodeId>& nodes,
                 TimeRange range, const EventVisitor& visit) {
  if (nodes.empty()) return;
  EventReader reader(database, style);
  std::vector<NodeCursor> cursors;
  using Next = std::pair<Time, std::size_t>;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
  const std::size_t most_held = std::clamp<std::size_t>(kEventsHeld / nodes.size(), 8, 1024);
  for (const NodeId node : nodes) {
    reader.learn_slots(node);
    const NodeCursor& cursor = cursors.emplace_back(database, reader, node, range, most_held);
    if (!cursor.ended()) queue.emplace(cursor.event().time, cursors.size() - 1);
  }
  while (!queue.empty()) {
    const std::size_t index = queue.top().second;
    queue.pop();
    NodeCursor& cursor = cursors[index];
    do {
      visit(cursor.event());
      cursor.advance();
    } while (!cursor.ended() && (queue.empty() || Next(cursor.event().time, index) < queue.top()));
    if (!cursor.ended()) queue.emplace(cursor.event().time, index);
  }
}

// By name, so that the order of events does not depend on the order of import.
std::vector<NodeId> nodes_with_events(Database& database, TimeRange range) {
  std::vector<NodeId> nodes;
  Query row(database,
            "SELECT id FROM nodes WHERE last_event >= ? AND first_event < ? ORDER BY name",
            range.from, range.to);
  while (row.next()) nodes.push_back(row.get<NodeId>(0));
  return nodes;
}

// The nodes that changed in other ways than by the events that the table `changes` lists.
std::map<NodeId, Time> rewritten_since(Database& database, Revision revision) {
  std::map<NodeId, Time> nodes;
  Query row(database,
            "SELECT id, ?2 FROM nodes WHERE changed > ?1 AND unlisted > ?1 UNION ALL"
            " SELECT node, time FROM changes WHERE revision > ?1 AND kind IS NULL",
            revision, Time::min());
  while (row.next()) {
    Time& from = nodes.try_emplace(row.get<NodeId>(0), Time::max()).first->second;
    from = std::min(from, row.get<Time>(1));
  }
  return nodes;
}

// The events of rows whose eleventh column is their node.
std::vector<Event> events_by_time(Database& database, Query& row) {
  EventReader reader(database, EventReader::kHappened);
  std::vector<Event> events;
  while (row.next()) {
    const auto node = row.get<NodeId>(10);
    if (events.empty() || events.back().node != node) reader.learn_slots(node);
    events.push_back(reader(node, row));
  }
  sort_by_time(events);
  return events;
}

// Of any kind but corrected errors, which the index leaves out.
void scan_kind(Database& database, Kind kind, TimeRange range, const EventVisitor& visit) {
  std::vector<Event> events;
  database.reading([&] {
    Query rows(database,
               "SELECT time - coalesce(earlier, 0) AS happened, kind, count, slot, rank, bank, row,"
               " column, cause, hit, node FROM reports INDEXED BY reports_by_kind"
               " CROSS JOIN nodes ON id = node"
               " WHERE kind > 0 AND kind = ?4 AND time BETWEEN ?1 AND ?2 + ?3 AND counted"
               " AND happened >= ?1 AND happened < ?2 ORDER BY name, time, position",
               range.from, range.to, kBootWindow.count() + 1, static_cast<int>(kind));
    events = events_by_time(database, rows);
  });
  for (const Event& event : events) visit(event);
}

}  // namespace

std::optional<TimeRange> Store::span() const {
  Query row(*database_, "SELECT min(first_event), max(last_event) FROM nodes");
  if (!row.next() || !row.maybe<Time>(0)) return std::nullopt;
  return TimeRange{row.get<Time>(0), row.get<Time>(1) + 1s};
}

void Store::scan(TimeRange range, const EventVisitor& visit) const {
  reading([&] { scan_nodes(nodes_with_events(*database_, range), range, visit); });
}

void Store::scan_node(NodeId node, TimeRange range, const EventVisitor& visit) const {
  scan_nodes({node}, range, visit);
}

void Store::scan_nodes(const std::vector<NodeId>& nodes, TimeRange range,
                       const EventVisitor& visit) const {
  reading([&] { merge_nodes(*database_, EventReader::kHappened, nodes, range, visit); });
}

void Store::scan_as_logged(const std::vector<NodeId>& nodes, TimeRange range,
                           const EventVisitor& visit) const {
  reading([&] { merge_nodes(*database_, EventReader::kLogged, nodes, range, visit); });
}

void Store::scan_ues(TimeRange range, const EventVisitor& visit) const {
  scan_kind(*database_, Kind::ue, range, visit);
}

void Store::scan_warnings(TimeRange range, const EventVisitor& visit) const {
  scan_kind(*database_, Kind::ue_warning, range, visit);
}

void Store::scan_corrected(TimeRange range,
                           const std::function<void(SlotId, Time, std::uint32_t)>& visit) const {
  // Errors come in runs on one slot.
  std::optional<SlotId> label;
  SlotId slot = 0;
  Query row(*database_,
            "SELECT slot, time, count FROM nodes CROSS JOIN reports ON node = id"
            " WHERE last_event >= ?1 AND time >= ?1 AND time < ?2 AND +kind = 0 AND counted",
            range.from, range.to);
  while (row.next()) {
    if (const auto next = row.get<SlotId>(0); std::exchange(label, next) != next) {
      slot =
          database_->value<SlotId>("SELECT same_as FROM slots WHERE id = ?", next).value_or(next);
    }
    visit(slot, row.get<Time>(1), row.get<std::uint32_t>(2));
  }
}

void Store::scan_failures(TimeRange range, const EventVisitor& visit) const {
  scan_kind(*database_, Kind::failure, range, visit);
}

void Store::scan_gpu_faults(TimeRange range, const EventVisitor& visit) const {
  std::vector<Event> events;
  reading([&] {
    const auto take = [&](const Event& event) {
      const auto label =
          database_->value<std::string>("SELECT label FROM slots WHERE id = ?", event.slot);
      if (is_gpu_label(label.value_or(""))) events.push_back(event);
    };
    for (const Kind kind : {Kind::ue, Kind::failure, Kind::ue_warning}) {
      scan_kind(*database_, kind, range, take);
    }
  });
  sort_by_time(events);
  for (const Event& event : events) visit(event);
}

Revision Store::revision() const {
  return database_->value<Revision>("SELECT value FROM counters WHERE name = 'revision'")
      .value_or(0);
}

Changes Store::changes_since(Revision revision) const {
  Changes changes;
  reading([&] {
    changes.revision = this->revision();
    if (changes.revision == revision) return;
    const auto raised = [&](std::string_view name) {
      return database_->value<Revision>("SELECT value FROM counters WHERE name = ?", name) >
             revision;
    };
    changes.fleet_changed = raised("fleet");
    changes.forgotten = raised("forgotten");
    std::map<NodeId, Time> rewritten = rewritten_since(*database_, revision);
    Query rows(*database_,
               "SELECT time, kind, count, slot, rank, bank, row, column, cause, hit, node"
               " FROM changes WHERE revision > ? AND kind NOT NULL",
               revision);
    for (const Event& event : events_by_time(*database_, rows)) {
      const auto node = rewritten.find(event.node);
      if (node == rewritten.end()) {
        changes.added.push_back(event);
      } else {
        node->second = std::min(node->second, event.time);
      }
    }
    for (const auto& [node, from] : rewritten) {
      changes.rewritten.push_back(node);
      changes.rewritten_from.push_back(from);
    }
  });
  return changes;
}

}  // namespace ueguard

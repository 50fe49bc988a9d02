// Reading the history: the store keeps it by node, and gives it by time.
#include <algorithm>
#include <array>
#include <deque>
#include <numeric>

#include "predictor/store/event_view.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {
namespace {

bool holds(TimeRange range, Time time) { return range.from <= time && time < range.to; }

// Adds the events within `range` of the row's node and sealed reports.
void collect(Database& database, const Query& row, const EventView& view, TimeRange range,
             std::vector<Event>& events) {
  const auto node = row.get<NodeId>(0);
  for (ReportUnpacker at(unseal(row.get<std::string_view>(1), database)); at.next();) {
    const Event event = view(node, at.report());
    if (at.report().outcome.counted && holds(range, event.time)) events.push_back(event);
  }
}

// One node's events within a range, by time. It holds one chunk of the frequent lane at a time.
class NodeCursor {
 public:
  NodeCursor(Database& database, const EventView& view, NodeId node, TimeRange range)
      : database_(database), view_(view), node_(node), range_(range) {
    // A UE from before a boot is out of its place in the rare lane, so that is read whole.
    const Time end = std::min(range.to, Time::max() - 1h) + kBootWindow + 1s;
    Query rows(database,
               "SELECT node, reports FROM chunks WHERE node = ? AND lane = ? AND start >= ?"
               " AND start < ? ORDER BY start",
               node, int{kRareLane}, first_start(kRareLane), end);
    while (rows.next()) collect(database, rows, view, range, ready_);
    sort_by_time(ready_);
    std::reverse(ready_.begin(), ready_.end());
    next_start_ = first_start(kFrequentLane);
    advance_frequent();
  }
  NodeCursor(const NodeCursor&) = delete;
  NodeCursor& operator=(const NodeCursor&) = delete;
  ~NodeCursor() = default;

  // Time::max() at the end.
  Time time() const { return std::min(frequent_time_, ready_time()); }

  Event take() {
    if (frequent_time_ <= ready_time()) {
      const Event event = view_(node_, frequent_.report());
      advance_frequent();
      return event;
    }
    const Event event = ready_.back();
    ready_.pop_back();
    return event;
  }

  // The last that were taken, in whole seconds.
  void put_back(const Event& event) { ready_.push_back(event); }

 private:
  Time ready_time() const { return ready_.empty() ? Time::max() : ready_.back().time; }

  Time first_start(Lane lane) const {
    if (range_.from == Time::min()) return range_.from;
    return database_
        .value<Time>("SELECT max(start) FROM chunks WHERE node = ? AND lane = ? AND start <= ?",
                     node_, int{lane}, range_.from)
        .value_or(range_.from);
  }

  void advance_frequent() {
    while (frequent_.next() || (read_chunk() && frequent_.next())) {
      const Report& report = frequent_.report();
      if (report.time >= range_.to) break;
      frequent_time_ = report.time;
      if (report.outcome.counted && report.time >= range_.from) return;
    }
    frequent_time_ = Time::max();
  }

  bool read_chunk() {
    Query row(database_,
              "SELECT start, reports FROM chunks WHERE node = ? AND lane = ? AND start >= ?"
              " AND start < ? ORDER BY start LIMIT 1",
              node_, int{kFrequentLane}, next_start_, range_.to);
    if (!row.next()) return false;
    next_start_ = row.get<Time>(0) + 1s;
    chunk_ = unseal(row.get<std::string_view>(1), database_);
    frequent_ = ReportUnpacker(chunk_);
    return true;
  }

  Database& database_;
  const EventView& view_;
  NodeId node_;
  TimeRange range_;
  // The rare lane, and what was put back; the latest first.
  std::vector<Event> ready_;
  Time next_start_;
  std::string chunk_;
  ReportUnpacker frequent_;
  Time frequent_time_;
};

// Gives the events of many nodes by time, and within a second in the order of the nodes. It takes
// a window of time from each and sorts that, which touches far less memory than a heap of nodes.
class NodeMerger {
 public:
  NodeMerger(Database& database, const EventView& view, const std::vector<NodeId>& nodes,
             TimeRange range) {
    for (const NodeId node : nodes) {
      const Time time = cursors_.emplace_back(database, view, node, range).time();
      time == Time::max() ? cursors_.pop_back() : next_times_.push_back(time);
    }
    usual_size_ = std::max<std::size_t>(4096, 8 * cursors_.size());
  }

  void visit_all(const EventVisitor& visit) {
    for (Seconds width = 1h; !cursors_.empty();) {
      const Time start = *std::min_element(next_times_.begin(), next_times_.end());
      if (start == Time::max()) return;
      if (!take_window(start, width)) {
        put_window_back();
        width = std::max(width / 8, 1s);
        continue;
      }
      sort_window(start, width);
      for (const Key& key : keys_) visit(window_[key.index]);
      if (window_.size() < usual_size_ / 2) width = std::min(2 * width, kWidest);
      if (window_.size() > usual_size_ * 2) width = std::max(width / 2, 1s);
    }
  }

 private:
  static constexpr unsigned kDigitBits = 11;
  static constexpr Seconds kWidest{1 << 2 * kDigitBits};
  struct Key {
    std::uint32_t second;
    std::uint32_t index;
  };

  // Returns false if the window holds too many events, as when a storm begins.
  bool take_window(Time start, Seconds width) {
    window_.clear();
    runs_.clear();
    const Time end = start + width;
    for (std::size_t i = 0; i < next_times_.size(); ++i) {
      if (next_times_[i] >= end) continue;
      runs_.emplace_back(i, window_.size());
      NodeCursor& cursor = cursors_[i];
      for (Time& time = next_times_[i]; time < end;) {
        if (window_.size() > 8 * usual_size_ && width > 1s) return false;
        for (const Time second = time; time == second; time = cursor.time()) {
          window_.push_back(cursor.take());
        }
      }
    }
    return true;
  }

  void put_window_back() {
    for (; !runs_.empty(); runs_.pop_back()) {
      const auto [i, first] = runs_.back();
      for (; window_.size() > first; window_.pop_back()) cursors_[i].put_back(window_.back());
      next_times_[i] = cursors_[i].time();
    }
  }

  // A radix sort, which is stable.
  void sort_window(Time start, Seconds width) {
    keys_.resize(window_.size());
    sorted_.resize(window_.size());
    for (std::uint32_t i = 0; i < keys_.size(); ++i) {
      keys_[i] = {static_cast<std::uint32_t>((window_[i].time - start).count()), i};
    }
    for (unsigned shift = 0; runs_.size() > 1 && (width.count() - 1) >> shift != 0;
         shift += kDigitBits) {
      const auto digit = [shift](Key key) {
        return key.second >> shift & ((1U << kDigitBits) - 1);
      };
      std::array<std::uint32_t, 1 << kDigitBits> places{};
      for (const Key key : keys_) ++places[digit(key)];
      std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
      for (const Key key : keys_) sorted_[places[digit(key)]++] = key;
      keys_.swap(sorted_);
    }
  }

  std::deque<NodeCursor> cursors_;
  std::vector<Time> next_times_;  // of `cursors_`
  std::size_t usual_size_ = 0;
  std::vector<Event> window_;
  // Each cursor that gave to the window, and where its events start.
  std::vector<std::pair<std::size_t, std::size_t>> runs_;
  std::vector<Key> keys_;
  std::vector<Key> sorted_;
};

// By name, so that the order of events does not depend on the order of import.
std::vector<NodeId> nodes_by_name(Database& database) {
  std::vector<NodeId> nodes;
  for (Query row(database, "SELECT id FROM nodes ORDER BY name"); row.next();) {
    nodes.push_back(row.get<NodeId>(0));
  }
  return nodes;
}

}  // namespace

std::optional<TimeRange> Store::span() const {
  Query row(*database_,
            "SELECT (SELECT min(earliest) FROM chunks), (SELECT max(latest) FROM chunks)");
  if (!row.next() || !row.maybe<Time>(0)) return std::nullopt;
  return TimeRange{row.get<Time>(0), row.get<Time>(1) + 1s};
}

void Store::scan(TimeRange range, const EventVisitor& visit) const {
  reading([&] { scan_nodes(nodes_by_name(*database_), range, visit); });
}

void Store::scan_node(NodeId node, TimeRange range, const EventVisitor& visit) const {
  scan_nodes({node}, range, visit);
}

void Store::scan_nodes(const std::vector<NodeId>& nodes, TimeRange range,
                       const EventVisitor& visit) const {
  reading([&] {
    EventView view(EventView::kHappened);
    for (const NodeId node : nodes) view.learn_slots(*database_, node);
    NodeMerger(*database_, view, nodes, range).visit_all(visit);
  });
}

void Store::scan_as_logged(const std::vector<NodeId>& nodes, TimeRange range,
                           const EventVisitor& visit) const {
  reading([&] {
    const EventView view(EventView::kLogged);
    NodeMerger(*database_, view, nodes, range).visit_all(visit);
  });
}

void Store::scan_ues(TimeRange range, const EventVisitor& visit) const {
  std::vector<Event> events;
  reading([&] {
    Query rows(*database_,
               "SELECT node, reports FROM chunks INDEXED BY chunks_with_ues JOIN nodes"
               " ON nodes.id = node WHERE ues > 0 AND latest >= ? AND earliest < ?"
               " ORDER BY name, start",
               range.from, range.to);
    EventView view(EventView::kHappened);
    while (rows.next()) {
      view.learn_slots(*database_, rows.get<NodeId>(0));
      collect(*database_, rows, view, range, events);
    }
  });
  sort_by_time(events);
  for (const Event& event : events) {
    if (event.kind == Kind::ue) visit(event);
  }
}

}  // namespace ueguard

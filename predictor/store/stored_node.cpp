#include "predictor/store/stored_node.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace ueguard {
namespace {

// A scan holds one chunk of every node, and each new report rewrites one.
constexpr std::ptrdiff_t kReportsInChunk = 256;
// Whoever misses more than this reads the node again, which is then no slower.
constexpr std::size_t kLargestJournalEntry = 8192;

constexpr const char* kChunkAtOrBefore =
    "SELECT id, start, reports FROM chunks WHERE node = ? AND lane = ? AND start <= ? "
    "ORDER BY start DESC LIMIT 1";
constexpr const char* kChunkAfter =
    "SELECT id, start, reports FROM chunks WHERE node = ? AND lane = ? AND start > ? "
    "ORDER BY start LIMIT 1";

const Report* end_of_chunk(const Report* first, const Report* end) {
  const Report* last = first + std::min(kReportsInChunk, end - first);
  while (last != end && last->time == (last - 1)->time) ++last;
  return last;
}

Time earliest_event(const std::vector<Report>& reports) {
  Time earliest = Time::max();
  for (const Report& report : reports) earliest = std::min(earliest, event_time(report));
  return earliest;
}

}  // namespace

std::int64_t raise_counter(Database& database, std::string_view name) {
  const auto value =
      database.value<std::int64_t>("SELECT value FROM counters WHERE name = ?", name).value_or(0);
  database.run("REPLACE INTO counters VALUES (?, ?)", name, value + 1);
  return value + 1;
}

StoredNode::StoredNode(Database& database, std::string_view name)
    : database_(database), name_(name) {
  if (const auto id = database_.value<NodeId>("SELECT id FROM nodes WHERE name = ?", name)) {
    id_ = *id;
    for (Query row(database_, "SELECT id, label FROM slots WHERE node = ?", id_); row.next();) {
      const auto slot = row.get<SlotId>(0);
      slots_.emplace(labels_[slot] = row.get<std::string>(1), slot);
    }
  } else {
    id_ = database_.value<NodeId>("SELECT max(id) + 1 FROM nodes").value_or(0);
    database_.run("INSERT INTO nodes (id, name) VALUES (?, ?)", id_, name);
    slot("");
  }
}

std::optional<SlotId> StoredNode::find_slot(std::string_view label) const {
  const auto found = slots_.find(label);
  return found == slots_.end() ? std::nullopt : std::optional(found->second);
}

SlotId StoredNode::slot(std::string_view label) {
  if (const auto known = find_slot(label)) return *known;
  const SlotId slot = database_.value<SlotId>("SELECT max(id) + 1 FROM slots").value_or(0);
  database_.run("INSERT INTO slots (id, node, label) VALUES (?, ?, ?)", slot, id_, label);
  slots_.emplace(labels_[slot] = label, slot);
  if (!std::exchange(has_new_slots_, true)) note_fleet_changed();
  return slot;
}

bool StoredNode::precedes_in_second(const Report& a, const Report& b) const {
  const auto key = [](const Report& report) {
    const Location& at = report.location;
    return std::tuple(report.kind, report.voice(), report.repeat, report.address, at.rank.value(),
                      at.bank.value(), at.row.value(), at.column.value(), report.count,
                      report.before_boot, report.summary);
  };
  if (key(a) != key(b)) return key(a) < key(b);
  return a.slot != b.slot && labels_.at(a.slot) < labels_.at(b.slot);
}

void StoredNode::note_fleet_changed() {
  database_.run("REPLACE INTO counters VALUES ('fleet', ?)", raise_counter(database_, "revision"));
}

void StoredNode::note_rewritten(Time from) { note(1, std::nullopt, from); }

void StoredNode::note_added(const std::vector<Report>& reports) {
  if (reports.empty()) return;
  if (skip_journal_ || reports.size() > kLargestJournalEntry)
    return note_rewritten(earliest_event(reports));
  note(reports.size(), Bytes{seal(reports.data(), reports.data() + reports.size())}, std::nullopt);
}

void StoredNode::note(std::size_t weight, std::optional<Bytes> reports,
                      std::optional<Time> rewritten_from) {
  const Revision revision = raise_counter(database_, "revision");
  database_.run("UPDATE nodes SET changed = ? WHERE id = ?", revision, id_);
  const std::int64_t total =
      static_cast<std::int64_t>(weight) +
      database_.value<std::int64_t>("SELECT max(total) FROM journal").value_or(0);
  database_.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?)", total, revision, id_, reports,
                rewritten_from);
  const std::int64_t dropped = total - kJournalEvents;
  for (Query row(database_, "SELECT revision, node FROM journal WHERE total < ?", dropped);
       row.next();) {
    database_.run("UPDATE nodes SET forgotten = ? WHERE id = ?", row.get<Revision>(0),
                  row.get<NodeId>(1));
  }
  database_.run("DELETE FROM journal WHERE total < ?", dropped);
}

Stretch::Stretch(StoredNode& node, Lane lane, Time time) : node_(node), lane_(lane), origin_(time) {
  auto chunk = fetch(kChunkAtOrBefore, time, reports);
  at_first_ = !chunk;
  if (chunk) chunks_.push_back(std::move(*chunk));
}

std::optional<Stretch::Chunk> Stretch::fetch(const char* sql, Time time,
                                             std::vector<Report>& into) {
  Query row(node_.database(), sql, node_.id(), int{lane_}, time);
  if (!row.next()) return std::nullopt;
  Chunk chunk;
  row.into(chunk.id, chunk.start, chunk.sealed);
  unpack(unseal(chunk.sealed, node_.database()), into);
  return chunk;
}

std::size_t Stretch::extend_back() {
  // Growing by half keeps the cost of shifting the reports linear.
  std::vector<std::vector<Report>> parts;
  for (std::size_t left = chunks_.size() / 2 + 1; left > 0 && !at_first_; --left) {
    auto chunk = fetch(kChunkAtOrBefore, chunks_.front().start - 1s, parts.emplace_back());
    at_first_ = !chunk;
    if (chunk) chunks_.insert(chunks_.begin(), std::move(*chunk));
  }
  std::vector<Report> earlier;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    earlier.insert(earlier.end(), part->begin(), part->end());
  }
  reports.insert(reports.begin(), earlier.begin(), earlier.end());
  return earlier.size();
}

std::size_t Stretch::extend_forward() {
  if (at_last_) return 0;
  const std::size_t before = reports.size();
  auto chunk = fetch(kChunkAfter, chunks_.empty() ? origin_ : chunks_.back().start, reports);
  at_last_ = !chunk;
  if (chunk) chunks_.push_back(std::move(*chunk));
  return reports.size() - before;
}

std::optional<Time> Stretch::next_start() {
  if (at_last_) return std::nullopt;
  const auto start = node_.database().value<Time>(
      "SELECT min(start) FROM chunks WHERE node = ? AND lane = ? AND start > ?", node_.id(),
      int{lane_}, chunks_.empty() ? origin_ : chunks_.back().start);
  at_last_ = !start;
  return start;
}

void Stretch::save() {
  auto old = chunks_.begin();
  const auto drop_old_before = [&](Time time) {
    for (; old != chunks_.end() && old->start < time; ++old) {
      node_.database().run("DELETE FROM chunks WHERE id = ?", old->id);
    }
  };
  const Report* const end = reports.data() + reports.size();
  for (const Report* first = reports.data(); first != end;) {
    const Report* last = end_of_chunk(first, end);
    const std::string sealed = seal(first, last);
    drop_old_before(first->time);
    if (old != chunks_.end() && old->sealed == sealed) {
      ++old;
    } else {
      drop_old_before(first->time + 1s);
      write(first, last, sealed);
    }
    first = last;
  }
  drop_old_before(Time::max());
}

void Stretch::write(const Report* first, const Report* last, std::string_view sealed) {
  std::optional<Time> earliest;
  std::optional<Time> latest;
  std::size_t ues = 0;
  for (const Report* report = first; report != last; ++report) {
    if (!report->outcome.counted) continue;
    const Time time = event_time(*report);
    earliest = std::min(earliest.value_or(time), time);
    latest = std::max(latest.value_or(time), time);
    ues += report->kind == Kind::ue ? 1 : 0;
  }
  node_.database().run("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", node_.id(),
                       int{lane_}, first->time, earliest, latest, ues, Bytes{sealed});
}

}  // namespace ueguard

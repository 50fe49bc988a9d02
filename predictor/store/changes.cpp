// What changed in the history since a revision, from the journal that StoredNode keeps.
#include <algorithm>
#include <map>

#include "predictor/store/event_view.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {
namespace {

std::map<NodeId, Time> rewritten_since(Database& database, Revision revision) {
  std::map<NodeId, Time> nodes;
  Query row(database,
            "SELECT id, ?2 FROM nodes WHERE changed > ?1 AND forgotten > ?1 UNION ALL"
            " SELECT node, rewritten_from FROM journal WHERE revision > ?1 AND reports IS NULL",
            revision, Time::min());
  while (row.next()) {
    Time& from = nodes.try_emplace(row.get<NodeId>(0), Time::max()).first->second;
    from = std::min(from, row.get<Time>(1));
  }
  return nodes;
}

std::vector<Event> added_since(Database& database, Revision revision) {
  EventView view(EventView::kHappened);
  std::vector<Event> events;
  Query row(database, "SELECT node, reports FROM journal WHERE revision > ? AND reports NOT NULL",
            revision);
  while (row.next()) {
    const auto node = row.get<NodeId>(0);
    view.learn_slots(database, node);
    for (ReportUnpacker at(unseal(row.get<std::string_view>(1), database)); at.next();) {
      events.push_back(view(node, at.report()));
    }
  }
  sort_by_time(events);
  return events;
}

}  // namespace

Revision Store::revision() const {
  return database_->value<Revision>("SELECT value FROM counters WHERE name = 'revision'")
      .value_or(0);
}

Changes Store::changes_since(Revision revision) const {
  Changes changes;
  reading([&] {
    changes.revision = this->revision();
    if (changes.revision == revision) return;
    changes.fleet_changed =
        database_->value<Revision>("SELECT value FROM counters WHERE name = 'fleet'") > revision;
    const std::map<NodeId, Time> rewritten = rewritten_since(*database_, revision);
    for (const auto& [node, from] : rewritten) {
      changes.rewritten.push_back(node);
      changes.rewritten_from.push_back(from);
    }
    for (const Event& event : added_since(*database_, revision)) {
      const auto& nodes = changes.rewritten;
      const auto at = std::lower_bound(nodes.begin(), nodes.end(), event.node);
      if (at == nodes.end() || *at != event.node) {
        changes.added.push_back(event);
      } else {
        Time& from = changes.rewritten_from[at - nodes.begin()];
        from = std::min(from, event.time);
      }
    }
  });
  return changes;
}

}  // namespace ueguard

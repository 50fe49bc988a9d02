#include "predictor/features/follower.hpp"

#include <algorithm>
#include <utility>

namespace ueguard {
namespace {

// Two marks this far apart cover the lateness of a node's other logs. An event that is later still
// costs a pass over the node's history.
constexpr Seconds kBetweenMarks = 10min;
constexpr Seconds kMarksLast = 1h;

}  // namespace

Follower::Follower(const Store& store)
    : inventory_(store.fleet()),
      inventory_revision_(store.revision()),
      revision_(inventory_revision_) {}

void Follower::read_all(const Store& store, Time horizon, const Listener& listener) {
  nodes_.resize(inventory_.fleet().nodes.size());
  waiting_.resize(nodes_.size(), Time::max());
  horizon_ = horizon;
  Sampler sampler(inventory_, nodes_, unseen_exchanges(), 1min, listener);
  store.scan({}, [&](const Event& event) {
    if (take(event, sampler)) listener.event(event);
  });
  sampler.finish();
}

void Follower::follow(const Store& store, const Changes& changes, Time horizon,
                      const Listener& listener) {
  if (changes.fleet_changed && inventory_revision_ != changes.revision) {
    // It is the largest thing that the engine holds, so the old one goes first.
    inventory_ = Inventory({});
    inventory_ = Inventory(store.fleet());
    inventory_revision_ = changes.revision;
  }
  nodes_.resize(inventory_.fleet().nodes.size());
  waiting_.resize(nodes_.size(), Time::max());
  horizon_ = std::max(horizon_, horizon);
  revision_ = changes.revision;
  drop_old_marks();
  const Replays replays = plan_replays(changes);

  const auto is_news = [&](SlotId slot, Time time) {
    const auto replay = replays.find(inventory_.slot(slot).node);
    return replay == replays.end() || time >= replay->second.changed;
  };
  const auto due = [&](const Sampler::Due& due) {
    if (is_news(due.slot, due.time)) listener.due(due);
  };
  const auto emptied = [&](Time time, SlotId slot) {
    if (is_news(slot, time)) listener.emptied(time, slot);
  };
  Sampler sampler(inventory_, nodes_, unseen_exchanges(), 1min, {due, emptied});
  merge(store, changes.added, replays, [&](const Event& event) {
    if (take(event, sampler) && is_news(event.slot, event.time)) listener.event(event);
  });
  sampler.finish();
}

// Visits, by time, the replayed nodes' events from the store and the other nodes' added ones.
void Follower::merge(const Store& store, const std::vector<Event>& added, const Replays& replays,
                     const EventVisitor& visit) {
  auto next = added.begin();
  const auto visit_added_until = [&](Time time) {
    for (; next != added.end() && next->time <= time; ++next) {
      if (replays.count(next->node) == 0) visit(*next);
    }
  };
  std::vector<NodeId> nodes;
  Time from = Time::max();
  for (const auto& [node, replay] : replays) {
    nodes.push_back(node);
    from = std::min(from, replay.read_from);
  }
  store.scan_nodes(nodes, {from, Time::max()}, [&](const Event& event) {
    if (event.time < replays.at(event.node).read_from) return;
    visit_added_until(event.time);
    visit(event);
  });
  visit_added_until(Time::max());
}

bool Follower::take(const Event& event, Sampler& sampler) {
  if (event.time >= horizon_) {
    waiting_[event.node] = std::min(waiting_[event.node], event.time);
    return false;
  }
  if (event.time > horizon_ - kMarksLast) mark(event);
  sampler.add(event);
  return true;
}

Follower::Replays Follower::plan_replays(const Changes& changes) {
  Replays replays;
  const auto change = [&](NodeId node, Time time) {
    replays[node].changed = std::min(replays[node].changed, time);
  };
  for (std::size_t i = 0; i < changes.rewritten.size(); ++i) {
    change(changes.rewritten[i], changes.rewritten_from[i]);
  }
  for (NodeId node = 0; node < waiting_.size(); ++node) {
    if (waiting_[node] < horizon_) change(node, std::exchange(waiting_[node], Time::max()));
  }
  for (const Installation* exchange : unseen_exchanges()) {
    change(inventory_.slot(exchange->slot).node, exchange->time);
  }
  for (const Event& event : changes.added) {
    if (event.time < nodes_[event.node].last() || replays.count(event.node) != 0) {
      change(event.node, event.time);
    }
  }
  for (auto& [node, replay] : replays) rewind(node, replay);
  rewind_both_ends_of_moves(replays);
  // The far end of a move may have added events from before the move.
  for (const Event& event : changes.added) {
    if (replays.count(event.node) != 0) change(event.node, event.time);
  }
  return replays;
}

void Follower::drop_old_marks() {
  for (auto node = marks_.begin(); node != marks_.end();) {
    const bool old = node->second.empty() || node->second.back().next < horizon_ - kMarksLast;
    node = old ? marks_.erase(node) : std::next(node);
  }
}

// Goes back to the latest state that the change leaves true.
void Follower::rewind(NodeId node, Replay& replay) {
  NodeErrors& errors = nodes_[node];
  replay.read_from = replay.changed;
  while (!errors.empty() && errors.last() >= replay.changed) {
    std::vector<Mark>& marks = marks_[node];
    Mark mark{errors.first(), {}};
    if (!marks.empty()) {
      mark = std::move(marks.back());
      marks.pop_back();
    }
    errors = std::move(mark.errors);
    replay.read_from = std::min(replay.read_from, mark.next);
  }
}

// A module takes its errors along, so the nodes at both ends of a move start afresh together.
void Follower::rewind_both_ends_of_moves(Replays& replays) {
  for (bool again = !replays.empty(); again;) {
    again = false;
    for (const Installation* move : inventory_.exchanges()) {
      if (!move->moved_from || move->time >= horizon_) continue;
      const NodeId from = inventory_.slot(*move->moved_from).node;
      const NodeId to = inventory_.slot(move->slot).node;
      if (move->time <= std::min(nodes_[from].last(), nodes_[to].last())) continue;
      const Time changed = std::min(replays[from].changed, replays[to].changed);
      for (const NodeId node : {from, to}) {
        again |= !nodes_[node].empty() || replays[node].changed != changed;
        replays[node] = {changed, Time::min()};
        nodes_[node] = {};
        marks_.erase(node);
      }
    }
  }
}

std::vector<const Installation*> Follower::unseen_exchanges() const {
  std::vector<const Installation*> unseen;
  for (const Installation* exchange : inventory_.exchanges()) {
    if (exchange->time < horizon_ && exchange->time > node_of(exchange->slot).last()) {
      unseen.push_back(exchange);
    }
  }
  return unseen;
}

void Follower::mark(const Event& next) {
  const NodeErrors& errors = nodes_[next.node];
  if (next.time <= errors.last() || errors.faulty().empty()) return;
  std::vector<Mark>& marks = marks_[next.node];
  if (!marks.empty() && next.time < marks.back().next + kBetweenMarks) return;
  if (marks.size() == 2) marks.erase(marks.begin());
  marks.push_back({next.time, errors});
}

void Follower::compact() {
  for (NodeErrors& node : nodes_) node.compact();
}

}  // namespace ueguard

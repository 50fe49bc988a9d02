#include "predictor/features/sampler.hpp"

#include <utility>

namespace ueguard {

Sampler::Sampler(const Inventory& inventory, std::vector<NodeHistory>& nodes,
                 std::vector<const Installation*> exchanges, Seconds interval, Listener listener)
    : inventory_(inventory),
      nodes_(nodes),
      exchanges_(std::move(exchanges)),
      interval_(interval),
      listener_(std::move(listener)),
      is_triggered_(inventory.fleet().slots.size()) {}

void Sampler::add(const Event& event) {
  run_until(event.time);
  if (inventory_.slot(event.slot).gpu) return;
  NodeHistory& node = nodes_[event.node];
  node.add(event);
  if (event.kind != Kind::boot) return trigger(event.slot, event.time);
  for (const NodeHistory::Faulty& faulty : node.faulty()) trigger(faulty.slot, event.time);
}

void Sampler::finish(Time now) {
  run_until(now);
  close_interval(interval_end_ <= now ? interval_end_ : last_trigger_);
}

void Sampler::run_until(Time time) {
  while (next_exchange_ < exchanges_.size() && exchanges_[next_exchange_]->time <= time) {
    const Installation& installation = *exchanges_[next_exchange_++];
    if (interval_end_ < installation.time) close_interval(interval_end_);
    exchange(installation);
  }
  if (interval_end_ < time) close_interval(interval_end_);
}

void Sampler::close_interval(Time time) {
  for (const SlotId slot : triggered_) {
    is_triggered_[slot] = false;
    if (node_of(slot).module(slot) != nullptr) listener_.due(time, slot);
  }
  triggered_.clear();
}

void Sampler::trigger(SlotId slot, Time time) {
  last_trigger_ = time;
  if (is_triggered_[slot]) return;
  if (triggered_.empty()) {
    interval_end_ = time + (interval_ - time.time_since_epoch() % interval_) % interval_;
  }
  is_triggered_[slot] = true;
  triggered_.push_back(slot);
}

void Sampler::exchange(const Installation& installation) {
  const Time time = installation.time;
  empty_slot(installation.slot, time);
  if (!installation.moved_from) return;

  // Its old slot may have been filled again by now, as when two modules change places.
  const std::string& serial = installation.module.serial;
  const Installation* there = inventory_.installed(*installation.moved_from, time - 1s);
  if (shelf_.count(serial) == 0 && there != nullptr && there->module.serial == serial) {
    empty_slot(*installation.moved_from, time);
  }
  if (auto moved = shelf_.extract(serial)) {
    node_of(installation.slot).put_in(installation.slot, std::move(moved.mapped()), time);
    trigger(installation.slot, time);
  }
}

void Sampler::empty_slot(SlotId slot, Time time) {
  std::optional<ModuleHistory> errors = node_of(slot).take_out(slot, time);
  const Installation* leaving = inventory_.installed(slot, time - 1s);
  if (errors && leaving != nullptr && !leaving->module.serial.empty()) {
    shelf_.try_emplace(leaving->module.serial, std::move(*errors));
  }
  listener_.emptied(time, slot);
}

}  // namespace ueguard

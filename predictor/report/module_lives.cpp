#include "predictor/report/module_lives.hpp"

namespace ueguard {

std::vector<Time> last_replacements(const Fleet& fleet) {
  std::vector<Time> times(fleet.nodes.size(), Time::min());
  for (const Installation& installation : fleet.installations) {
    if (installation.replacement) times[fleet.slots[installation.slot].node] = installation.time;
  }
  return times;
}

ModuleLives::ModuleLives(const ReportInputs& inputs) {
  const Fleet& fleet = inputs.fleet;
  for (SlotId slot = 0; slot < fleet.slots.size(); ++slot) {
    modules_.push_back({nullptr, {}, slot});
    stays_.push_back({slot, {}, slot});
    latest_.push_back(slot);
  }
  for (const Installation& installation : fleet.installations) {
    if (installation.replacement || installation.moved_from) exchange(installation);
    const Module& module = installation.module;
    if (module.maker.empty() && module.part.empty() && module.serial.empty()) continue;
    ModuleLife& life = modules_[stays_[latest_[installation.slot]].module];
    if (life.listed == nullptr) life.first_listed = installation.time;
    life.listed = &module;
  }
  for (const auto& [slot, time] : inputs.store.emptied_slots()) {
    ModuleStay& stay = stays_[latest_.at(slot)];
    // `ueguard replaced` after that inventory tells of a module that it could not list.
    if (time > stay.range.from) stay.missing = time;
  }
  for (const Event& report : inputs.reports) {
    const bool of_module = report.kind == Kind::ue || fleet.slots[report.slot].gpu;
    if (of_module && holds(inputs.period, report.time)) faults_.push_back(&report);
  }
}

void ModuleLives::exchange(const Installation& installation) {
  const auto end = [&](ModuleStay& stay) {
    stay.range.to = std::min(stay.range.to, installation.time);
  };
  std::uint32_t module = modules_.size();
  std::uint32_t from =
      installation.moved_from ? latest_[*installation.moved_from] : ModuleStay::kFirst;
  for (; from != ModuleStay::kFirst; from = stays_[from].previous) {
    const Module* listed = modules_[stays_[from].module].listed;
    if (listed == nullptr || listed->serial != installation.module.serial) continue;
    module = stays_[from].module;
    end(stays_[from]);
    break;
  }
  if (module == modules_.size()) modules_.emplace_back();
  std::uint32_t& latest = latest_[installation.slot];
  end(stays_[latest]);
  stays_.push_back({installation.slot, {installation.time}, module, latest});
  modules_[module].last_stay = latest = stays_.size() - 1;
}

const ModuleStay& ModuleLives::stay_at(SlotId slot, Time time) const {
  std::uint32_t stay = latest_.at(slot);
  while (stays_[stay].range.from > time) stay = stays_[stay].previous;
  return stays_[stay];
}

}  // namespace ueguard

// Each DIMM and GPU that the fleet has had, and the slots that it sat in.
#pragma once

#include <cstdint>
#include <vector>

#include "predictor/report/inputs.hpp"

namespace ueguard {

// By node: when it last got a new module, or Time::min().
std::vector<Time> last_replacements(const Fleet& fleet);

// One module's time in one slot.
struct ModuleStay {
  static constexpr std::uint32_t kFirst = UINT32_MAX;

  SlotId slot = 0;
  // It is open at either end where no change is known.
  TimeRange range;
  // An index into ModuleLives::modules().
  std::uint32_t module = 0;
  // The stay before it in that slot.
  std::uint32_t previous = kFirst;
  // From then on the inventory lacks it, and has no other there. It was taken out, or is so broken
  // that the node no longer finds it.
  Time missing = Time::max();
};

struct ModuleLife {
  // The latest listing of it, and when it was first listed. Null if no inventory has it.
  const Module* listed = nullptr;
  Time first_listed;
  std::uint32_t last_stay = 0;
};

class ModuleLives {
 public:
  explicit ModuleLives(const ReportInputs& inputs);

  const std::vector<ModuleLife>& modules() const { return modules_; }
  const std::vector<ModuleStay>& stays() const { return stays_; }
  const ModuleStay& stay_at(SlotId slot, Time time) const;
  // By time: the period's UEs, and the failures of its GPUs.
  const std::vector<const Event*>& faults() const { return faults_; }

 private:
  void exchange(const Installation& installation);

  std::vector<ModuleLife> modules_;
  std::vector<ModuleStay> stays_;
  // By slot.
  std::vector<std::uint32_t> latest_;
  std::vector<const Event*> faults_;
};

}  // namespace ueguard

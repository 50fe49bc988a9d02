// The DIMMs and GPUs to replace, with the evidence for a vendor.
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "predictor/backtest/findings.hpp"
#include "predictor/domain/plural.hpp"
#include "predictor/replay/history.hpp"
#include "predictor/report/module_lives.hpp"
#include "predictor/report/tables.hpp"

namespace ueguard {
namespace {

// Older corrected errors say little of a module now, and reading them all would take minutes.
constexpr Days kCorrectedWithin{30};
constexpr Days kCrashHalfLife{90};
constexpr std::size_t kMostCausesShown = 3;

struct ModuleEvidence {
  std::uint64_t ues = 0;
  // A GPU's failures other than UEs.
  std::uint64_t faults = 0;
  std::uint64_t warnings = 0;
  // Of those three.
  Time first = Time::max();
  Time last = Time::min();
  std::set<std::string_view> causes;
  // Its UEs and faults, those of one hour as one, each weighing less with age.
  double crashes = 0;
  Time last_crash = Time::min();
  // Corrected errors: in all, on the worst day, and on the day of the last one.
  std::uint64_t ces = 0;
  std::uint64_t most_ces = 0;
  std::uint64_t days_ces = 0;
  Time last_ce = Time::min();

  bool calls_for_replacement() const {
    return ues + faults + warnings > 0 || most_ces >= kStormCes;
  }
  auto urgency() const { return std::tuple(crashes, warnings, ces); }

  void add(const Event& event, Time end) {
    (event.kind == Kind::ue ? ues : event.kind == Kind::failure ? faults : warnings) += event.count;
    first = std::min(first, event.time);
    last = std::max(last, event.time);
    if (event.cause.known() && causes.size() < kMostCausesShown) causes.insert(event.cause.text());
    if (event.kind == Kind::ue_warning || event.time < last_crash + kOneCrash) return;
    last_crash = event.time;
    crashes += std::exp2(-Duration(end - event.time) / kCrashHalfLife);
  }

  void add_corrected(Time time, std::uint32_t count) {
    if (ces == 0 || std::chrono::floor<Days>(time) != std::chrono::floor<Days>(last_ce))
      days_ces = 0;
    ces += count;
    most_ces = std::max(most_ces, days_ces += count);
    last_ce = time;
  }
};

using EvidenceByModule = std::unordered_map<std::uint32_t, ModuleEvidence>;

TimeRange recent_part_of(TimeRange period) {
  return overlap_of(period, {period.to - kCorrectedWithin});
}

EvidenceByModule evidence_in(const ReportInputs& inputs, const ModuleLives& lives) {
  // An error that names no module is put down to whichever of its node's was replaced after it.
  const std::vector<Time> replaced = last_replacements(inputs.fleet);
  EvidenceByModule evidence;
  const auto add = [&](const Event& event) {
    if (inputs.fleet.slots[event.slot].label.empty() && event.time < replaced[event.node]) return;
    evidence[lives.stay_at(event.slot, event.time).module].add(event, inputs.period.to);
  };
  for (const Event* fault : lives.faults()) add(*fault);
  inputs.store.scan_warnings(inputs.period, add);
  inputs.store.scan_corrected(
      recent_part_of(inputs.period), [&](SlotId slot, Time time, std::uint32_t count) {
        const Slot& place = inputs.fleet.slots.at(slot);
        if (place.label.empty() && time < replaced[place.node]) return;
        evidence[lives.stay_at(slot, time).module].add_corrected(time, count);
      });
  return evidence;
}

std::string ticket_text(const ModuleEvidence& evidence, TimeRange recent, Time missing) {
  std::vector<std::string> counts;
  if (evidence.ues > 0) counts.push_back(count_of(evidence.ues, "uncorrected error"));
  if (evidence.faults > 0) counts.push_back(count_of(evidence.faults, "GPU fault"));
  if (evidence.warnings > 0) counts.push_back(count_of(evidence.warnings, "platform warning"));
  std::vector<std::string> parts;
  if (!counts.empty()) {
    std::string& text = parts.emplace_back(fmt::format("{}", fmt::join(counts, " and ")));
    if (!evidence.causes.empty()) text += fmt::format(" ({})", fmt::join(evidence.causes, ", "));
    text +=
        evidence.first == evidence.last ? " at " : " from " + format_time(evidence.first) + " to ";
    text += format_time(evidence.last);
  }
  if (evidence.ces > 0) {
    parts.push_back(fmt::format(
        "{} corrected error{} from {} to {}, up to {} a day", format_amount(evidence.ces),
        evidence.ces == 1 ? "" : "s", format_time(recent.from).substr(0, 10),
        format_time(recent.to - 1s).substr(0, 10), format_amount(evidence.most_ces)));
  }
  if (missing != Time::max())
    parts.push_back("not found by the node since " + format_time(missing));
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

ReplacementList replacement_list(const ReportInputs& inputs, const ModuleLives& lives) {
  ReportTable table{
      "replacements",
      "DIMMs and GPUs to replace",
      fmt::format("Those still in place that had an uncorrected error, a GPU fault or a platform "
                  "warning in this period, or {} corrected errors in one of its last {} days. The "
                  "most and the latest failures come first.",
                  kStormCes, kCorrectedWithin.count()),
      {{"rank", "#"},
       {"node", "Node"},
       {"host", "Host"},
       {"slot", "Slot"},
       {"type"},
       {"manufacturer", "Maker"},
       {"part", "Part"},
       {"serial", "Serial"},
       {"size_mib"},
       {"ues"},
       {"gpu_faults"},
       {"warnings"},
       {"recent_ces"},
       {"evidence", "Evidence"}}};
  const EvidenceByModule evidence = evidence_in(inputs, lives);
  struct Listed {
    const ModuleEvidence* evidence;
    const Module* module;
    const Slot* slot;
    Time missing;
  };
  std::vector<Listed> list;
  for (const auto& [module, found] : evidence) {
    const ModuleLife& life = lives.modules()[module];
    const ModuleStay& stay = lives.stays()[life.last_stay];
    if (stay.range.to != Time::max() || !found.calls_for_replacement()) continue;
    list.push_back({&found, life.listed, &inputs.fleet.slots[stay.slot], stay.missing});
  }
  const auto place = [&](const Listed& one) {
    return std::tie(inputs.fleet.nodes[one.slot->node], one.slot->label);
  };
  std::sort(list.begin(), list.end(), [&](const Listed& a, const Listed& b) {
    const auto first = a.evidence->urgency(), second = b.evidence->urgency();
    return first != second ? first > second : place(a) < place(b);
  });
  for (const auto& [found, listed, slot, missing] : list) {
    const Module module = listed != nullptr ? *listed : Module();
    table.rows.push_back({std::uint64_t{table.rows.size() + 1}, inputs.node_name(slot->node),
                          inputs.fleet.nodes[slot->node], slot->label, slot->gpu ? "GPU" : "DIMM",
                          module.maker, module.part, module.serial,
                          module.size_mib ? std::uint64_t{*module.size_mib} : ReportValue(),
                          found->ues, found->faults, found->warnings, found->ces,
                          ticket_text(*found, recent_part_of(inputs.period), missing)});
  }
  if (list.empty()) table.lead = "No module that is still in place calls for it.";
  if (!list.empty() && inputs.fleet.installations.empty()) {
    table.lead +=
        " The store has no inventory, so it knows no serials, and some of these may have "
        "been replaced already.";
  }
  const auto has_failed = [](const Listed& one) { return one.evidence->crashes > 0; };
  return {table, static_cast<std::uint64_t>(std::count_if(list.begin(), list.end(), has_failed))};
}

}  // namespace ueguard

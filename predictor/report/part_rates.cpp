// How often the modules of each maker and part fail, over the time that they really served.
#include <fmt/core.h>

#include <cmath>
#include <set>

#include "predictor/backtest/findings.hpp"
#include "predictor/backtest/html.hpp"
#include "predictor/domain/plural.hpp"
#include "predictor/report/module_lives.hpp"
#include "predictor/report/tables.hpp"
#include "predictor/risk/history.hpp"

namespace ueguard {
namespace {

// A site takes about so long to make its first inventory. Modules that are first listed later are
// new.
constexpr Days kFirstInventory{30};
// A node whose heartbeats have stopped for so long has left.
constexpr Days kRetiredAfter{7};
constexpr Duration kThousandYears = 1000 * 365.25 * 24h;
constexpr std::size_t kMostPartsDrawn = 12;

// The mean at which a Poisson count is at most `count` with this chance.
double poisson_mean(std::uint64_t count, double chance) {
  double low = 0, high = 2.0 * count + 10;
  while (high - low > high * 1e-7) {
    const double mean = (low + high) / 2;
    double at_most = 0, log_term = -mean;
    for (std::uint64_t i = 1; i <= count + 1; log_term += std::log(mean / i++)) {
      at_most += std::exp(log_term);
    }
    (at_most > chance ? low : high) = mean;
  }
  return low;
}

struct PartTally {
  std::uint64_t modules = 0;
  std::uint64_t removed = 0;
  std::uint64_t failed = 0;
  Duration served{};

  double rate(double failures) const { return failures / (served / kThousandYears); }
  // Garwood's exact 90% interval.
  std::pair<double, double> interval() const {
    return {failed > 0 ? rate(poisson_mean(failed - 1, 0.95)) : 0,
            rate(poisson_mean(failed, 0.05))};
  }
};

// The type, the maker and the part.
using PartName = std::tuple<std::string_view, std::string_view, std::string_view>;

// The time in which an error of each module would have been logged and put down to it.
class Exposure {
 public:
  Exposure(const ReportInputs& inputs, const ModuleLives& lives)
      : inputs_(inputs), lives_(lives), left_(inputs.fleet.nodes.size(), Time::max()) {
    for (const ModuleLife& life : lives.modules()) {
      if (life.listed != nullptr) first_listing_ = std::min(first_listing_, life.first_listed);
    }
    for (const Feed& feed : inputs.store.feeds()) {
      const Time last = std::max(feed.last_heartbeat, feed.last_line).value_or(Time()) + 1s;
      if (feed.last_heartbeat && last + kRetiredAfter < inputs.history.to) left_[feed.node] = last;
    }
  }

  Seconds of(const ModuleStay& stay, TimeRange within) const {
    const ModuleLife& life = lives_.modules()[stay.module];
    if (life.listed == nullptr) return 0s;
    const Slot& slot = inputs_.fleet.slots[stay.slot];
    TimeRange range = overlap_of(
        stay.range, {within.from, std::min({within.to, left_[slot.node], stay.missing})});
    if (stay.previous == ModuleStay::kFirst &&
        life.first_listed > first_listing_ + kFirstInventory) {
      range = overlap_of(range, {life.first_listed});
    }
    return inputs_.watches[memory_of(slot)].between(range.from, range.to);
  }

 private:
  const ReportInputs& inputs_;
  const ModuleLives& lives_;
  std::vector<Time> left_;
  Time first_listing_ = Time::max();
};

// `unplaced` gets the modules that failed outside their exposure.
std::map<PartName, PartTally> tally_parts(const ReportInputs& inputs, const ModuleLives& lives,
                                          std::size_t& unplaced) {
  const Exposure exposure(inputs, lives);
  std::vector<Seconds> served(lives.modules().size());
  for (const ModuleStay& stay : lives.stays())
    served[stay.module] += exposure.of(stay, inputs.period);
  std::set<std::uint32_t> failed, others;
  for (const Event* fault : lives.faults()) {
    const ModuleStay& stay = lives.stay_at(fault->slot, fault->time);
    (exposure.of(stay, {fault->time, fault->time + 1s}) > 0s ? failed : others).insert(stay.module);
  }
  unplaced = std::count_if(others.begin(), others.end(),
                           [&](std::uint32_t module) { return failed.count(module) == 0; });
  std::map<PartName, PartTally> parts;
  for (std::uint32_t module = 0; module < served.size(); ++module) {
    if (served[module] == 0s) continue;
    const ModuleLife& life = lives.modules()[module];
    const ModuleStay& last = lives.stays()[life.last_stay];
    PartTally& tally = parts[{inputs.fleet.slots[last.slot].gpu ? "GPU" : "DIMM",
                              life.listed->maker, life.listed->part}];
    ++tally.modules;
    tally.removed += std::min(last.range.to, last.missing) != Time::max() ? 1 : 0;
    tally.failed += failed.count(module);
    tally.served += served[module];
  }
  return parts;
}

// With a row for each maker that has several parts. The highest rate that is sure comes first.
std::vector<std::pair<PartName, PartTally>> ranked_parts(
    const std::map<PartName, PartTally>& parts) {
  std::vector<std::pair<PartName, PartTally>> ranked(parts.begin(), parts.end());
  std::map<PartName, PartTally> makers;
  std::map<PartName, int> parts_of_maker;
  for (const auto& [name, tally] : parts) {
    const PartName maker{std::get<0>(name), std::get<1>(name), "(all)"};
    PartTally& sum = makers[maker];
    sum = {sum.modules + tally.modules, sum.removed + tally.removed, sum.failed + tally.failed,
           sum.served + tally.served};
    ++parts_of_maker[maker];
  }
  std::copy_if(makers.begin(), makers.end(), std::back_inserter(ranked),
               [&](const auto& maker) { return parts_of_maker[maker.first] > 1; });
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) {
    return a.second.interval().first > b.second.interval().first;
  });
  return ranked;
}

}  // namespace

ReportTable parts_table(const ReportInputs& inputs, const ModuleLives& lives) {
  ReportTable table{"parts",
                    "Failure rates by maker and part",
                    "Modules that had an uncorrected error or a GPU fault, for each 1,000 years "
                    "that such modules served, with 90% intervals. Those since removed count too.",
                    {{"type", "Type"},
                     {"manufacturer", "Maker"},
                     {"part", "Part"},
                     {"modules", "Modules"},
                     {"removed", "Removed"},
                     {"module_years", "Years"},
                     {"failed", "Failed"},
                     {"rate", "Rate"},
                     {"low", "From"},
                     {"high", "To"}}};
  std::size_t unplaced = 0;
  std::vector<Bar> bars;
  for (const auto& [name, tally] : ranked_parts(tally_parts(inputs, lives, unplaced))) {
    const auto& [type, maker, part] = name;
    const auto [low, high] = tally.interval();
    const double rate = tally.rate(tally.failed);
    table.rows.push_back({std::string(type), std::string(maker), std::string(part), tally.modules,
                          tally.removed, tally.served / kThousandYears * 1000, tally.failed, rate,
                          low, high});
    if (bars.size() == kMostPartsDrawn || tally.failed == 0) continue;
    bars.push_back({fmt::format("{:.16} {:.24}", maker, part), rate, format_amount(rate), "ours",
                    tally.interval()});
  }
  if (!bars.empty()) table.chart = bar_chart(table.title, bars, kWide);
  if (table.rows.empty()) {
    table.lead =
        "Not known: the store has no inventory for this period. Import each node's "
        "`dmidecode -t 17`, or run `ueguard collect`.";
  } else if (unplaced > 0) {
    table.lead += fmt::format(" Left out, since no inventory says what was there: {} that failed.",
                              count_of(unplaced, "module"));
  }
  return table;
}

}  // namespace ueguard

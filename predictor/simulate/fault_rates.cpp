#include "predictor/simulate/fault_rates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/text/csv_table.hpp"

namespace ueguard {
namespace {

constexpr double kMostFit = 1e6;
constexpr double kMostDays = 1e6;

const RateEntry& find_rate(const std::vector<RateEntry>& table, const std::string& name) {
  std::vector<std::string_view> names;
  for (const RateEntry& entry : table) {
    if (entry.name == name) return entry;
    names.emplace_back(entry.name);
  }
  throw UsageError(fmt::format("unknown rate {}{}", quote(name), did_you_mean(name, names)));
}

// A comma is a decimal one unless, as in "1,500", it could mark thousands.
std::string with_decimal_point(std::string_view cell) {
  std::string text(cell);
  const std::size_t comma = text.find(',');
  if (comma == std::string::npos) return text;
  if (text.size() - comma != 4 || starts_with(text, "0,")) text[comma] = '.';
  return text;
}

void set_rate(const RateEntry& entry, std::string_view text) {
  const std::string number = with_decimal_point(text);
  const std::optional<double> value = entry.most == 1 ? parse_share(number) : parse_number(number);
  if (!value || *value < entry.least || *value > entry.most) {
    throw UsageError(fmt::format(
        "{} must be a number from {:.15g} to {:.15g}{}, not {}", entry.name, entry.least,
        entry.most, contains(number, ",") ? " with no thousands separator" : "", quote(text)));
  }
  *entry.value = *value;
}

}  // namespace

std::vector<RateEntry> rate_table(FaultRates& rates) {
  std::vector<RateEntry> table;
  const auto add = [&](std::string name, double& value, double least, double most,
                       std::string_view meaning) {
    table.push_back({std::move(name), &value, least, most, meaning});
  };
  for (std::size_t i = 0; i < rates.modes.size(); ++i) {
    const std::string name(kFaultModeNames[i]);
    ModeRates& mode = rates.modes[i];
    add(name + ".transient_fit", mode.transient_fit, 0, kMostFit,
        "passing faults in 1e9 chip-hours");
    add(name + ".permanent_fit", mode.permanent_fit, 0, kMostFit,
        "lasting faults in 1e9 chip-hours");
    add(name + ".ue_share", mode.ue_share, 0, 1, "lasting faults whose first spurt ends in a UE");
    add(name + ".spurt_ces", mode.spurt_ces, 0, 1e4, "CEs in a middling spurt");
    add(name + ".daily_ces", mode.daily_ces, 0, 1e4, "CEs a day from the median lasting fault");
  }
  add("unannounced_fit", rates.unannounced_fit, 0, kMostFit,
      "UEs with no CE first, in 1e9 chip-hours");
  add("ce_spread", rates.ce_spread, 0, 3, "standard deviation of the logarithm of daily CEs");
  add("spurt_days", rates.spurt_days, 1, kMostDays, "mean time between a fault's spurts");
  add("later_ue_factor", rates.later_ue_factor, 0, 10,
      "a later spurt's chance of a UE over the first's");
  add("warning_share", rates.warning_share, 0, 1, "spurts that bring a UE warning");
  add("stray_warning_days", rates.stray_warning_days, 1, kMostDays,
      "mean time between a node's warnings with no fault");
  add("repeat_ues", rates.repeat_ues, 0, 100, "mean further UEs in the hours after one");
  add("relapse_share", rates.relapse_share, 0, 1, "DIMMs left in after a UE that fail again");
  add("relapse_days", rates.relapse_days, 1, kMostDays, "mean time until they do");
  add("replaced_share", rates.replaced_share, 0, 1, "UEs after which the DIMM is replaced");
  add("replacement_days", rates.replacement_days, 0, kMostDays, "mean time until it is");
  add("retired_share", rates.retired_share, 0, 1,
      "lasting faults whose DIMM is replaced as a precaution");
  add("retirement_days", rates.retirement_days, 0, kMostDays, "mean time until it is");
  add("boot_days", rates.boot_days, 0.1, kMostDays, "mean time between a node's ordinary boots");
  for (std::size_t i = 0; i < rates.maker_factors.size(); ++i) {
    add(fmt::format("maker_{}.factor", "abc"[i]), rates.maker_factors[i], 0, 100,
        "multiplies this maker's fault rates");
  }
  return table;
}

FaultRates read_fault_rates(const std::string& path) {
  FaultRates rates;
  const std::vector<RateEntry> table = rate_table(rates);
  TextInput input(path);
  const CsvHeader header = require_csv_header(input, {"name", "value"});
  std::set<std::string> given;
  read_csv_rows(input, header, [&](const CsvRow& row) {
    try {
      const std::string name = lowercase(row[header.find("name")]);
      const RateEntry& entry = find_rate(table, name);
      if (!given.insert(name).second) throw UsageError(name + " is given twice");
      // "0,5" between commas would otherwise pass as 0.
      const std::size_t column = header.find("value").value_or(0);
      if (row.cells.size() > header.names.size() && parse_integer<unsigned>(row[column + 1])) {
        throw UsageError("the row has more cells than the header; write a decimal point");
      }
      set_rate(entry, row[column]);
    } catch (const UsageError& error) {
      throw InputError(input.name(), row.line, error.what());
    }
  });
  return rates;
}

}  // namespace ueguard

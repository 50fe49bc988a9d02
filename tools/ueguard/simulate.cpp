// ueguard simulate: make up a fleet's history from field-study fault rates.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "predictor/backtest/simulator.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/ingest/timestamp.hpp"
#include "tools/ueguard/command.hpp"
#include "tools/ueguard/listing.hpp"
#include "tools/ueguard/progress.hpp"

namespace ueguard {
namespace {

class SimulatedListing : public RecordSink {
 public:
  explicit SimulatedListing(ListingStyle style)
      : listing_(style,
                 {"time", "node", "kind", "count", "dimm", "rank", "bank", "row", "column"}) {}

  void add(const Record& record) override {
    const auto cell = [](Coordinate place) { return place.known() ? Cell(place.value()) : Cell(); };
    const Location& at = record.location;
    listing_.add({record.time, record.node, name_of(record.kind), record.count, record.dimm,
                  cell(at.rank), cell(at.bank), cell(at.row), cell(at.column)});
  }
  void inventory(std::string_view, std::optional<Time>,
                 const std::vector<InventoryEntry>&) override {}
  void alive(std::string_view, Time, Sign) override {}
  void not_understood(std::size_t, std::string_view) override {}

  void finish() { listing_.finish(); }

 private:
  Listing listing_;
};

Options::Take take_scale(double& scale) {
  return [&scale](const std::string& text) {
    const std::optional<double> value = parse_number(text);
    if (!value || *value < 0 || *value > 10000) {
      throw UsageError(fmt::format("{} is not a number from 0 to 10000", quote(text)));
    }
    scale = *value;
  };
}

class Simulate : public Command {
 public:
  void declare(Options& options) override {
    options.add("--db FILE", database_, "the new store to write");
    style_.declare(options);
    options.add("--nodes N", simulation_.nodes, "the size of the fleet", 1, 200'000);
    options.add("--days N", simulation_.days, "the length of the history", 1, 7305);
    options.add("--seed N", simulation_.seed, "each seed gives its own history");
    options.add(
        "--end TIME", [this](const std::string& text) { set_end(text); },
        "when the history ends (default: now)");
    options.add(
        "--node-prefix TEXT", [this](const std::string& text) { set_prefix(text); },
        "nodes are named TEXT1, TEXT2 and so on (default: node)");
    options.add("--fault-scale X", take_scale(simulation_.fault_scale),
                "multiply the number of faults, and so of UEs");
    options.add("--ce-scale X", take_scale(simulation_.ce_scale),
                "multiply the CEs of faults that are not spreading");
    options.add("--rates FILE", rates_path_, "change rates: a CSV file of name and value");
    options.flag("--show-rates", show_rates_, "print the table of rates instead");
  }

  ExitStatus run() override {
    if (!rates_path_.empty()) simulation_.rates = read_fault_rates(rates_path_);
    simulation_.end = end_.value_or(current_time());
    if (simulation_.end < from_epoch(0) + Days(simulation_.days)) {
      throw UsageError("the history would begin before 1970; give a later --end or fewer --days");
    }
    if (show_rates_) {
      print_rates();
    } else {
      print_events();
    }
    return kDone;
  }

 private:
  void set_end(const std::string& text) {
    try {
      end_ = require_time(text, Zone());
    } catch (const Error& error) {
      throw UsageError(error.what());
    }
  }

  void set_prefix(const std::string& text) {
    const auto fits = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; };
    if (text.empty() || text.size() > 50 || !std::all_of(text.begin(), text.end(), fits)) {
      throw UsageError(fmt::format("{} is not 1 to 50 letters, digits, - and _", quote(text)));
    }
    simulation_.node_prefix = text;
  }

  void print_rates() {
    Listing listing(style_, {"name", "value", "meaning"});
    for (const RateEntry& entry : rate_table(simulation_.rates)) {
      listing.add({entry.name, Cell(*entry.value, 9), entry.meaning});
    }
    listing.finish();
  }

  void print_events() const {
    SimulatedListing listing(style_);
    simulate(simulation_, listing);
    listing.finish();
  }

  Simulation simulation_;
  std::optional<Time> end_;
  std::string database_;
  std::string rates_path_;
  ListingStyle style_;
  bool show_rates_ = false;
};

const Registered<Simulate> kSimulate(Group::history, "simulate",
                                     "Make up a fleet's history from field-study fault rates");

}  // namespace
}  // namespace ueguard

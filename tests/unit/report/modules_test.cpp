// The report's tables of modules, nodes and predictions, which need no engine.
#include "predictor/backtest/calibration.hpp"
#include "tests/unit/report/site.hpp"

namespace ueguard {
namespace {

constexpr Time on_day(int day) { return test::kReportStart + Days(day); }

// Its logs run for 100 days.
struct StockedSite : test::LoggedSite {
  StockedSite() {
    for (int day = 0; day <= 100; day += 5) log("n1", Kind::boot, on_day(day));
  }

  // Each is "SLOT:PART:SERIAL", and the maker is the part's first letter.
  void list(std::string_view node, int day, std::string_view modules) {
    std::vector<InventoryEntry> entries;
    for (const std::string_view module : split(modules, ' ')) {
      const auto fields = split(module, ':');
      InventoryEntry& entry = entries.emplace_back();
      entry.locator = fields[0];
      entry.module.maker = fields[1].substr(0, 1);
      entry.module.part = fields[1];
      entry.module.serial = fields[2];
    }
    StoreSink sink(store);
    sink.inventory(node, on_day(day), entries);
    sink.flush();
  }
  std::string to_replace() const { return shown("replacements", "node slot serial"); }
};

TEST(modules_are_ranked_by_crashes_then_warnings_then_corrected_errors) {
  StockedSite site;
  site.list("n1", 0, "A1:P1:s1 A2:P1:s2 A3:P1:s3 A4:P1:s4 A5:P1:s5 A6:P1:s6");
  site.log("n1", Kind::ce, on_day(95), "A1", 60);
  site.log("n1", Kind::ue_warning, on_day(90), "A2");
  site.log("n1", Kind::ue, on_day(10), "A3");
  site.log("n1", Kind::ue, on_day(80), "A4");
  site.log("n1", Kind::ue, on_day(85), "A4");
  site.log("n1", Kind::ce, on_day(85), "A4", 3);
  site.log("n1", Kind::ce, on_day(20), "A5", 900);
  for (const int day : {97, 98}) site.log("n1", Kind::ce, on_day(day), "A6", 30);
  site.log("n2", Kind::failure, on_day(50), "GPU1");
  EXPECT_EQ(site.to_replace(), "n1 A4 s4; n2 GPU1 -; n1 A3 s3; n1 A2 s2; n1 A1 s1");
  EXPECT(
      starts_with(site.shown("replacements", "evidence"),
                  "2 uncorrected errors from 2024-03-21T00:00:00Z to 2024-03-26T00:00:00Z; 3 "
                  "corrected errors from 2024-03-11 to 2024-04-10, up to 3 a day; 1 GPU fault at"));
}

TEST(a_replaced_module_is_off_the_list_and_a_moved_one_is_listed_where_it_is_now) {
  StockedSite site;
  site.list("n1", 0, "A1:P1:s1 A2:P1:s2 A3:P1:s3");
  site.list("n2", 0, "A1:P1:s4");
  for (const char* slot : {"A1", "A2", "A3", ""}) site.log("n1", Kind::ue, on_day(10), slot);
  site.list("n1", 20, "A1:P1:new A2:P1:s4 A3:P1:s3");
  site.list("n2", 20, "A1:P1:s2");
  EXPECT_EQ(site.to_replace(), "n1 A3 s3; n2 A1 s2");
  const std::vector<Slot> slots = site.store.fleet().slots;
  const auto a3 =
      std::find_if(slots.begin(), slots.end(), [](const Slot& slot) { return slot.label == "A3"; });
  site.store.add_replacement(a3 - slots.begin(), on_day(30));
  EXPECT_EQ(site.to_replace(), "n2 A1 s2");
}

TEST(a_module_that_its_node_no_longer_finds_stays_on_the_list_and_stops_serving) {
  StockedSite site;
  site.list("n1", 0, "A1:P1:s1 A2:Q1:s2");
  site.log("n1", Kind::ue, on_day(10), "A1");
  site.list("n1", 11, "A2:Q1:s2");
  EXPECT(ends_with(site.shown("replacements", "serial evidence"),
                   "not found by the node since 2024-01-12T00:00:00Z"));
  EXPECT_EQ(site.shown("parts", "part removed module_years"), "P1 1 0.0301; Q1 0 0.274");
}

TEST(a_parts_rate_counts_removed_modules_and_only_the_time_that_each_served) {
  StockedSite site;
  // The first inventory comes long after the logs begin, and n3 is new on day 90.
  site.list("n1", 40, "A1:P1:s1 A2:P1:s2");
  site.list("n2", 41, "A1:P2:s3");
  site.list("n3", 90, "A1:Q1:s4");
  for (const int day : {10, 45}) site.log("n1", Kind::ue, on_day(day), "A1");
  site.list("n1", 50, "A1:Q1:s5 A2:P1:s2");
  EXPECT_EQ(
      site.shown("parts", "manufacturer part modules removed failed module_years rate"),
      "P P1 2 1 1 0.411 2435; P (all) 3 1 1 0.684 1461; P P2 1 0 0 0.274 0; Q Q1 2 0 0 0.164 0");
  // The tables' limits are 0.0513 and 4.744 for one failure, and 2.996 for none.
  EXPECT_EQ(site.shown("parts", "low high"), "125 11551; 74.9 6931; 0 10942; 0 18237");
}

TEST(nodes_that_failed_twice_are_listed_and_one_crash_is_one_failure) {
  StockedSite site;
  for (const int day : {1, 30, 60}) site.log("n2", Kind::failure, on_day(day));
  site.log("n3", Kind::ue, on_day(5), "A1");
  site.log("n3", Kind::failure, on_day(70));
  site.log("n4", Kind::ue, on_day(5), "A1");
  site.log("n4", Kind::ue, on_day(5) + 1min, "A1");
  site.log("n4", Kind::failure, on_day(5) + 6min);
  EXPECT_EQ(site.shown("nodes", "node failures dram other lost_node_hours"),
            "n2 3 0 3 -; n3 2 1 1 -");
  EXPECT_EQ(site.shown("causes", "cause failures"), "dram 2; gpu -; other 4; outage 0");
  EXPECT_EQ(site.shown("weeks", "week failures", {on_day(6), on_day(31)}),
            "2024-01-29 1; 2024-01-22 0; 2024-01-15 0; 2024-01-08 0; 2024-01-01 0");
}

TEST(the_replayed_predictions_are_the_backtests_and_add_up_over_periods) {
  StockedSite site;
  for (int day = 1; day < 100; day += 3)
    site.log(fmt::format("n{}", day % 7), Kind::failure, on_day(day));
  const History history = history_of(site.store, {}, std::nullopt);
  const CalibrationYear year = calibration_by_year(timeline_of(history, 0)).back();
  EXPECT(ends_with(site.shown("forecasts", "cause predicted observed"),
                   fmt::format("other {} 33", format_number(year.predicted, 3))));
  const auto predicted = [&](TimeRange period) {
    const std::string rows = site.shown("forecasts", "predicted", period);
    return std::stod(rows.substr(rows.rfind(' ') + 1));
  };
  EXPECT_NEAR(predicted({on_day(0), on_day(50)}) + predicted({on_day(50)}), year.predicted, 0.11);
}

}  // namespace
}  // namespace ueguard

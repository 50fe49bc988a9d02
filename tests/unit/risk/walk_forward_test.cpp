#include "predictor/risk/walk_forward.hpp"

#include <tuple>

#include "tests/unit/risk/history.hpp"
#include "tests/unit/test.hpp"

namespace ueguard::test {
namespace {

// The label of the first of `records`, a CE, in a log that goes on for a month.
Label first_label(std::vector<Record> records, std::optional<Time> replaced = std::nullopt) {
  Store store = empty_store();
  const Time time = records.front().time;
  records.push_back(record_of(kEpoch + Days(30), "other", "A1"));
  add_records(store, records);
  if (replaced) store.add_replacement(slot_named(store.fleet(), "n", "A1"), *replaced);
  const Walk walk = walk_forward(store, {});
  std::size_t i = 0;
  while (walk.evidence.at(i).time < time) ++i;
  return walk.labels[i];
}

bool same_evidence(const Evidence& a, const Evidence& b) {
  return std::tie(a.time, a.node, a.slot, a.type, a.score) ==
         std::tie(b.time, b.node, b.slot, b.type, b.score);
}

TEST(a_label_is_a_counted_ue_on_the_dimm_within_the_window) {
  const Time now = minute_of(kEpoch);
  const Record ce = record_of(now, "n", "A1");
  const auto ue = [&](Seconds after, std::string_view dimm) {
    return record_of(now + after, "n", dimm, Kind::ue);
  };
  EXPECT_EQ(first_label({ce}), Label::negative);
  EXPECT_EQ(first_label({ce, ue(24h, "A1")}), Label::positive);
  EXPECT_EQ(first_label({ce, ue(24h + 1s, "A1")}), Label::negative);
  EXPECT_EQ(first_label({ce, ue(1h, "A2")}), Label::negative);
  EXPECT_EQ(first_label({ce, ue(1h, "")}), Label::positive);
  EXPECT_EQ(first_label({ce, ue(-Days(3), "A2"), ue(1h, "A1")}), Label::censored);
  EXPECT_EQ(first_label({ce}, now + 1h), Label::censored);
  EXPECT_EQ(first_label({ce}, now + 25h), Label::negative);
  EXPECT_EQ(first_label({ce, ue(2h, "A1")}, now + 1h), Label::censored);
  EXPECT_EQ(first_label({ce, ue(1h, "A1")}, now + 2h), Label::positive);
  EXPECT_EQ(first_label({record_of(now + Days(30) - 1h, "n", "A1")}), Label::censored);
}

TEST(only_the_first_ue_on_a_node_in_a_week_counts) {
  Store store = empty_store();
  for (const int day : {0, 4, 8, 12}) {
    add_records(store, {record_of(kEpoch + Days(day), "n", "A1", Kind::ue)});
  }
  const Walk walk = walk_forward(store, {});
  EXPECT_EQ(walk.ues.size(), 2U);
  EXPECT(walk.ues[1].time == kEpoch + Days(8));
  EXPECT_EQ(std::count(walk.labels.begin(), walk.labels.end(), Label::none), 4);
}

TEST(a_line_from_an_unset_clock_does_not_start_the_history) {
  Store store = empty_store();
  add_records(store,
              {record_of(from_epoch(90), "n", "", Kind::boot), record_of(kEpoch, "n", "A1")});
  EXPECT(walk_forward(store, {}).span.from == kEpoch);
}

TEST(the_forest_learns_from_a_simulated_fleet_whatever_the_threads) {
  const Store store = simulated_store();
  WalkOptions options;
  const Walk walk = walk_forward(store, options);
  EXPECT(walk.auc.value_or(0) > 0.7);
  EXPECT(std::is_sorted(walk.evidence.begin(), walk.evidence.end(),
                        [](const Evidence& a, const Evidence& b) { return a.time < b.time; }));
  double importance = 0;
  for (const GroupImportance& group : walk.importance) importance += group.share;
  EXPECT_NEAR(importance, 1, 1e-6);

  options.threads = 3;
  const std::vector<Evidence> threaded = walk_forward(store, options).evidence;
  EXPECT(std::equal(threaded.begin(), threaded.end(), walk.evidence.begin(), walk.evidence.end(),
                    same_evidence));
}

TEST(no_score_depends_on_what_comes_after_it) {
  Store store = simulated_store();
  // An hour into a week, so that a label from beyond the cut would be in that week's training.
  const Time cut = from_epoch(to_epoch(kEpoch - Days(40)) / 604'800 * 604'800) + 1h;
  WalkOptions cut_short;
  cut_short.until = cut + 1s;
  const Walk before = walk_forward(store, cut_short);

  const Fleet fleet = store.fleet();
  std::vector<Record> doom;
  for (const std::string& node : fleet.nodes)
    doom.push_back(record_of(cut + 1s, node, "", Kind::ue));
  add_records(store, doom);
  const Walk after = walk_forward(store, {});
  EXPECT(before.evidence.back().time > cut - 1h && before.models > 5);
  EXPECT(std::equal(before.evidence.begin(), before.evidence.end(), after.evidence.begin(),
                    same_evidence));
  EXPECT(after.evidence.at(before.evidence.size()).time > cut);
}

TEST(a_maker_narrows_the_walk_to_its_dimms) {
  Store store = empty_store();
  StoreSink sink(store);
  std::vector<InventoryEntry> modules{{"", "A1", "DDR4", {}}, {"", "A2", "DDR4", {}}};
  modules[0].module.maker = "Samsung";
  modules[1].module.maker = "Hynix Semiconductor";
  sink.inventory("n", kEpoch + 1h, modules);
  sink.add(record_of(kEpoch, "n", "A1", Kind::ue));
  sink.add(record_of(kEpoch, "n", "A2"));
  sink.flush();
  WalkOptions options;
  options.maker = "SK HYNIX";
  const Walk walk = walk_forward(store, options);
  EXPECT(walk.ues.empty());
  EXPECT_EQ(walk.evidence.size(), 1U);
  options.maker = "Acme";
  EXPECT_ERROR(walk_forward(store, options), "no DIMM in the store is made by \"Acme\"");
}

TEST(a_walk_needs_events_and_a_window_beyond_the_lead_time) {
  Store store = empty_store();
  EXPECT_ERROR(walk_forward(store, {}), "no events");
  add_records(store, {record_of(kEpoch, "n", "A1")});
  WalkOptions options;
  options.window = options.lead_time;
  EXPECT_ERROR(walk_forward(store, options), "longer than the lead time");
}

}  // namespace
}  // namespace ueguard::test

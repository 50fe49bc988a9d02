// The hazard as a sum over causes, from records in a store to the facts about a node.
#include <deque>

#include "predictor/engine/node_facts.hpp"
#include "predictor/replay/timeline.hpp"
#include "predictor/risk/deaths.hpp"
#include "predictor/risk/training.hpp"
#include "tests/unit/risk/history.hpp"
#include "tests/unit/test.hpp"

namespace ueguard::test {
namespace {

Event reported(Seconds after, NodeId node, std::string_view cause = "", Kind kind = Kind::failure) {
  return {kEpoch + after, node, node, kind, 1, {}, Cause(cause)};
}

// A letter for each: a node's own death, the start of an outage, and the rest of one. Deaths that
// were all under one user are in capitals.
std::string deaths_told(const std::vector<Event>& reports) {
  std::string text;
  for (const Evidence& death : deaths_in(reports, 100)) {
    if (death.type == Evidence::Type::ue) {
      text += death.one_user ? 'D' : 'd';
    } else {
      text += death.type == Evidence::Type::outage ? 'o' : '.';
    }
  }
  return text;
}

TEST(one_death_that_several_sources_report_counts_once) {
  EXPECT_EQ(deaths_told({reported(0s, 1, "kernel panic"), reported(5min, 1, "Not responding"),
                         reported(5min, 1, "NODE_FAIL"), reported(3h, 1)}),
            "dd");
}

TEST(a_death_that_a_ue_explains_counts_as_that_ue) {
  Event ue = reported(10min, 1, "", Kind::ue);
  EXPECT_EQ(deaths_told({reported(0s, 1), ue, reported(15min, 1), reported(15min, 2)}), "d");
  ue.hit = Hit::free;
  EXPECT_EQ(deaths_told({ue, reported(15min, 1)}), "d");
}

TEST(many_deaths_at_once_are_one_outage) {
  std::vector<Event> reports{reported(0s, 50), reported(1s, 51)};
  for (NodeId node = 0; node < 8; ++node) reports.push_back(reported(1h + node * 1min, node));
  reports.push_back(reported(5h, 52));
  EXPECT_EQ(deaths_told(reports), "ddo.......d");
}

TEST(a_death_that_a_ue_explains_does_not_split_its_outage) {
  for (NodeId explained = 0; explained < 5; ++explained) {
    std::vector<Event> reports{reported(0s, explained, "", Kind::ue)};
    for (NodeId node = 0; node < 5; ++node) reports.push_back(reported(1min + node * 1min, node));
    EXPECT_EQ(deaths_told(reports), "o...");
  }
}

TEST(a_late_report_of_a_death_that_a_ue_explains_is_no_new_death) {
  EXPECT_EQ(deaths_told({reported(0s, 1, "", Kind::ue), reported(30min, 1), reported(70min, 1)}),
            "");
}

TEST(deaths_are_one_users_until_another_has_one_on_the_node) {
  EXPECT_EQ(
      deaths_told({reported(0h, 1, "kernel panic"), reported(5min, 1, "NODE_FAIL user=ann"),
                   reported(2h, 1, "Not responding user=ann"),
                   reported(4h, 1, "NODE_FAIL user=bob"), reported(6h, 1, "NODE_FAIL user=bob")}),
      "DDdd");
}

// 100 nodes, n0 to n99, which booted so many days before kEpoch.
struct FailingSite {
  explicit FailingSite(int days) {
    for (int node = 0; node < 100; ++node) add(Days(days), node, Kind::boot);
  }

  Record& add(Seconds ago, int node, Kind kind, std::string_view dimm = "") {
    const std::string& name = names.emplace_back("n" + std::to_string(node));
    return records.emplace_back(record_of(kEpoch - ago, name, dimm, kind));
  }
  // One a day on each node in turn, until `last` days ago.
  void add_daily(int days, Kind kind, std::string_view dimm = "", int last = 0) {
    for (int day = days; day > last; --day) add(Days(day) - 1h, day % 100, kind, dimm);
  }
  Store& stored() {
    add_records(store, std::exchange(records, {}));
    return store;
  }
  NodeFacts facts_of(const LiveRisk& live, int node) const {
    ClusterView view;
    view.nodes.emplace_back().name = "n" + std::to_string(node);
    return gather_nodes(view, store, live, {}, {}, kEpoch)[0].facts;
  }

  std::deque<std::string> names;
  std::vector<Record> records;
  Store store = empty_store();
};

// Of the whole fleet.
double daily_failures(const LiveRisk& live, CauseKind cause) {
  return live.rates().causes[cause].usual(NodeKind::unknown).value * 100 * 24;
}

TEST(gpu_ues_have_a_rate_of_their_own_and_causes_with_no_source_have_none) {
  FailingSite site(300);
  site.add_daily(300, Kind::ue, "GPU0");
  const LiveRisk live(site.stored(), {}, kEpoch);
  EXPECT_NEAR(daily_failures(live, CauseKind::gpu), 1, 0.25);
  EXPECT_EQ(daily_failures(live, CauseKind::dram) + daily_failures(live, CauseKind::other), 0);
}

TEST(each_cause_is_learned_only_from_the_time_that_its_source_covers) {
  FailingSite late_deaths(700);
  late_deaths.add_daily(30, Kind::failure);
  const LiveRisk late(late_deaths.stored(), {}, kEpoch);
  EXPECT_NEAR(daily_failures(late, CauseKind::other), 1, 0.3);

  FailingSite old_log(700);
  old_log.add_daily(700, Kind::failure, "", 500);
  old_log.add(Days(500), 0, Kind::boot);
  EXPECT_NEAR(daily_failures(LiveRisk(old_log.stored(), {}, kEpoch), CauseKind::other), 1, 0.3);

  FailingSite late_logs(20);
  late_logs.add_daily(700, Kind::failure);
  late_logs.add_daily(20, Kind::ce, "A1");
  const LiveRisk live(late_logs.stored(), {}, kEpoch);
  EXPECT(live.hazards()[CauseKind::dram].watch().from == kEpoch - Days(20));
}

TEST(a_new_site_starts_from_the_published_rates_of_each_kind_of_node) {
  Store store = empty_store();
  LiveRisk live(store, {}, kEpoch);
  Census census;
  census.nodes = {{0, 900, 100}};
  live.set_census(census);
  live.watch_deaths(kEpoch);
  const FleetRates rates = live.rates();
  EXPECT_NEAR(rates.of({{}, NodeKind::cpu}).value, 7.2e-6, 1e-8);
  EXPECT_NEAR(rates.of({{}, NodeKind::gpu}).value, 1.582e-4, 1e-7);
  EXPECT_NEAR(rates.of({{}, NodeKind::unknown}).value, 0.9 * 7.2e-6 + 0.1 * 1.582e-4, 1e-7);
}

TEST(a_kind_of_node_that_fails_more_leaves_the_other_kind_its_own_rate) {
  Census census;
  census.nodes = {{0, 500, 500}};
  census.kinds.assign(500, NodeKind::cpu);
  HazardModel model(CauseKind::other, census, {kEpoch}, kEpoch);
  for (NodeId day = 0; day < 300; ++day)
    model.observe({kEpoch + Days(day), day, 0, Evidence::Type::ue});
  EXPECT_NEAR(model.rates().usual(NodeKind::cpu).value * 500 * 24, 1, 0.25);
  EXPECT(model.rates().usual(NodeKind::gpu) * 100 < model.rates().usual(NodeKind::cpu));
}

TEST(an_outage_takes_the_blame_off_its_first_nodes_as_the_rest_are_reported) {
  FailingSite site(100);
  site.add(1h, 0, Kind::failure);
  LiveRisk live(site.stored(), {}, kEpoch);
  const double with_one_death = daily_failures(live, CauseKind::other);
  EXPECT(site.facts_of(live, 0).hazard > site.facts_of(live, 99).hazard * 2);
  for (int node = 1; node < 40; ++node) site.add(1h - node * 1s, node, Kind::failure);
  site.stored();
  live.catch_up(kEpoch);
  EXPECT_EQ(site.facts_of(live, 0).hazard.value, site.facts_of(live, 99).hazard.value);
  EXPECT_NEAR(daily_failures(live, CauseKind::other) / with_one_death, 1, 0.01);
}

// Beside jobs of any size.
bool may_drain(const NodeFacts& node, Hazard fleet_rate) {
  return node.lasting - node.unproven >= fleet_rate * 3;
}

TEST(a_repeat_offender_may_be_drained_unless_its_deaths_were_one_users) {
  FailingSite site(100);
  site.add_daily(90, Kind::failure, "", 10);
  for (int day = 9; day > 0; --day) {
    site.add(Days(day), 1, Kind::failure);
    site.add(Days(day) - 1h, 2, Kind::failure).cause = "NODE_FAIL user=ann";
  }
  const LiveRisk live(site.stored(), {}, kEpoch);
  const NodeFacts offender = site.facts_of(live, 1);
  EXPECT(judge_drain(offender.lasting - offender.unproven, {200}).due());
  const NodeFacts abused = site.facts_of(live, 2);
  EXPECT(judge_drain(abused.lasting, {200}).due());
  EXPECT(!may_drain(abused, live.rates().usual()));
}

TEST(nodes_that_die_together_once_are_not_drained_beside_any_job) {
  FailingSite site(100);
  site.add_daily(90, Kind::failure, "", 10);
  for (int day = 90; day > 10; --day) site.add(Days(day) - 5h, day, Kind::failure);
  for (const auto ago : {2h, 9h, 15h}) site.add(ago + 30min, 5, Kind::failure);
  for (int node = 0; node < 4; ++node) site.add(2h, node, Kind::failure);
  const LiveRisk live(site.stored(), {}, kEpoch);
  EXPECT(site.facts_of(live, 0).lasting > live.rates().usual() * 3);
  EXPECT(!may_drain(site.facts_of(live, 0), live.rates().usual()));
  EXPECT(may_drain(site.facts_of(live, 5), live.rates().usual()));
}

TEST(contained_gpu_errors_lead_to_no_drain_on_a_prediction) {
  FailingSite site(100);
  site.add_daily(90, Kind::ue, "GPU0", 10);
  for (int day = 9; day >= 0; --day) site.add(Days(day) + 2h, 1, Kind::ue, "GPU0").cause = "Xid 94";
  const LiveRisk live(site.stored(), {}, kEpoch);
  EXPECT(site.facts_of(live, 1).lasting > live.rates().usual() * 30);
  EXPECT(!may_drain(site.facts_of(live, 1), live.rates().usual()));

  FleetRates trained = live.rates();
  trained.trained[CauseKind::gpu] = true;
  const NodeClasses classes = live.hazards().risk(1, kEpoch).classes;
  EXPECT(trained.lasting(classes) - trained.unproven(classes) < trained.usual() * 3);
}

TEST(the_replay_kills_jobs_in_an_outage_and_none_at_a_ue_in_a_free_page) {
  FailingSite site(10);
  for (int node = 0; node < 20; ++node) site.add(Days(5), node, Kind::failure);
  site.add(Days(2), 50, Kind::ue, "A1").hit = Hit::free;
  const Timeline timeline = timeline_of(history_of(site.stored(), {}, std::nullopt), 100);
  EXPECT_EQ(timeline.ues.size(), 20U);
  EXPECT_EQ(std::count_if(timeline.ues.begin(), timeline.ues.end(),
                          [](const LoggedUe& ue) { return ue.new_crash; }),
            1);
  EXPECT_EQ(timeline.dram_ues.size(), 1U);
  EXPECT(timeline.grades.size() == 1 && timeline.grades[0].grade == Grade::risk);
}

TEST(gpus_train_a_forest_of_their_own_and_leave_the_dimms_the_starter) {
  FailingSite site(200);
  for (int day = 190; day > 2; day -= 4) {
    site.add(Days(day), (day + 1) % 100, Kind::ce, "GPU1");
    for (int i = 0; i < 5; ++i)
      site.add(Days(day) - i * 1min, day / 2, Kind::ce, "GPU0").count = 50;
    site.add(Days(day) - 3h, day / 2, Kind::ue, "GPU0");
  }
  for (int i = 0; i < 5; ++i) site.add(2h - i * 1min, 98, Kind::ce, "GPU0").count = 50;
  site.add(2h, 96, Kind::ce, "GPU1");
  WalkOptions options;
  options.memory = CauseKind::gpu;
  const Training training = train_model(site.stored(), options, {}, {});
  EXPECT(training.provenance.skill && !train_model(site.store, {}, {}, {}).model);

  const NamedModel model = as_new_model(ModelFile::load(ModelFile{{}, training.model}.save()), {});
  EXPECT(model.is_own(CauseKind::gpu) && model.model && !model.is_own(CauseKind::dram));
  const LiveRisk live(site.store, {}, kEpoch, model);
  EXPECT(site.facts_of(live, 98).hazard > site.facts_of(live, 96).hazard * 10);
}

}  // namespace
}  // namespace ueguard::test

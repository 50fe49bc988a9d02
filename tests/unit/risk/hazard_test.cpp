#include "predictor/risk/hazard.hpp"

#include <algorithm>
#include <random>

#include "predictor/policy/grade.hpp"
#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

constexpr Time kWatchStart = from_epoch(1'700'000'000);

Evidence scored(Time time, NodeId node, float score, SlotId slot = 0) {
  return {time, node, slot, Evidence::Type::score, score};
}

Evidence crashed(Time time, NodeId node, SlotId slot = 0) {
  return {time, node, slot, Evidence::Type::ue};
}

// Each hour one of 10,000 nodes gets a score, and `chance` of that score gives a UE within the day.
std::vector<Evidence> scored_hours(int hours, double (*chance)(float), Time start = kWatchStart) {
  std::mt19937 random(1);
  const auto uniform = [&] { return random() / 4294967296.0; };
  std::vector<Evidence> history;
  for (int hour = 0; hour < hours; ++hour) {
    const Evidence event = scored(start + hour * 1h, hour % 10'000, uniform());
    history.push_back(event);
    if (uniform() >= chance(event.score)) continue;
    history.push_back(crashed(event.time + Seconds(200 + random() % 86'000), event.node));
  }
  std::stable_sort(history.begin(), history.end(),
                   [](const Evidence& a, const Evidence& b) { return a.time < b.time; });
  return history;
}

double with_skill(float score) { return score > 0.8 ? 0.1 : 0.001; }
double without_skill(float /*score*/) { return 0.03; }

HazardModel taught(const std::vector<Evidence>& history,
                   HazardModel model = {10'000, kWatchStart}) {
  for (const Evidence& evidence : history) model.observe(evidence);
  return model;
}

double daily_chance(HazardModel model, Time now, float score) {
  model.observe(scored(now, 20'000, score));
  return chance_within(model.risk(20'000, now + 2h).hazard, Days(1)).value;
}

TEST(ues_of_nodes_that_have_left_the_cluster_are_not_put_down_to_those_that_remain) {
  HazardModel history(300, kWatchStart);
  for (NodeId node = 0; node < 100; ++node)
    history.observe(crashed(kWatchStart + Days(node), node));
  HazardModel resumed(history.counts());
  const double rate = resumed.fleet_rate().value;
  resumed.set_census(4);
  EXPECT_NEAR(resumed.fleet_rate().value / rate, 1, 0.01);
}

TEST(a_fleet_watched_for_seconds_has_the_usual_rate) {
  HazardModel model(10'000, kWatchStart);
  model.advance(kWatchStart + 5s);
  EXPECT_NEAR(model.fleet_rate().value, 1.2e-6, 1e-9);
  EXPECT_NEAR(model.risk(7, kWatchStart).hazard.value, 1.2e-6, 1e-9);
  EXPECT(!model.risk(7, kWatchStart).slot);
  model.observe(crashed(kWatchStart + 6s, 7));
  EXPECT_NEAR(model.fleet_rate().value, 2.4e-6, 1e-8);
}

TEST(a_node_that_just_had_a_ue_is_at_risk_on_a_new_site_of_any_size) {
  for (const std::size_t nodes : {1, 4, 10'000}) {
    for (const auto type : {Evidence::Type::ue, Evidence::Type::spared_ue}) {
      HazardModel model(nodes, kWatchStart);
      model.observe({kWatchStart + 1s, 0, 3, type});
      const NodeRisk risk = model.risk(0, kWatchStart + 2s);
      EXPECT(grade_of(risk.hazard, false, model.fleet_rate()) != Grade::ok);
      EXPECT(chance_within(risk.hazard, Days(1)).value > 0.05);
      EXPECT_EQ(risk.slot, 3U);
    }
  }
}

TEST(repeats_within_a_week_and_ues_that_spared_the_jobs_leave_the_fleet_rate_alone) {
  HazardModel once = taught({crashed(kWatchStart, 1)});
  HazardModel often = once;
  for (int hour = 0; hour < 160; ++hour) often.observe(crashed(kWatchStart + hour * 1h, 1));
  often.observe({kWatchStart + 161h, 2, 0, Evidence::Type::spared_ue});
  once.advance(kWatchStart + Days(9));
  often.advance(kWatchStart + Days(9));
  EXPECT_EQ(often.fleet_rate().value, once.fleet_rate().value);
}

TEST(scores_with_skill_are_calibrated_to_the_chance_that_followed_them) {
  const HazardModel model = taught(scored_hours(8000, with_skill));
  EXPECT_NEAR(daily_chance(model, kWatchStart + 8030h, 0.95F), 0.1, 0.025);
  EXPECT(daily_chance(model, kWatchStart + 8030h, 0.3F) < 0.004);
}

TEST(scores_without_skill_fall_back_to_the_rate_of_any_event) {
  const HazardModel model = taught(scored_hours(8000, without_skill));
  for (const float score : {0.F, 0.5F, 1.F}) {
    EXPECT_NEAR(daily_chance(model, kWatchStart + 8030h, score), 0.03, 0.012);
  }
}

TEST(a_score_in_the_last_moments_before_a_ue_earns_nothing) {
  HazardModel model(10'000, kWatchStart);
  for (NodeId node = 0; node < 200; ++node) {
    model.observe(scored(kWatchStart + node * 1h, node, 0.05F));
    model.observe(scored(kWatchStart + node * 1h + 5s, node, 0.95F));
    model.observe(crashed(kWatchStart + node * 1h + 10s, node));
  }
  EXPECT_NEAR(model.rates().background, model.fleet_rate().value, 1e-9);
}

TEST(an_adopted_prior_serves_until_the_site_outweighs_it) {
  HazardModel site(10'000, kWatchStart);
  site.adopt_prior(taught(scored_hours(4000, with_skill)));
  EXPECT(daily_chance(site, kWatchStart, 0.95F) > 0.03);
  EXPECT(daily_chance(site, kWatchStart, 0.95F) > 10 * daily_chance(site, kWatchStart, 0.05F));
  site = taught(scored_hours(4000, [](float) { return 0.0; }), site);
  EXPECT(daily_chance(site, kWatchStart + 4000h, 0.95F) < 0.01);
}

TEST(hazard_fades_with_age_and_says_until_when_it_holds) {
  const HazardModel model = taught({scored(kWatchStart, 1, 0.9F)});
  Time now = kWatchStart;
  for (NodeRisk risk = model.risk(1, now); risk.until != Time::max(); risk = model.risk(1, now)) {
    now = risk.until;
    EXPECT_EQ(model.risk(1, now - 1s).hazard.value, risk.hazard.value);
    EXPECT(model.risk(1, now).hazard <= risk.hazard);
  }
  EXPECT_EQ(now, kWatchStart + Days(30));
}

TEST(the_lasting_hazard_leaves_out_the_peak_of_the_first_hour) {
  HazardModel model(10'000, kWatchStart);
  for (NodeId node = 0; node < 300; ++node) {
    model.observe(scored(kWatchStart + node * 1h, node, 0.9F));
    if (node % 5 == 0) model.observe(crashed(kWatchStart + node * 1h + 30min, node));
  }
  const NodeRisk risk = model.risk(299, kWatchStart + 299h);
  EXPECT(risk.hazard > risk.lasting * 10);
  EXPECT_EQ(risk.lasting.value, model.risk(299, kWatchStart + 300h).hazard.value);
}

TEST(a_low_score_on_another_slot_does_not_hide_a_high_one) {
  const HazardModel model =
      taught({scored(kWatchStart, 1, 0.9F, 4), scored(kWatchStart + 3h, 1, 0.1F, 5)});
  EXPECT_EQ(model.risk(1, kWatchStart + 4h).slot, 4U);
  EXPECT_EQ(model.risk(1, kWatchStart + 25h).slot, 5U);
}

TEST(a_replacement_returns_the_node_to_the_background) {
  HazardModel model = taught({scored(kWatchStart, 1, 0.9F, 4), crashed(kWatchStart + 1h, 1, 4)});
  model.observe({kWatchStart + 2h, 1, 5, Evidence::Type::replacement});
  EXPECT(model.risk(1, kWatchStart + 3h).hazard > model.background());
  model.observe({kWatchStart + 2h, 1, 4, Evidence::Type::replacement});
  EXPECT_EQ(model.risk(1, kWatchStart + 3h).hazard.value, model.background().value);
}

TEST(evidence_told_twice_counts_once_and_stays_replaced) {
  const std::vector<Evidence> history{scored(kWatchStart, 1, 0.9F),
                                      crashed(kWatchStart + 1h, 1),
                                      {kWatchStart + 2h, 1, 0, Evidence::Type::replacement}};
  const HazardModel once = taught(history);
  EXPECT(taught(history, once).save() == once.save());
}

TEST(late_evidence_still_raises_its_node) {
  HazardModel model(100, kWatchStart);
  model.advance(kWatchStart + Days(3));
  model.observe(crashed(kWatchStart - Days(1), 1));
  EXPECT(grade_of(model.risk(1, kWatchStart + Days(3)).hazard, false, model.fleet_rate()) !=
         Grade::ok);
}

TEST(the_hazard_follows_the_fleets_recent_rate_up_and_down) {
  HazardModel model(10'000, kWatchStart);
  NodeId node = 0;
  Time now = kWatchStart;
  const auto daily_ues_after = [&](int days, int ues_a_day) {
    for (int i = 0; i < days * ues_a_day; ++i)
      model.observe(crashed(now += 86'400s / ues_a_day, node++));
    Hazard sum;
    for (NodeId each = 0; each < 10'000; ++each) sum += model.risk(each, now).hazard;
    return sum.value * 24;
  };
  EXPECT_NEAR(daily_ues_after(300, 2), 2, 0.4);
  EXPECT_NEAR(daily_ues_after(14, 20), 20, 4);
  EXPECT_NEAR(daily_ues_after(60, 2), 2, 0.6);
}

TEST(chance_clusters_hardly_move_the_trend_of_a_steady_fleet) {
  std::mt19937 random(1);
  HazardModel model(10'000, kWatchStart);
  double squares = 0;
  for (NodeId day = 0; day < 2000; ++day) {
    model.advance(kWatchStart + Days(day));
    squares += std::pow(model.rates().trend - 1, 2);
    if (random() % 6 == 0) model.observe(crashed(kWatchStart + Days(day) + 12h, day));
  }
  EXPECT(std::sqrt(squares / 2000) < 0.15);
}

TEST(the_hazard_rises_with_a_nodes_own_record) {
  HazardModel model(1000, kWatchStart);
  for (int week = 0; week < 50; ++week) {
    model.observe(crashed(kWatchStart + Days(8 * week), 0));
    model.observe(crashed(kWatchStart + Days(8 * week), 1 + week));
  }
  const Time now = kWatchStart + Days(8 * 49 + 10);
  EXPECT(model.risk(0, now).hazard > model.risk(50, now).hazard * 5);
  EXPECT(model.risk(50, now).hazard > model.background());
}

// Each node of these fails at a steady rate, from once in three years to twice a week.
TEST(the_hazards_add_up_to_the_failures_that_come_however_often_a_node_fails) {
  for (const NodeId nodes : {1000, 50, 4}) {
    std::mt19937 random(nodes);
    HazardModel model(CauseKind::other, nodes, {kWatchStart}, kWatchStart);
    double predicted = 0;
    double came = 0;
    for (Time now = kWatchStart; now < kWatchStart + Days(500); now += 2h) {
      model.advance(now);
      for (NodeId node = 0; node < nodes; ++node)
        predicted += 2 * model.risk(node, now).hazard.value;
      if (random() % 12 == 0) came += model.observe(crashed(now + 1h, random() % nodes)) ? 1 : 0;
    }
    EXPECT_NEAR(predicted / came, 1, 0.15);
  }
}

TEST(time_that_nothing_watched_changes_no_rate) {
  const Time end = kWatchStart + Days(100);
  HazardModel model(CauseKind::other, 100, {kWatchStart, end, end + Days(900)},
                    kWatchStart - Days(50));
  EXPECT_EQ(model.background().value, 0);
  for (NodeId day = 0; day < 100; ++day) model.observe(crashed(kWatchStart + Days(day), day));
  model.advance(end + Days(900));
  EXPECT_NEAR(model.rates().usual(NodeKind::unknown).value * 100 * 24, 1, 0.25);
}

TEST(a_loaded_hazard_model_goes_on_as_the_saved_one_would) {
  const HazardModel first = taught(scored_hours(500, with_skill));
  const std::vector<Evidence> rest = scored_hours(500, with_skill, kWatchStart + 530h);
  EXPECT(taught(rest, HazardModel::load(first.save())).save() == taught(rest, first).save());
}

TEST(damaged_hazard_bytes_are_refused) {
  const std::string bytes = taught(scored_hours(50, with_skill)).save();
  for (std::size_t at = 0; at < bytes.size(); at += 97) {
    std::string flipped = bytes;
    flipped[at] ^= 4;
    EXPECT_ERROR(HazardModel::load(flipped), "damaged");
    EXPECT_ERROR(HazardModel::load(bytes.substr(0, at)), "damaged");
  }
}

}  // namespace
}  // namespace ueguard

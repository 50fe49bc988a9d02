// The values of the engine's metrics.
#include "predictor/store/forgetting.hpp"
#include "tests/unit/report/watched_site.hpp"

namespace ueguard {
namespace {

using test::WatchedSite;

TEST(the_counters_count_each_error_once_and_never_fall) {
  WatchedSite site;
  const auto counters = [&] {
    site.after(1h);
    return fmt::format("{:g} {:g} {:g} {:g} {:g} {:g}",
                       site.metric(R"(errors_total{cause="dram",kind="ce"})"),
                       site.metric(R"(errors_total{cause="dram",kind="ue"})"),
                       site.metric(R"(errors_total{cause="gpu",kind="ue"})"),
                       site.metric(R"(failures_total{cause="dram"})"),
                       site.metric(R"(failures_total{cause="gpu"})"),
                       site.metric(R"(failures_total{cause="other"})"));
  };
  site.restarts = true;
  EXPECT_EQ(counters(), "0 0 0 0 0 0");
  EXPECT_EQ(site.metric(R"(decisions_total{action="drain-failed"})"), 0);
  site.log("n1", Kind::ce, site.now, "A1", 7);
  site.log("n1", Kind::ue, site.now, "A1", 2);
  site.log("n1", Kind::failure, site.now + 5min);
  site.log("n2", Kind::ue, site.now, "GPU0");
  site.log("n3", Kind::failure, site.now);
  EXPECT_EQ(counters(), "7 2 1 1 1 1");
  const EventChoice all;
  forget_events(site.store, all, find_events(site.store, all), "");
  EXPECT_EQ(counters(), "7 2 1 1 1 1");
  site.log("n4", Kind::ce, site.now, "A1");
  site.log("n4", Kind::ce, site.now - Days(30), "A1");
  site.now += Days(3);
  site.log("n4", Kind::ce, site.now, "A1");
  EXPECT_EQ(counters(), "9 2 1 1 1 1");
  site.log("n4", Kind::ce, site.now, "A1");
  EXPECT_EQ(counters(), "10 2 1 1 1 1");
}

TEST(the_risks_in_the_metrics_are_those_of_each_cause) {
  WatchedSite site;
  site.log("n1", Kind::ue, site.now, "A1");
  site.log("n2", Kind::failure, site.now);
  site.after(2h);
  const HazardSum& hazards = site.risk->hazards();
  for (const auto& [node, cause] : {std::pair(0U, CauseKind::dram), {1U, CauseKind::other}}) {
    const auto risk_of = [&, node = node](CauseKind of) {
      return site.metric(fmt::format(R"(node_failure_risk_ratio{{node="n{}",cause="{}"}})",
                                     node + 1, name_of(of)));
    };
    EXPECT_NEAR(risk_of(cause),
                1 - std::exp(-24 * hazards[cause].risk(node, site.now).lasting.value), 1e-12);
    EXPECT(risk_of(cause) > 0.01 && risk_of(CauseKind::gpu) == 0);
    EXPECT(risk_of(cause) > risk_of(cause == CauseKind::dram ? CauseKind::other : CauseKind::dram));
    const Rates& rates = hazards[cause].rates();
    EXPECT_NEAR(
        site.metric(fmt::format(R"(fleet_failure_risk_ratio{{cause="{}"}})", name_of(cause))),
        1 - std::exp(-24 * rates.fleet * rates.trend), 1e-12);
  }
}

}  // namespace
}  // namespace ueguard

#include <cstdlib>

#include "predictor/engine/job_outlook.hpp"
#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

constexpr Time kNoon = from_epoch(1'800'000'000);

// Four nodes, of which the first is at risk, and one job on the first two.
struct SmallCluster {
  explicit SmallCluster(const std::string& terms) : nodes(4) {
    view.partitions.push_back({"p", 4});
    for (const char* name : {"n1", "n2", "n3", "n4"}) view.nodes.emplace_back().name = name;
    for (NodeOutlook& node : nodes) node.hazard = {1e-6};
    nodes[0].hazard = {1e-2};
    nodes[0].at_risk = true;
    ClusterJob& running = view.jobs.emplace_back();
    running.id = "1";
    running.partition = "p";
    running.state = ClusterJob::State::running;
    running.nodes = {0, 1};
    running.cpus = 2;
    running.start = running.resumed = kNoon - 10h;
    running.admin_comment = "ueguard:{" + terms + "}";
  }

  ClusterJob& job() { return view.jobs[0]; }
  JobOutlook outlook() const { return assess_jobs(view, nodes, ledger, Settings(), kNoon).at(0); }
  double exposure() const { return outlook().verdict.exposure.value; }

  ClusterView view;
  std::vector<NodeOutlook> nodes;
  Ledger ledger;
};

std::string marked(const std::string& field, std::string_view action, Time time) {
  Token token = Token::find(field).value_or(Token());
  set_last_action(token, action, time);
  return with_token(field, token);
}

TEST(exposure_counts_run_time_since_the_last_save) {
  SmallCluster cluster("checkpoint=USR1,cost=1h");
  EXPECT_EQ(cluster.exposure(), 20);
  // A request counts as done after its cost, unless the job says so sooner.
  cluster.job().admin_comment = marked(cluster.job().admin_comment, "checkpoint", kNoon - 4h);
  EXPECT_EQ(cluster.exposure(), 6);
  cluster.job().comment = with_saved_mark("", kNoon - 210min, false);
  EXPECT_EQ(cluster.exposure(), 7);
  // Neither mark belongs to the run after a requeue.
  cluster.job().start = cluster.job().resumed = kNoon - 2h;
  EXPECT_EQ(cluster.exposure(), 4);
  EXPECT(!cluster.outlook().asked);
}

TEST(time_spent_suspended_is_no_exposure) {
  SmallCluster cluster("checkpoint=USR1");
  cluster.job().earlier_run = 2h;
  cluster.job().resumed = kNoon - 1h;
  EXPECT_EQ(cluster.exposure(), 6);
  // Its nodes may not have resumed it yet.
  cluster.job().resumed = kNoon - 2s;
  EXPECT(cluster.outlook().facts.resting);
}

TEST(survival_lowers_exposure_and_so_raises_the_threshold) {
  const SmallCluster plain("checkpoint=USR1");
  const SmallCluster hardy("checkpoint=USR1,survival=0.75");
  EXPECT_EQ(hardy.exposure(), 5);
  EXPECT_NEAR(hardy.outlook().verdict.threshold / plain.outlook().verdict.threshold, 4, 1e-9);
}

TEST(a_request_that_slurm_forgot_is_not_repeated) {
  SmallCluster cluster("checkpoint=USR1");
  EXPECT(cluster.outlook().verdict.due());
  cluster.ledger.asked["1"] = kNoon - 5s;
  EXPECT(!cluster.outlook().verdict.due());
}

TEST(a_job_that_requeues_is_asked_once_for_a_node_and_again_after_its_drain) {
  SmallCluster cluster("checkpoint=B:USR1,requeue");
  const JobOutlook first = cluster.outlook();
  EXPECT(first.verdict.due());
  Token token = first.token;
  note_leaving(token, first, cluster.view);
  EXPECT(token.get("for") == "n1");
  cluster.job().admin_comment = marked(token.text(), "checkpoint", kNoon - 9h);
  EXPECT(!cluster.outlook().verdict.due());

  cluster.nodes[0].holder = Holder::ue;
  cluster.view.nodes[0].comment = marked("", "drain", kNoon - 1s);
  EXPECT(cluster.outlook().verdict.due());
}

TEST(a_heterogeneous_job_is_exposed_on_all_its_components) {
  SmallCluster cluster("checkpoint=USR1");
  cluster.job().leader = 1;
  cluster.view.jobs.push_back(cluster.job());
  cluster.job().nodes = {2};
  EXPECT_EQ(cluster.exposure(), 30);
  EXPECT(cluster.outlook().verdict.due());
}

TEST(idle_nodes_and_steered_jobs_add_nothing_to_the_stake) {
  for (const bool steered : {false, true}) {
    SmallCluster cluster("avoid");
    if (steered) cluster.job().constraint = "gpu&ue_ok";
    record_stakes(cluster.view, {cluster.outlook()}, 1min, kNoon, cluster.ledger);
    EXPECT_NEAR(cluster.ledger.stakes["p"].mean(kNoon).value, steered ? 0 : 10, 1e-9);
  }
}

TEST(a_feed_lives_by_its_heartbeat_or_by_a_line_since_the_boot) {
  ClusterNode node;
  node.boot = kNoon - Days(30);
  const auto state = [&](std::optional<Time> heartbeat, std::optional<Time> line) {
    return feed_state({0, heartbeat, line}, node, 2h, kNoon);
  };
  EXPECT(state({}, {}) == FeedState::missing);
  EXPECT(state({}, kNoon - Days(29)) == FeedState::alive);
  EXPECT(state({}, kNoon - Days(31)) == FeedState::stale);
  EXPECT(state(kNoon - 1h, {}) == FeedState::alive);
  EXPECT(state(kNoon - 3h, kNoon - Days(29)) == FeedState::stale);
}

TEST(a_host_matches_by_name_short_hostname_or_address) {
  std::vector<ClusterNode> nodes(3);
  nodes[0].name = "CN1";
  nodes[1].hostname = "r2c7.example.org";
  nodes[2].address = "10.0.0.3";
  Fleet fleet;
  fleet.nodes = {"10", "10.0.0.3", "r2c7", "cn1"};
  EXPECT(match_hosts(nodes, fleet) == std::vector<std::vector<NodeId>>{{3}, {2}, {1}});
}

TEST(a_mark_keeps_its_time_in_summer_and_in_winter) {
  ::setenv("TZ", "Europe/Madrid", 1);
  ::tzset();
  for (const Time time : {from_epoch(1'750'000'000), from_epoch(1'765'000'000)}) {
    EXPECT(last_action(marked("note", "drain", time))->time == time);
  }
  EXPECT_EQ(threshold_in(prediction_reason({0.5}, "A 9% B", {0.024}) + " : reboot issued")->value,
            0.024);
}

}  // namespace
}  // namespace ueguard

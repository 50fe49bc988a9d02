// The engine's reviews on a cluster whose calls can be made to fail, which real daemons' cannot.
#include "predictor/engine/review.hpp"

#include <fmt/ranges.h>

#include "predictor/domain/text.hpp"
#include "predictor/follow/sources.hpp"
#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

// Two nodes, and a job on the first that has run for ten hours.
class RefusingCluster : public Cluster {
 public:
  explicit RefusingCluster(Time now) {
    view.partitions.push_back({"p", 2});
    for (const char* name : {"n1", "n2"}) {
      view.nodes.emplace_back().name = name;
      view.nodes.back().partitions = {0};
    }
    ClusterJob& running = view.jobs.emplace_back();
    running.id = "1";
    running.partition = "p";
    running.state = ClusterJob::State::running;
    running.batch = true;
    running.nodes = {0};
    running.cpus = 1;
    running.start = running.resumed = now - 10h;
    running.admin_comment = "ueguard:{checkpoint=B:USR1,cost=1s}";
  }

  bool in_charge() override { return true; }
  std::string shared_folder() const override { return ""; }
  ClusterView& refresh() override {
    copy_ = view;
    if (after_refresh) after_refresh();
    return copy_;
  }
  ClusterNode node(const std::string& name) override { return node_named(name); }
  std::optional<ClusterJob> job(const std::string&) override { return view.jobs[0]; }
  std::vector<ClusterStep> steps(const ClusterJob&) override { return {}; }
  bool has_started(const ClusterJob&, const std::optional<ClusterStep>&) override { return true; }
  void signal_step(const ClusterJob&, const ClusterStep&, int) override {}

  void change_nodes(const std::vector<std::string>& names, const NodeChange& change) override {
    if (refuses_drains && change.reason) throw Error("Access denied");
    ClusterNode& node = node_named(names.at(0));
    node.comment = change.comment.value_or(node.comment);
    node.reason = change.reason.value_or(node.reason);
    node.drained |= change.state == NodeChange::State::drain;
  }
  void change_job(const std::string&, const JobChange& change) override {
    view.jobs[0].admin_comment = change.admin_comment.value_or(view.jobs[0].admin_comment);
    view.jobs[0].comment = change.comment.value_or(view.jobs[0].comment);
    view.jobs[0].eligible = change.eligible.value_or(view.jobs[0].eligible);
  }
  void signal_batch_shell(const ClusterJob&, int) override {
    if (refuses_signals) throw Error("Socket timed out");
    ++signals;
  }
  void signal_batch_group(const ClusterJob&, int signal) override { to_group.push_back(signal); }
  void tell_owner(const ClusterJob&, const std::string& text) override { told += text + "\n"; }

  ClusterView view;
  std::function<void()> after_refresh;
  bool refuses_drains = false;
  bool refuses_signals = false;
  int signals = 0;
  std::vector<int> to_group;
  std::string told;

 private:
  ClusterNode& node_named(const std::string& name) { return view.nodes.at(name == "n1" ? 0 : 1); }

  ClusterView copy_;
};

// The first node has just had a UE.
struct SiteWithUe {
  SiteWithUe() {
    settings.set("drain", "mode", "act");
    settings.set("drain", "max_per_hour", "1");
    settings.sources.paths = {test::scratch_file(
        "n1.log", format_time(now - 1min) +
                      " n1 kernel: EDAC MC0: 1 UE memory read error on DIMM_A1 (channel:1 slot:0 "
                      "page:0x12 offset:0x0 grain:32)\n")};
    Sources sources(store, settings);
    for (int turn = 0; turn < 1000 && !store.span(); ++turn) sources.read(now, 10ms);
  }

  // Each review is by a new engine, which has only the saved state. Returns the audit trail.
  std::string review_after(Seconds wait) {
    now += wait;
    LiveRisk risk(store, settings, now);
    risk.catch_up(now);
    SavedState state = load_state(store);
    EngineLog log(false);
    Children children(log);
    Switches switches("", database);
    ClusterView view = old_view.value_or(cluster.refresh());
    Review review{cluster, store, risk,     state, log, children, switches, Parameters(settings),
                  now,     view,  !old_view};
    review_nodes(review);
    review_jobs(review);
    refresh_job_tokens(review, true);
    add_to_stakes(review, 1min);
    save_state(state, store);
    std::vector<std::string> actions;
    for (const Decision& decision : store.decisions(Time(), "", "", 100)) {
      actions.push_back(decision.action);
    }
    return fmt::format("{}", fmt::join(actions, " "));
  }

  Time now = current_time();
  std::string database = test::scratch_path("ueguard.db");
  Store store{database, Store::Access::create};
  Settings settings;
  RefusingCluster cluster{now};
  std::optional<ClusterView> old_view;
};

TEST(a_drain_that_slurm_refused_stands_as_failed_and_is_made_later_in_the_same_hour) {
  SiteWithUe site;
  site.settings.set("checkpoint", "mode", "off");
  site.cluster.refuses_drains = true;
  EXPECT_EQ(site.review_after(0s), "drain-failed");
  EXPECT(contains(site.store.decisions(Time(), "n1", "", 1).at(0).reason, "Access denied"));
  site.cluster.refuses_drains = false;
  EXPECT_EQ(site.review_after(1min), "drain-failed drain");
  EXPECT(site.cluster.view.nodes[0].drained);
}

TEST(a_signal_that_failed_stands_as_failed_and_is_sent_again) {
  SiteWithUe site;
  site.cluster.refuses_signals = true;
  EXPECT_EQ(site.review_after(0s), "drain checkpoint-failed");
  EXPECT(contains(site.cluster.view.jobs[0].admin_comment, "last=checkpoint-failed@"));
  site.cluster.refuses_signals = false;
  EXPECT_EQ(site.review_after(1min), "drain checkpoint-failed checkpoint");
  EXPECT_EQ(site.review_after(1min), "drain checkpoint-failed checkpoint");
  EXPECT_EQ(site.cluster.signals, 1);
}

TEST(a_ue_is_remembered_through_days_of_restarts_while_nhc_holds_the_node) {
  SiteWithUe site;
  site.settings.set("checkpoint", "mode", "off");
  ClusterNode& node = site.cluster.view.nodes[0];
  node.drained = true;
  node.reason = "NHC: check_fs_mount: /scratch not mounted";
  EXPECT_EQ(site.review_after(0s), "");
  EXPECT_EQ(site.review_after(Days(3)), "");
  node.drained = false;
  EXPECT_EQ(site.review_after(1min), "drain");
}

TEST(no_token_undoes_what_was_written_since_the_view_was_taken) {
  SiteWithUe site;
  ClusterJob& job = site.cluster.view.jobs[0];
  job.comment = with_report("old", site.now - 5h, false);
  site.cluster.after_refresh = [&] {
    job.admin_comment = "vip " + job.admin_comment;
    job.comment = "new " + job.comment;
  };
  site.review_after(0s);
  EXPECT_EQ(job.comment, "new old");
  EXPECT(starts_with(job.admin_comment, "vip ueguard:{checkpoint=B:USR1,cost=1s,saved="));
  EXPECT(contains(job.admin_comment, "exposure="));
}

TEST(new_figures_do_not_undo_terms_that_an_admin_has_just_changed) {
  SiteWithUe site;
  ClusterJob& job = site.cluster.view.jobs[0];
  site.cluster.after_refresh = [&] { job.admin_comment = "ueguard:{checkpoint=URG}"; };
  site.review_after(0s);
  EXPECT_EQ(job.admin_comment, "ueguard:{checkpoint=URG}");
}

TEST(a_token_comes_back_after_a_requeue_but_not_to_another_job_with_the_same_id) {
  SiteWithUe site;
  site.settings.set("checkpoint", "mode", "off");
  ClusterJob& job = site.cluster.view.jobs[0];
  site.review_after(0s);
  job.admin_comment = "vip";
  job.restarts = 1;
  job.submitted = site.now;
  site.review_after(1min);
  EXPECT_EQ(job.admin_comment, "vip ueguard:{checkpoint=B:USR1,cost=1s}");
  job.admin_comment = "";
  job.restarts = 0;
  job.submitted = site.now;
  site.review_after(1min);
  EXPECT_EQ(job.admin_comment, "");
}

TEST(a_requeued_job_is_spared_slurms_delay_but_not_one_that_its_owner_has_set) {
  SiteWithUe site;
  ClusterJob& job = site.cluster.view.jobs[0];
  job.admin_comment = "ueguard:{checkpoint=URG,requeue}";
  job.state = ClusterJob::State::pending;
  job.restarts = 1;
  job.submitted = site.now;
  for (const auto& [set, expected] : {std::pair(100s, 100s), {121s, 1s}}) {
    job.eligible = site.now + set;
    site.review_after(0s);
    EXPECT(job.eligible == site.now + expected);
  }
}

TEST(a_view_from_before_the_engines_own_actions_neither_ends_nor_repeats_them) {
  SiteWithUe site;
  site.old_view = site.cluster.view;
  site.old_view->nodes[0].read = site.old_view->jobs[0].read = site.now - 2min;
  site.cluster.view.jobs[0].comment = "written since";
  EXPECT_EQ(site.review_after(0s), "drain checkpoint");
  EXPECT_EQ(site.review_after(5s), "drain checkpoint");
}

// The job gave no option. Its Comment has what protect says in the run that started then.
void say_as_protect(SiteWithUe& site, Time run, const std::string& more = "") {
  ClusterJob& job = site.cluster.view.jobs[0];
  job.admin_comment.clear();
  job.comment = fmt::format("mine ueguard:{{protect=on,protect.cost=1s,protect.run={}{}}}",
                            to_epoch(run), more);
}

TEST(only_what_protect_may_say_gets_from_a_comment_into_the_admin_comment) {
  SiteWithUe site;
  const ClusterJob& job = site.cluster.view.jobs[0];
  say_as_protect(site, job.start, ",checkpoint=B:TERM,avoid,protect.evil=1");
  site.review_after(0s);
  EXPECT(site.cluster.to_group == std::vector{SIGURG} && site.cluster.signals == 0);
  EXPECT_EQ(job.comment, "mine");
  const Token token = *Token::find(job.admin_comment);
  EXPECT(token.get("protect") == "on");
  EXPECT(!token.get("checkpoint") && !token.get("avoid") && !token.get("protect.evil"));
}

TEST(what_protect_said_in_an_earlier_run_brings_no_request) {
  SiteWithUe site;
  say_as_protect(site, site.cluster.view.jobs[0].start - 1h);
  site.review_after(0s);
  EXPECT(site.cluster.to_group.empty());
}

TEST(protect_is_told_once_that_the_time_limit_was_cut) {
  SiteWithUe site;
  ClusterJob& job = site.cluster.view.jobs[0];
  site.settings.checkpoint.mode = Mode::off;
  say_as_protect(site, job.start, fmt::format(",protect.last={}", to_epoch(site.now + 5h - 32s)));
  job.deadline = site.now + 5h;
  site.review_after(0s);
  EXPECT(site.cluster.to_group.empty());
  job.deadline = site.now + 1h;
  site.review_after(1min);
  site.review_after(1min);
  EXPECT(site.cluster.to_group == std::vector{SIGCONT});
}

TEST(idle_nodes_add_nothing_to_the_stake) {
  SiteWithUe site;
  site.cluster.view.jobs[0].admin_comment.clear();
  site.review_after(0s);
  EXPECT_NEAR(load_state(site.store).stakes.at("p").mean(site.now).value, 5, 1e-9);
}

}  // namespace
}  // namespace ueguard

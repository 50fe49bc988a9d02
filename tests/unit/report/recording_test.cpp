// From what the engine sees of jobs and nodes, through its records, to the report.
#include "predictor/risk/watches.hpp"
#include "predictor/store/forgetting.hpp"
#include "predictor/store/salvage.hpp"
#include "predictor/store/schema.hpp"
#include "tests/unit/report/watched_site.hpp"

namespace ueguard {
namespace {

using Outcome = EndedJob::Outcome;
using test::WatchedSite;

TEST(a_job_that_saved_on_request_loses_only_the_rest_with_or_without_engine_restarts) {
  WatchedSite site;
  for (const std::uint32_t number : {1, 2}) {
    site.restarts = number == 2;
    const TimeRange period{site.now};
    site.start(number, {0, 1}, true);
    site.pass(10h);
    site.ask();
    site.save_after(6min);
    site.after(54min);
    site.log("n2", Kind::failure, site.now);
    site.end_all(Outcome::failed);
    site.after(1s);
    EXPECT_EQ(site.shown("losses", "cause node lost_node_hours kept_node_hours", period),
              "other n2 1.8 20.2");
    EXPECT_EQ(
        site.shown("summary", "checkpoint_node_hours net_node_hours protected_node_hours verdict",
                   period),
        "0.2 20 22 too-small-to-tell");
  }
  EXPECT_EQ(site.shown("partitions", "partition failures lost_node_hours"), "all 2 3.6; big 2 0");
}

TEST(many_rescues_are_a_saving_and_checkpoints_without_a_failure_are_a_loss) {
  WatchedSite site;
  for (std::uint32_t number = 1; number <= 5; ++number) {
    site.start(number, {0}, true);
    site.pass(2h);
    site.ask();
    site.save_after(6min);
    site.after(1min);
    if (number > 1) site.log("n1", Kind::failure, site.now);
    site.end_all(number > 1 ? Outcome::failed : Outcome::other);
    if (number == 1) EXPECT_EQ(site.shown("summary", "verdict net_node_hours"), "negative -0.1");
  }
  EXPECT_EQ(site.shown("summary", "verdict net_node_hours"), "saved 7.9");
}

TEST(a_request_keeps_only_what_the_jobs_own_checkpoints_had_not) {
  WatchedSite site;
  site.start(1, {0}, true);
  site.pass(3h);
  site.save_after(1h);
  site.pass(2h);
  site.ask();
  site.save_after(30min);
  site.pass(1h);
  site.log("n1", Kind::ue, site.now, "A1");
  site.end_all(Outcome::failed);
  EXPECT_EQ(site.losses(), "1 dram n1 1 2.5");
}

TEST(a_checkpoint_that_was_never_reported_counts_only_if_it_was_over_before_the_failure) {
  WatchedSite site;
  site.start(1, {0}, true);
  site.pass(2h);
  site.ask();
  site.pass(2h);
  site.ask();
  site.log("n1", Kind::failure, site.now + 25min);
  site.after(30min);
  site.end_all(Outcome::failed);
  EXPECT_EQ(site.losses(), "1 other n1 2 2.5");
  EXPECT(
      contains(site.shown("savings", "item count node_hours"),
               "no job reported - 2.5; timed checkpoints 0 0; checkpoints with no answer 2 -1;"));
}

TEST(a_failure_that_is_stored_days_after_the_job_was_requeued_is_charged_to_that_run_alone) {
  WatchedSite site;
  ClusterJob& job = site.start(7, {2});
  job.id = "5_2";
  site.pass(3h);
  const Time failed = site.now;
  site.requeue();
  site.after(1min);
  job.state = ClusterJob::State::running;
  job.start = job.resumed = site.now;
  site.pass(48h);
  site.log("n3", Kind::failure, failed + 5min);
  EXPECT_EQ(site.losses(), "5_2 other n3 3 0");
  EXPECT_EQ(site.shown("jobs", "job unprotected_node_hours"), "5_2 48; 5_2 3");
}

TEST(a_job_that_is_running_again_at_the_next_review_has_two_runs) {
  WatchedSite site;
  ClusterJob& job = site.start(7, {2});
  site.pass(2h);
  site.now += 30min;
  site.log("n3", Kind::failure, site.now);
  site.requeue();
  job.state = ClusterJob::State::running;
  job.start = job.resumed = site.now + 2min;
  site.after(30min);
  EXPECT_EQ(site.losses(), "7 other n3 2.5 0");
}

TEST(a_ue_costs_nothing_if_the_job_goes_on_completes_or_had_no_part_in_the_page) {
  WatchedSite site;
  site.start(1, {0});
  site.pass(1h);
  site.log("n1", Kind::ue, site.now, "A1");
  site.pass(2h);
  site.log("n1", Kind::ue, site.now, "A1", 1, Hit::free);
  site.end_all(Outcome::failed);
  site.start(2, {1});
  site.pass(1h);
  site.log("n2", Kind::ue, site.now, "A1");
  site.end_all(Outcome::other);
  EXPECT_EQ(site.shown("summary", "failures watched jobs lost_node_hours"), "2 2 0 0");
}

TEST(a_job_that_saves_after_a_ue_and_leaves_by_itself_is_no_loss_and_no_saving) {
  WatchedSite site;
  ClusterJob& job = site.start(1, {0}, true);
  job.admin_comment = "ueguard:{checkpoint=B:USR1,cost=30min,requeue}";
  site.pass(2h);
  site.ask();
  site.log("n1", Kind::ue, site.now, "A1");
  site.now += 3min;
  job.comment = with_report("", site.now, true);
  site.requeue();
  site.after(1min);
  site.log("n1", Kind::failure, site.now);
  EXPECT_EQ(site.shown("summary", "failures jobs kept_node_hours checkpoint_node_hours"),
            "1 0 0 0.05");
}

TEST(an_outage_is_one_failure_and_charges_each_job_once_by_its_share_of_the_nodes) {
  WatchedSite site;
  site.start(1, {0, 1, 2, 3});
  site.start(2, {4}).cpus = 1;
  site.start(3, {4}).cpus = 3;
  site.pass(2h);
  for (const char* node : {"n1", "n2", "n3", "n4", "n5"}) site.log(node, Kind::failure, site.now);
  site.end_all(Outcome::failed);
  EXPECT_EQ(site.losses(), "1 outage n1 8 0; 3 outage n5 1.5 0; 2 outage n5 0.5 0");
  EXPECT_EQ(site.shown("weeks", "week failures outages jobs lost_node_hours"),
            "2024-01-01 1 1 3 10");
  EXPECT_EQ(site.shown("nodes", "node"), "");
}

TEST(a_heterogeneous_job_is_lost_as_a_whole) {
  WatchedSite site;
  site.start(10, {0}).id = "10+0";
  site.start(11, {5, 6}).id = "10+1";
  for (ClusterJob& job : site.view.jobs) job.leader = 10;
  site.pass(2h);
  site.log("n7", Kind::ue, site.now, "GPU0");
  site.end_all(Outcome::cancelled);
  EXPECT_EQ(site.losses(), "10 gpu n7 6 0");
}

TEST(the_time_that_a_job_was_suspended_is_not_work) {
  WatchedSite site;
  ClusterJob& job = site.start(1, {0});
  site.pass(2h);
  job.state = ClusterJob::State::suspended;
  job.earlier_run = 2h;
  site.pass(5h);
  job.state = ClusterJob::State::running;
  job.resumed = site.now;
  site.pass(1h);
  site.log("n1", Kind::failure, site.now);
  site.end_all(Outcome::failed);
  EXPECT_EQ(site.losses(), "1 other n1 3 0");
}

TEST(a_failure_while_no_engine_ran_has_no_known_cost_unless_slurm_still_lists_the_job) {
  WatchedSite site;
  site.restarts = true;
  site.start(1, {0});
  site.start(2, {1});
  site.pass(1h);
  site.log("n1", Kind::failure, site.now + 4h);
  site.log("n2", Kind::failure, site.now + 9h);
  site.view.ended_jobs = {{2, test::kReportStart, site.now + 9h, Outcome::failed, "", ""}};
  site.view.jobs.clear();
  site.after(9h + 1min);
  EXPECT_EQ(site.losses(), "2 other n2 10 0");
  const SiteReport report = report_on(site.store, {}, site.now);
  EXPECT_EQ(fmt::format("{}", fmt::join(report.cautions, " ")),
            "The cost of 1 failure is not known, since no engine was watching. No engine watched "
            "for 9h. Jobs that ran only then are missing.");
}

TEST(a_forgotten_failure_costs_nothing_until_it_is_brought_back) {
  WatchedSite site;
  site.start(1, {0});
  site.pass(1h);
  site.log("n1", Kind::ue, site.now, "A1");
  site.end_all(Outcome::failed);
  const EventChoice ues{{}, {Kind::ue}, {}, {}};
  forget_events(site.store, ues, find_events(site.store, ues), "");
  EXPECT_EQ(site.shown("summary", "failures lost_node_hours to_replace"), "0 0 0");
  undo_forgetting(site.store, forgettings(site.store).at(0));
  EXPECT_EQ(site.shown("summary", "failures lost_node_hours to_replace"), "1 1 1");
}

TEST(a_job_is_tied_to_the_host_of_its_node_also_after_the_node_is_renamed) {
  WatchedSite site;
  const auto tell_names = [&] {
    change_node_names(site.store,
                      [&](NodeNames& names) { names.set_slurm_nodes(site.view.nodes); });
  };
  site.view.nodes[3].hostname = "host4";
  tell_names();
  site.log("host4", Kind::boot, site.now);
  site.start(1, {3});
  site.pass(1h);
  site.log("host4", Kind::failure, site.now);
  site.end_all(Outcome::failed);
  site.view.nodes[3].name = "n4-New";
  tell_names();
  site.after(1min);
  EXPECT_EQ(site.losses(), "1 other n4-New 1 0");
}

TEST(a_node_goes_by_its_node_name_and_people_see_its_host_where_that_differs) {
  WatchedSite site;
  const auto shows_hosts = [&] {
    const SiteReport report = report_on(site.store, {}, site.now);
    return contains(page_of(report, 9), ">Host<");
  };
  site.log("n2", Kind::ue, site.now, "A1");
  EXPECT(!shows_hosts());
  site.view.nodes[3].hostname = "host4";
  change_node_names(site.store, [&](NodeNames& names) { names.set_slurm_nodes(site.view.nodes); });
  site.log("n4", Kind::failure, site.now);
  site.start(1, {3});
  site.pass(2h);
  site.log("host4", Kind::ue, site.now, "A1");
  site.log("retired", Kind::ue, site.now - 1h, "A1");
  site.end_all(Outcome::failed);
  EXPECT(shows_hosts());
  EXPECT_EQ(site.shown("losses", "node host"), "n4 host4");
  EXPECT_EQ(site.shown("replacements", "node host"), "n4 host4; retired retired; n2 n2");
  EXPECT_EQ(site.shown("nodes", "node host failures"), "n4 host4 2");
}

TEST(an_outage_counts_once_in_each_partition_that_it_reaches) {
  WatchedSite site;
  site.pass(1h);
  for (const char* node : {"n8", "n7", "n6", "n2", "n1"}) {
    site.log(node, Kind::failure, site.now += 1s);
  }
  site.after(1min);
  EXPECT_EQ(site.shown("partitions", "partition failures outages"), "all 1 1; big 1 1");
}

TEST(a_job_that_hangs_for_long_after_a_ue_is_not_counted_and_the_report_says_so) {
  WatchedSite site;
  site.start(1, {0});
  site.pass(1h);
  site.log("n1", Kind::ue, site.now, "GPU0");
  site.pass(3h);
  site.end_all(Outcome::cancelled);
  EXPECT_EQ(report_on(site.store, {}, site.now).cautions.at(0),
            "After 1 failure in DRAM or a GPU, no job failed within 15min. A job that hung for "
            "longer is not counted, so the cost may be higher.");
}

TEST(a_week_in_which_nothing_watched_has_no_count_and_no_cost) {
  WatchedSite site;
  site.log("n1", Kind::ce, site.now - Days(7), "A1");
  KnownCluster::note_watching(site.store, site.now);
  site.pass(1h);
  EXPECT_EQ(site.shown("weeks", "week dram other lost_node_hours"),
            "2024-01-01 0 0 0; 2023-12-25 0 - -");
}

void expect_wrong_clock_left_out(Time wrong) {
  WatchedSite site;
  KnownCluster::note_watching(site.store, site.now);
  site.start(1, {0});
  site.pass(2h);
  site.end_all(Outcome::other);
  // Slurm ends a job at its time limit when the clock leaps forward.
  const Time right = site.now;
  site.now = std::min(wrong, right);
  site.start(2, {1});
  site.after(0s);
  site.risk.reset();
  site.now = std::max(wrong, right);
  site.end_all(Outcome::other);
  site.risk.reset();
  site.now = right;
  site.pass(2h);
  const char* figures = "since unprotected_node_hours";
  EXPECT_EQ(site.shown("summary", figures), "2024-01-01T00:00:00Z 2");
  EXPECT(contains(report_on(site.store, {}, site.now).cautions.at(0), format_time(wrong)));
  site.now += Days(8);
  site.pass(2h);
  EXPECT_EQ(site.shown("summary", figures), "2024-01-01T00:00:00Z 2");
}

TEST(what_the_engine_recorded_under_an_unset_clock_is_left_out) {
  expect_wrong_clock_left_out(from_epoch(1000));
}

TEST(what_the_engine_recorded_under_a_clock_far_ahead_is_left_out) {
  expect_wrong_clock_left_out(from_epoch(4'000'000'000));
}

TEST(after_a_week_few_runs_are_left_and_the_report_is_the_same) {
  WatchedSite site;
  for (std::uint32_t number = 1; number <= 100; ++number)
    site.start(number, {1}).cpus = number <= 20 ? 2 : 1;
  site.start(101, {0}, true).cpus = 1;
  site.pass(30h);
  site.log("n1", Kind::failure, site.now);
  site.end_all(Outcome::failed);
  const auto figures = [&] {
    return site.losses() + site.shown("users", "user unprotected_node_hours protected_node_hours") +
           site.shown("summary", "unprotected_node_hours", {test::kReportStart + 12h}) +
           site.shown("jobs", "unprotected_node_hours");
  };
  const std::string before = figures();
  EXPECT(starts_with(before, "101 other n1 7.5 04000000 450 0; 4000001 450 7.554015; 15"));
  site.after(Days(8));
  EXPECT_EQ(site.rows("job_runs"), 21);
  EXPECT_EQ(figures(), before);
}

TEST(a_salvage_keeps_the_records) {
  WatchedSite site;
  site.start(1, {0}, true);
  site.pass(2h);
  site.ask();
  site.save_after(6min);
  site.log("n1", Kind::failure, site.now + 6min);
  site.after(6min);
  site.end_all(Outcome::failed);
  site.after(Days(8));
  set_aside_and_salvage(site.database);
  site.store = Store(site.database, Store::Access::read);
  EXPECT(contains(site.store.losses().at(0), "no row was lost"));
  EXPECT_EQ(site.losses(), "1 other n1 0.1 2.1");
  EXPECT_EQ(site.shown("summary", "checkpoint_node_hours protected_node_hours"), "0.1 2.2");
  EXPECT_EQ(site.shown("partitions", "partition failures"), "all 1; big 1");
}

TEST(a_review_in_which_nothing_changes_writes_one_row) {
  WatchedSite site;
  for (std::uint32_t number = 1; number <= 50; ++number) site.start(number, {1}, true);
  site.after(1min);
  const auto changes = [&] { return *site.store.database().value<int>("SELECT total_changes()"); };
  const int before = changes();
  site.after(1min);
  EXPECT_EQ(changes() - before, 1);
}

TEST(a_job_is_not_protected_while_requests_are_only_observed) {
  WatchedSite site;
  site.start(1, {0}, true);
  site.pass(3h);
  site.settings.checkpoint.mode = Mode::observe;
  site.after(0s);
  site.pass(1h);
  EXPECT_EQ(site.shown("summary", "protected_node_hours unprotected_node_hours machine_node_hours"),
            "3 1 32");
}

TEST(a_drained_node_is_idle_from_the_end_of_its_job_and_through_an_outage_of_the_engine) {
  WatchedSite site;
  site.settings.drain.mode = Mode::act;
  site.restarts = true;
  site.start(1, {0});
  site.log("n1", Kind::ue, site.now, "A1");
  site.view.nodes[1].drained = true;
  site.view.nodes[1].reason = "new fan";
  site.pass(2h);
  EXPECT(site.view.nodes[0].drained);
  site.end_all(Outcome::other);
  site.after(20h);
  site.view.nodes[0].drained = false;
  site.pass(3h);
  EXPECT_EQ(site.shown("summary", "idle_node_hours verdict"), "21 negative");
  EXPECT_EQ(site.shown("summary", "idle_node_hours", {test::kReportStart + 20h}), "3");
}

TEST(the_engines_predictions_are_set_against_the_failures_by_the_grade_before_them) {
  WatchedSite site;
  site.pass(1h);
  site.log("n1", Kind::ue, site.now, "A1");
  site.after(0s);
  const Hazard hazard = site.first_hazard;
  site.after(2h);
  site.log("n1", Kind::ue, site.now, "A1");
  EXPECT_EQ(site.shown("grades", "grade node_hours observed"),
            "ue_ok 22 1; ue_fair 0 0; ue_risk 2 1");
  EXPECT(
      ends_with(site.shown("grades", "predicted"), "; 0; " + format_number(2 * hazard.value, 3)));
}

TEST(a_store_from_before_the_records_gets_their_tables_and_has_lost_nothing) {
  const std::string path = test::scratch_path("old.db");
  Store(path, Store::Access::create)
      .database()
      .script(
          "DROP TABLE job_runs; DROP TABLE requested_checkpoints; DROP TABLE job_days;"
          " DROP TABLE node_states; DROP TABLE watched_hours");
  EXPECT_EQ(report_on(Store(path, Store::Access::read), {}, current_time()).verdict,
            "The store has nothing from this period.");
  Store store(path, Store::Access::write);
  EXPECT(has_record_tables(store) && store.losses().empty());
  store.database().script("DROP TABLE job_days");
  EXPECT(contains(report_on(Store(path, Store::Access::write), {}, current_time()).cautions.at(0),
                  "without the table job_days"));
}

}  // namespace
}  // namespace ueguard

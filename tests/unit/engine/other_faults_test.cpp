// What slurmctld's log and a node's Reason tell of faults on a node that is drained already.
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>

#include "predictor/engine/controller_log.hpp"
#include "predictor/engine/slurm_fields.hpp"
#include "predictor/policy/node_history.hpp"
#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

std::string epilog_line(std::string_view node) {
  return fmt::format(
      "[2027-03-01T10:00:02.123] error: job_epilog_complete: JobId=7_2(9) epilog error on {}, "
      "draining the node\n",
      node);
}

struct FollowedLog {
  FollowedLog() { EXPECT_EQ(news(), ""); }

  void append(const std::string& text) const { std::ofstream(path, std::ios::app) << text; }

  std::string news() {
    while (!log.read(path, reading)) continue;
    const auto nodes = std::exchange(reading.failed_epilogs, {});
    return fmt::format("{}", fmt::join(nodes, " "));
  }

  std::string path = test::scratch_file("slurmctld.log", epilog_line("old"));
  ControllerLog log;
  LogReading reading;
};

TEST(only_slurmctlds_own_whole_lines_tell_of_a_failed_epilog) {
  FollowedLog log;
  const std::string half = epilog_line("n5");
  log.append(
      epilog_line("n1") +
      "[Mar  1 10:00:03] error: Prolog/Epilog failure on nodes r[1-2],g7, set to state DRAIN\n"
      "[Mar  1 10:00:03] error: Prolog/Epilog failure on nodes r[, set to state DRAIN\n"
      "[Mar  1 10:00:04] error: job named " +
      epilog_line("n2") + half.substr(0, 70));
  EXPECT_EQ(log.news(), "g7 n1 r[1-2]");
  log.append(half.substr(70));
  EXPECT_EQ(log.news(), "n5");
}

TEST(a_failed_epilog_is_read_under_every_log_time_format) {
  FollowedLog log;
  for (const std::string stamp :
       {"[2027-03-01T10:00:02+01:00] ", "[Mar 01 10:00:02] ", "[81234] ", "",
        "[Mar  1 10:00:02.123456  4410 worker[3]    0x7f3a5c1fe6c0] "}) {
    log.append(stamp +
               "error: job_epilog_complete: JobId=7 epilog error on n1, draining the node\n");
    EXPECT_EQ(log.news(), "n1");
    log.append(stamp + "sched: _update_job: setting name to " + epilog_line("n1"));
    EXPECT_EQ(log.news(), "");
  }
}

TEST(a_controller_that_logs_to_no_file_keeps_no_log) {
  for (const char* path : {"", "/dev/null", "/dev/stdout", "/dev/stderr"})
    EXPECT(!is_kept_log(path));
}

TEST(a_range_of_nodes_in_the_controllers_log_is_never_expanded) {
  FollowedLog log;
  log.append(epilog_line("a[1-999999],b[1-999999]"));
  EXPECT(log.log.read(log.path, log.reading));
  EXPECT(log.reading.tells_of("b417") && !log.reading.tells_of("c417"));
  EXPECT_EQ(log.reading.failed_epilogs.size(), 2U);
}

TEST(slurms_note_on_a_drain_of_the_first_release_is_no_failed_health_check) {
  const auto is_at_fault = [](const std::string& added) {
    const Time drained = from_epoch(1'800'000'000);
    ClusterNode record;
    record.drained = true;
    record.reason = prediction_reason({0.1}, "A1", {0.02}) + added;
    record.reason_time = drained + 1h;
    Node node;
    node.facts.holder = holder_of(record);
    node.memory.drain.emplace().since = drained;
    read_reason(record, node.facts);
    return find_other_fault(node, drained + 2h);
  };
  EXPECT(!is_at_fault(" : reboot issued"));
  EXPECT(!is_at_fault(" : Not responding"));
  EXPECT(is_at_fault(" : reboot issued : Low RealMemory"));
  EXPECT(is_at_fault(""));
}

TEST(no_epilog_failure_is_lost_to_a_rotation_a_truncation_or_a_restart) {
  FollowedLog log;
  log.append(epilog_line("n1"));
  std::filesystem::remove(log.path);
  log.append(epilog_line("n2") + epilog_line("n3"));
  EXPECT_EQ(log.news(), "n1 n2 n3");
  std::filesystem::resize_file(log.path, 0);
  log.append(epilog_line("n4"));
  EXPECT_EQ(log.news(), "n4");
  log.log = ControllerLog();
  log.append(epilog_line("n5"));
  EXPECT_EQ(log.news(), "n5");
}

TEST(a_long_backlog_of_the_controllers_log_is_read_in_parts) {
  FollowedLog log;
  log.append(std::string(20 << 20, 'x') + "\n" + epilog_line("n1"));
  EXPECT(!log.log.read(log.path, log.reading));
  EXPECT_EQ(log.news(), "n1");
}

TEST(what_others_add_to_a_reason_is_told_from_slurms_notes_of_an_absence) {
  const auto addition = [](const std::string& reason) {
    ClusterNode node;
    node.drained = true;
    node.reason = reason;
    NodeFacts facts;
    facts.holder = holder_of(node);
    read_reason(node, facts);
    return facts.reason_rewritten ? facts.reason_addition : "intact";
  };
  for (const std::string& own :
       {prediction_reason({0.1}, "A : 1", {0.02}), failure_risk_reason({0.1}, {0.02}),
        ue_reason("uncorrected memory error", "A1", from_epoch(1'800'000'000))}) {
    const std::string marked = with_rewrite_mark(own);
    EXPECT_EQ(addition(marked), "intact");
    EXPECT_EQ(addition(marked + " : Not responding : reboot issued"), "intact");
    EXPECT_EQ(addition(own), "");
    EXPECT_EQ(addition(own + " : reboot issued"), "");
    EXPECT_EQ(addition(marked + " : reboot issued : Low RealMemory"), "Low RealMemory");
    EXPECT_EQ(addition(own + " look at the fan"), "look at the fan");
  }
}

}  // namespace
}  // namespace ueguard

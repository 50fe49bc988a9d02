// What slurmctld's log and a node's Reason tell of faults on a node that is drained already.
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>

#include "predictor/engine/controller_log.hpp"
#include "predictor/engine/slurm_fields.hpp"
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
  EXPECT_EQ(log.news(), "g7 n1 r1 r2");
  log.append(half.substr(70));
  EXPECT_EQ(log.news(), "n5");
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

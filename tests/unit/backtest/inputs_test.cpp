#include "predictor/backtest/chart.hpp"
#include "predictor/backtest/history.hpp"
#include "predictor/backtest/hostlist.hpp"
#include "predictor/backtest/job_trace.hpp"
#include "predictor/backtest/paper.hpp"
#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

using Hosts = std::vector<std::string>;

JobTrace trace_in(std::string_view text, std::uint32_t cores_per_node = 0) {
  return read_job_trace(test::scratch_file("jobs", text), {cores_per_node, 0, Zone("UTC")});
}

History predictions_in(std::string_view scores, std::string_view ues) {
  return read_predictions(test::scratch_file("scores.csv", scores),
                          test::scratch_file("ues.csv", ues), Zone("UTC"), 24h);
}

constexpr std::string_view kSwfJobs = R"(; MaxNodes: 4
; MaxProcs: 64 (two partitions)
1 100 20 3600 17 12.5 -1 17 7200 -1 1 1 1 -1 -1 -1 -1 -1
2 50 -1 60 -1 -1 -1 16 -1 -1 1 1 1 -1 -1 -1 -1 -1
3 60 0 -1 16 -1 -1 16 60 -1 1 1 1 -1 -1 -1 -1 -1
4 70 0 0 16 -1 -1 16 60 -1 5 1 1 -1 -1 -1 -1 -1
5 900 0 10 99 -1 -1 99 60 -1 1 1 1 -1 -1 -1 -1 -1
)";

TEST(swf_jobs_get_whole_nodes_and_their_gaps_are_counted) {
  const JobTrace trace = trace_in(kSwfJobs);
  EXPECT_EQ(trace.machine_nodes, 4U);
  EXPECT_EQ(trace.jobs.size(), 3U);
  EXPECT_EQ(trace.jobs[1].start, from_epoch(120));
  EXPECT(trace.jobs[1].run == 1h && trace.jobs[1].limit == 2h && trace.jobs[1].nodes == 2);
  EXPECT_EQ(trace.jobs[2].nodes, 4U);
  const TraceGaps gaps = trace.gaps;
  EXPECT(gaps.never_ran == 1 && gaps.incomplete == 1 && gaps.no_wait == 1 && gaps.no_limit == 1 &&
         gaps.too_large == 1);
  EXPECT_EQ(trace_in(kSwfJobs, 8).machine_nodes, 8U);
}

TEST(swf_with_no_header_has_a_machine_as_large_as_its_busiest_moment) {
  EXPECT_EQ(trace_in("1 0 0 10 3 -1 -1 3 60 -1 1 1 1 -1 -1 -1 -1 -1\n"
                     "2 5 0 10 4 -1 -1 4 60 -1 1 1 1 -1 -1 -1 -1 -1\n"
                     "3 10 0 10 2 -1 -1 2 60 -1 1 1 1 -1 -1 -1 -1 -1\n")
                .machine_nodes,
            7U);
}

TEST(a_malformed_swf_line_is_named) {
  EXPECT_ERROR(trace_in("; x\n1 0 0 ten 3\n"), "jobs:2: field 4 is \"ten\"");
  EXPECT_ERROR(trace_in("\n\n1 0 0 10 3\n"), "jobs:3: 5 fields");
  EXPECT_ERROR(trace_in("1 1e300 0 10 3 -1 -1 3 60 -1 1 1 1 -1 -1 -1 -1 -1\n"), "jobs:1: a time");
  EXPECT_ERROR(trace_in("; MaxNodes: 4\n"), "holds no job");
}

TEST(sacct_jobs_keep_their_nodes_and_steps_are_passed_over) {
  const JobTrace trace = trace_in(R"(JobID|Start|End|Timelimit|NodeList
7|2026-01-01T00:00:00|2026-01-02T01:00:00|1-12:00:00|n[01-03],gpu1
7.batch|2026-01-01T00:00:00|2026-01-02T01:00:00||n01
8_1|2026-01-01T00:10:00|2026-01-01T00:20:00|UNLIMITED|n02
9|None|2026-01-01T00:20:00|10:00|None assigned
10|2026-01-01T00:10:00|Unknown|10:00|n04
)");
  EXPECT_EQ(trace.node_names, Hosts{"n01", "n02", "n03", "gpu1"});
  EXPECT_EQ(trace.jobs.size(), 2U);
  EXPECT(trace.jobs[0].run == 25h && trace.jobs[0].limit == 36h && trace.jobs[0].nodes == 4);
  EXPECT_EQ(trace.named_nodes[trace.jobs[1].first_named], 1U);
  EXPECT(trace.gaps.never_ran == 1 && trace.gaps.incomplete == 1 && trace.gaps.no_limit == 1);
}

TEST(sacct_may_give_counts_and_raw_times_instead) {
  const JobTrace trace =
      trace_in("Start|ElapsedRaw|TimelimitRaw|NNodes|\n1700000000|90|30|1.50K|\n");
  EXPECT(trace.jobs[0].run == 90s && trace.jobs[0].limit == 30min && trace.jobs[0].nodes == 1536);
  EXPECT_EQ(trace_in("start;elapsed;nnodes\n1700000000;05:00;3\n").jobs[0].nodes, 3U);
  constexpr std::string_view kCpus = "Start|Elapsed|AllocCPUS\n2026-01-01T00:00:00|05:00|33\n";
  EXPECT_EQ(trace_in(kCpus, 16).jobs[0].nodes, 3U);
  EXPECT_ERROR(trace_in(kCpus), "--cores-per-node");
}

TEST(a_malformed_sacct_line_is_named) {
  const std::string header = "JobID|Start|Elapsed|NodeList\n";
  EXPECT_ERROR(trace_in(header + "1|soon|10:00|n1\n"), "jobs:2:");
  EXPECT_ERROR(trace_in(header + "1|2026-01-01T00:00:00|10:00|n[3-1]\n"), "jobs:2: \"n[3-1]\"");
  EXPECT_ERROR(trace_in(header + "1|2026-01-01T00:00:00\n"), "jobs:2: 2 fields");
  EXPECT_ERROR(trace_in("JobID|JobName|State\n1|a|FAILED\n"), "--format=JobID,Start");
}

TEST(hostlists_expand_as_slurms_do) {
  EXPECT_EQ(expand_hostlist("n[08-10,7],x"), Hosts{"n08", "n09", "n10", "n7", "x"});
  EXPECT_EQ(expand_hostlist("r[1-2]c[0-1]-ib"), Hosts{"r1c0-ib", "r1c1-ib", "r2c0-ib", "r2c1-ib"});
  for (const char* wrong : {"n[1", "n]", "n[]", "n[a]", "a,,b", "n[0-4294967295]"}) {
    EXPECT_ERROR(expand_hostlist(wrong), "is no list");
  }
}

TEST(scaling_a_trace_keeps_its_load) {
  const auto load = [](const JobTrace& trace) {
    double used = 0;
    for (const TraceJob& job : trace.jobs) used += node_hours(job.nodes, job.run).value;
    return used / node_hours(trace.machine_nodes, Days(28)).value;
  };
  const JobTrace large = made_up_jobs(5000, 1);
  EXPECT_NEAR(load(large), 0.85, 0.01);
  EXPECT_NEAR(load(scaled_to(large, 100, 1)), 0.85, 0.03);
}

TEST(the_papers_accounting_has_strict_thresholds_and_a_lead_time) {
  const History history = predictions_in(R"(date_time,id_blade,dimm_id,y_prob_1
2026-01-02 10:00:05,a,1,0.3
2026-01-02 10:00:50,a,2,0.3
2026-01-02 11:58:00,a,1,0.9
2026-01-01 11:59:59,b,1,0.9
)",
                                         R"(date_time,id_blade
2026-01-02 12:00:00,a
2026-01-02 12:00:00,b
2026-01-09 11:59:59,a
)");
  EXPECT_EQ(history.walk.ues.size(), 2U);
  const PaperRow low = paper_row(history.walk, 0.2, {});
  EXPECT(low.mitigations == 3 && low.ues_predicted() == 1 && low.ues_predictable == 1);
  EXPECT_EQ(low.mean_warning(), 2h - 5s);
  EXPECT(low.precision == 0.75 && low.recall == 1);
  EXPECT_NEAR(low.total_cost({1}, {{10}, {100}}).value, 103, 1e-9);
  const PaperRow level = paper_row(history.walk, 0.3, {});
  EXPECT(level.mitigations == 2 && level.ues_predicted() == 0);
}

TEST(a_malformed_prediction_is_named) {
  const std::string header = "date_time,id_blade,y_prob_1\n";
  constexpr std::string_view kNoUes = "date_time,id_blade\n";
  EXPECT_ERROR(predictions_in(header + "2026-01-01,a,1.5\n", kNoUes), "scores.csv:2: y_prob_1");
  EXPECT_ERROR(predictions_in(header + "2026-01-01,a,nan\n", kNoUes), "scores.csv:2: y_prob_1");
  EXPECT_ERROR(predictions_in(header + "2026-01-01,,1\n", kNoUes), "scores.csv:2: id_blade");
  EXPECT_ERROR(predictions_in(header + "2026-01-01,a,1\n", "date_time,id_blade\nx,a\n"),
               "ues.csv:2:");
  EXPECT_ERROR(predictions_in(header, kNoUes), "holds no predictions");
}

TEST(a_storm_lasts_while_the_last_day_has_fifty_ces) {
  const Time start = from_epoch(1'700'000'000);
  StormFinder finder;
  finder.add(start, 0, 49);
  finder.add(start, 1, 30);
  finder.add(start + 1h, 1, 20);
  finder.add(start + 2h, 1, 30);
  finder.add(start + 24h, 0, 1);
  const std::vector<Flip> flips = finder.finish();
  EXPECT_EQ(flips.size(), 2U);
  EXPECT(flips[0].node == 1 && flips[0].on && flips[0].time == start + 1h);
  EXPECT(flips[1].node == 1 && !flips[1].on && flips[1].time == start + 25h);
}

TEST(text_in_a_chart_stays_text) {
  const std::string chart = bar_chart("it's", {{"<script>", 1, "a&b", "ours"}}, 400);
  for (const char* raw : {"it's", "<script>", "a&b"}) EXPECT(chart.find(raw) == std::string::npos);
}

}  // namespace
}  // namespace ueguard

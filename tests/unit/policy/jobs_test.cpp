// The core's decisions on jobs, while hours pass and requests fail.
#include <fmt/ranges.h>

#include "predictor/policy/decide.hpp"
#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

constexpr Time kMorning = from_epoch(1'800'000'000);

// Jobs with two-minute checkpoints, which have run for ten hours on a node that is about to fail.
struct Queue {
  explicit Queue(const std::vector<std::size_t>& sizes = {2}) : jobs(sizes.size()) {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      JobFacts& facts = jobs[i].facts;
      facts.nodes = sizes[i];
      facts.hazard = {1e-2};
      facts.takes_requests = true;
      facts.cost = 2min;
      facts.launched = facts.start = facts.resumed = now - 10h;
    }
  }

  // The actions of a review so much later: "checkpoint 0, unanswered 1".
  std::string after(Seconds wait) {
    now += wait;
    std::vector<Job*> all;
    for (Job& job : jobs) all.push_back(&job);
    const Parameters parameters(settings);
    const Plan plan = decide_jobs(all, 10'000, parameters, now);
    std::vector<std::string> taken;
    for (const Action& action : plan.actions) {
      taken.push_back(fmt::format("{} {}", name_of(action.type), action.subject));
      Job& job = jobs[action.subject];
      calls_fail ? note_failed(job, now) : note_done(action, job, parameters, now);
    }
    return fmt::format("{}", fmt::join(taken, ", "));
  }

  // How many requests there are in so long, with a review each minute.
  std::size_t requests_in(Seconds span) {
    std::size_t count = 0;
    for (const Time end = now + span; now < end;) {
      count += after(1min).find("checkpoint") != std::string::npos ? 1 : 0;
    }
    return count;
  }

  void requeue() { facts().launched = facts().start = facts().resumed = now; }
  JobFacts& facts() { return jobs[0].facts; }
  double exposure() const { return jobs[0].verdict.checkpoint.exposure.value; }
  RequestState request() const { return jobs[0].memory.request; }

  Settings settings;
  Time now = kMorning;
  std::vector<Job> jobs;
  bool calls_fail = false;
};

Queue requeuing_on(std::size_t bad_nodes) {
  Queue queue({bad_nodes});
  queue.facts().requeues = true;
  queue.facts().nodes_to_leave.assign(bad_nodes, {{1e-2}, kMorning - 1h, false});
  return queue;
}

TEST(a_job_that_survives_dram_ues_is_still_asked_for_other_failures) {
  for (const double dram_share : {1.0, 0.25}) {
    Queue queue;
    queue.jobs[0].facts.dram_survival = 1;
    queue.jobs[0].facts.dram_share = dram_share;
    EXPECT_EQ(queue.after(1s), dram_share < 1 ? "checkpoint 0" : "");
  }
}

TEST(a_job_that_never_reports_is_taken_to_have_saved_once_its_cost_has_passed) {
  Queue queue;
  EXPECT_EQ(queue.after(0s), "checkpoint 0");
  EXPECT_EQ(queue.after(1min), "");
  EXPECT(queue.jobs[0].verdict.checkpointing);
  EXPECT_EQ(queue.after(61min), "");
  EXPECT(queue.request() == RequestState::presumed);
  EXPECT_EQ(queue.exposure(), 2);
}

TEST(a_request_that_failed_is_no_checkpoint_and_is_sent_again) {
  Queue queue;
  queue.calls_fail = true;
  EXPECT_EQ(queue.after(0s), "checkpoint 0");
  // Slurm's record of it was written before the signal failed.
  queue.facts().last_action = PastAction{ActionType::checkpoint, queue.now};
  queue.calls_fail = false;
  EXPECT_EQ(queue.after(1min), "");
  EXPECT_EQ(queue.after(1min), "checkpoint 0");
  EXPECT(queue.exposure() > 20);
}

TEST(a_job_that_has_ever_reported_is_believed_only_when_it_reports) {
  Queue queue;
  // In an earlier run.
  queue.facts().reported = kMorning - Days(2);
  EXPECT_EQ(queue.after(0s), "checkpoint 0");
  EXPECT_EQ(queue.after(10min), "");
  EXPECT_EQ(queue.after(1min), "unanswered 0, checkpoint 0");
  EXPECT(queue.exposure() > 20);
  // The wait doubles twice.
  EXPECT_EQ(queue.requests_in(21min + 41min + 41min), 3U);
  queue.facts().reported = queue.now + 1min;
  EXPECT_EQ(queue.after(1min), "");
  EXPECT(queue.request() == RequestState::answered);
  EXPECT_EQ(queue.exposure(), 0);
}

TEST(a_report_from_a_wrong_clock_still_answers_its_request) {
  for (const Seconds error : {-Days(400), Days(400)}) {
    Queue queue;
    queue.facts().reported = kMorning - 5h + error;
    EXPECT_EQ(queue.after(0s), "checkpoint 0");
    queue.facts().reported = kMorning + error;
    EXPECT_EQ(queue.after(1h), "");
    EXPECT_EQ(queue.exposure(), 2);
  }
}

TEST(min_interval_counts_from_the_end_of_the_prolog) {
  Queue queue;
  queue.facts().launched.reset();
  EXPECT_EQ(queue.after(1h), "");
  queue.facts().launched = queue.now;
  EXPECT_EQ(queue.after(10min), "");
  EXPECT_EQ(queue.after(1s), "checkpoint 0");
}

TEST(another_engines_request_is_not_repeated_and_one_of_an_earlier_run_is_not_counted) {
  Queue queue({2, 2});
  queue.jobs[0].facts.last_action = PastAction{ActionType::checkpoint, kMorning - 5s};
  queue.jobs[1].facts.last_action = PastAction{ActionType::checkpoint, kMorning - 11h};
  EXPECT_EQ(queue.after(0s), "checkpoint 1");
}

TEST(time_spent_suspended_is_no_exposure) {
  Queue queue;
  queue.facts().earlier_run = 9h;
  queue.facts().resumed = kMorning;
  // Its nodes may not have resumed it yet.
  EXPECT_EQ(queue.after(0s), "");
  EXPECT_EQ(queue.exposure(), 18);
  EXPECT_EQ(queue.after(6s), "checkpoint 0");
}

TEST(a_job_that_requeues_is_asked_once_a_run_however_many_of_its_nodes_are_at_risk) {
  for (const std::size_t nodes : {1, 300}) {
    Queue queue = requeuing_on(nodes);
    EXPECT_EQ(queue.requests_in(Days(2)), 1U);
    queue.facts().nodes_to_leave[0] = {{1e-9}, queue.now, true};
    EXPECT_EQ(queue.after(1s), "checkpoint 0");
  }
}

TEST(a_job_that_lands_on_a_bad_node_again_is_asked_again_but_ever_more_seldom) {
  Queue queue = requeuing_on(300);
  std::vector<std::int64_t> minutes;
  while (queue.now < kMorning + 6h) {
    if (queue.after(1min).empty()) continue;
    minutes.push_back((queue.now - queue.facts().start) / 1min);
    queue.requeue();
  }
  EXPECT(minutes == std::vector<std::int64_t>{601, 21, 41, 81, 161});
}

TEST(the_cap_serves_the_largest_loss_first_and_no_job_passes_one_that_does_not_fit) {
  Queue queue({40, 1500, 1000});
  EXPECT_EQ(queue.after(0s), "checkpoint 1");
  EXPECT(queue.jobs[0].verdict.obstacle == Obstacle::max_nodes);
  EXPECT_EQ(queue.after(1min), "");
  EXPECT_EQ(queue.after(1min), "checkpoint 2, checkpoint 0");
}

TEST(a_job_larger_than_the_cap_gets_its_turn_alone) {
  Queue queue({10, 5000});
  EXPECT_EQ(queue.after(0s), "checkpoint 1");
  EXPECT_EQ(queue.after(2min), "checkpoint 0");
}

TEST(observed_requests_save_nothing_once_the_site_acts) {
  Queue queue;
  queue.settings.checkpoint.mode = Mode::observe;
  EXPECT_EQ(queue.after(0s), "would-checkpoint 0");
  EXPECT_EQ(queue.after(1h), "");
  queue.settings.checkpoint.mode = Mode::act;
  EXPECT_EQ(queue.after(1s), "checkpoint 0");
}

TEST(asking_only_when_the_core_says_gives_the_same_requests_as_asking_each_minute) {
  for (const double hazard : {1e-4, 1e-2, 1.0}) {
    Queue each_minute;
    each_minute.facts().hazard = {hazard};
    each_minute.facts().deadline = kMorning + Days(3);
    Queue when_told = each_minute;
    std::vector<Time> expected;
    std::vector<Time> got;
    for (Seconds wait = 0s; each_minute.now < kMorning + Days(3); wait = 1min) {
      if (!each_minute.after(wait).empty()) expected.push_back(each_minute.now);
    }
    for (Time next = kMorning; next != Time::max(); next = when_told.jobs[0].verdict.next) {
      if (!when_told.after(next - when_told.now).empty()) got.push_back(when_told.now);
    }
    EXPECT(!got.empty() && got == expected);
  }
}

TEST(the_time_to_an_answer_replaces_the_claimed_cost_also_after_a_requeue) {
  Queue queue;
  EXPECT_EQ(queue.after(0s), "checkpoint 0");
  EXPECT_EQ(queue.after(5min), "");
  queue.facts().reported = kMorning + 8min - 1s;
  queue.after(4min);
  EXPECT(queue.jobs[0].cost() == 8min);
  queue.requeue();
  queue.after(1min);
  EXPECT(queue.jobs[0].verdict.risk.cost == 8min);
}

TEST(a_checkpoint_hours_after_a_request_is_not_taken_for_its_cost) {
  Queue queue;
  EXPECT_EQ(queue.after(0s), "checkpoint 0");
  queue.facts().reported = kMorning + 3h;
  queue.after(3h);
  EXPECT(queue.jobs[0].cost() == 2min);
}

TEST(requests_take_no_more_than_max_share_of_a_jobs_time_however_high_the_risk) {
  Queue queue;
  queue.facts().hazard = {1000};
  queue.jobs[0].memory.measured_cost = 12min;
  EXPECT_EQ(queue.requests_in(10h), 10U);
}

TEST(a_job_that_claims_a_long_checkpoint_holds_up_no_other) {
  Queue queue({10, 5000});
  queue.jobs[1].facts.cost = 3h;
  queue.jobs[1].facts.hazard = {10};
  EXPECT_EQ(queue.after(0s), "checkpoint 1");
  EXPECT_EQ(queue.after(2min), "checkpoint 0");
}

TEST(a_job_is_not_asked_during_a_save_and_one_that_must_report_is_not_presumed_to_have_saved) {
  Queue queue;
  queue.facts().saving = queue.facts().must_report = true;
  EXPECT_EQ(queue.requests_in(1h), 0U);
  queue.facts().saving = false;
  EXPECT_EQ(queue.after(0s), "checkpoint 0");
  EXPECT_EQ(queue.after(11min), "unanswered 0, checkpoint 0");
}

}  // namespace
}  // namespace ueguard

// The core's decisions on nodes, while days pass and calls fail.
#include <fmt/ranges.h>

#include "predictor/policy/decide.hpp"
#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

constexpr Time kFirstNoon = from_epoch(1'800'000'000) + 4h;
constexpr Hazard kFleetRate{1e-6};

// Four hundred nodes in one partition, on which every action succeeds unless Slurm refuses.
struct Machine {
  Machine() : nodes(400) {
    settings.drain.mode = Mode::act;
    fleet = {nodes.size(), {nodes.size()}, kFleetRate, {}, kFirstNoon - Days(9)};
    for (Node& node : nodes) {
      node.facts.hazard = node.facts.lasting = kFleetRate;
      node.facts.stake = {1000};
      node.facts.partitions = {0};
    }
  }

  void log_ue(std::size_t i, Seconds ahead = 0s) {
    nodes[i].facts.ues.push_back({now + ahead, {}});
  }

  void log_errors(std::size_t i, double hazard) {
    nodes[i].facts.hazard = nodes[i].facts.lasting = {hazard};
    nodes[i].facts.last_error = now;
  }

  void replace_dimm(std::size_t i) {
    for (NodeUe& ue : nodes[i].facts.ues) ue.replaced = now;
    nodes[i].facts.last_error.reset();
    nodes[i].facts.lasting = kFleetRate;
  }

  void hold(std::size_t i, Holder holder) { nodes[i].facts.holder = holder; }

  // The actions, but for grades, of a review so much later: "drain 3, drain-held 4".
  std::string after(Seconds wait) {
    now += wait;
    std::vector<Node*> all;
    for (Node& node : nodes) all.push_back(&node);
    plan = decide_nodes(all, fleet, memory, Parameters(settings, may_act), now);
    std::vector<std::string> taken;
    for (const Action& action : plan.actions) {
      if (action.type == ActionType::grade) continue;
      taken.push_back(fmt::format("{} {}", name_of(action.type), action.subject));
      carry_out(action);
    }
    return fmt::format("{}", fmt::join(taken, ", "));
  }

  void carry_out(const Action& action) {
    if (action.type == ActionType::breaker) {
      fleet.breaker.tripped = now;
    } else if (action.type == ActionType::drain && action.subject == refused) {
      note_failed(nodes[action.subject], now);
    } else {
      note_done(action, nodes[action.subject], memory, now);
      for (const auto unmarked :
           {ActionType::drain_held, ActionType::unhealthy, ActionType::check}) {
        if (action.type == unmarked) return;
      }
      nodes[action.subject].facts.last_action = PastAction{action.type, now};
    }
  }

  void reset_breaker() {
    fleet.breaker.tripped.reset();
    fleet.breaker.reset = now;
  }

  Settings settings;
  std::vector<Node> nodes;
  FleetFacts fleet;
  FleetMemory memory;
  Time now = kFirstNoon;
  Plan plan;
  bool may_act = true;
  std::optional<std::size_t> refused;
};

Machine drained_after_ue() {
  Machine machine;
  machine.log_ue(0);
  EXPECT_EQ(machine.after(1s), "drain 0");
  return machine;
}

Machine after_burst() {
  Machine machine;
  for (std::size_t i = 0; i < 4; ++i) machine.log_ue(i);
  EXPECT_EQ(machine.after(1s), "breaker 4, drain-held 0, drain-held 1, drain-held 2, drain-held 3");
  EXPECT_EQ(machine.after(Days(3)), "");
  return machine;
}

TEST(an_admins_resume_answers_a_ue_and_only_a_new_one_drains_again) {
  Machine machine = drained_after_ue();
  EXPECT_EQ(machine.after(1h), "");
  machine.hold(0, Holder::nobody);
  EXPECT_EQ(machine.after(1min), "resumed 0");
  EXPECT_EQ(machine.after(1min), "");
  machine.log_ue(0);
  EXPECT_EQ(machine.after(1s), "drain 0");
}

TEST(a_ue_that_comes_just_after_the_resume_is_not_answered_by_it) {
  Machine machine = drained_after_ue();
  machine.hold(0, Holder::nobody);
  machine.log_ue(0, 30s);
  EXPECT_EQ(machine.after(1min), "resumed 0, drain 0");
}

TEST(a_drain_that_a_cap_holds_back_for_days_is_made_when_there_is_room) {
  Machine machine = drained_after_ue();
  machine.settings.set("drain", "max_nodes", "1");
  machine.log_ue(1);
  EXPECT_EQ(machine.after(1s), "drain-held 1");
  EXPECT_EQ(machine.after(Days(30)), "");
  machine.hold(0, Holder::nobody);
  EXPECT_EQ(machine.after(1min), "resumed 0, drain 1");
}

TEST(a_ue_outlasts_a_long_pause_but_lapses_where_drains_are_only_observed) {
  for (const bool paused : {true, false}) {
    Machine machine;
    machine.may_act = !paused;
    if (!paused) machine.settings.drain.mode = Mode::observe;
    machine.log_ue(0);
    EXPECT_EQ(machine.after(1s), "would-drain 0");
    EXPECT_EQ(machine.after(Days(5)), "");
    machine.may_act = true;
    machine.settings.drain.mode = Mode::act;
    EXPECT_EQ(machine.after(1min), paused ? "drain 0" : "");
  }
}

TEST(the_end_of_someone_elses_drain_answers_no_ue) {
  for (const Holder holder : {Holder::health_check, Holder::admin}) {
    Machine machine;
    machine.hold(0, holder);
    machine.log_ue(0);
    EXPECT_EQ(machine.after(1s), "");
    EXPECT_EQ(machine.after(Days(4)), "");
    machine.hold(0, Holder::nobody);
    EXPECT_EQ(machine.after(1min), "drain 0");
  }
}

TEST(a_drain_under_an_admins_own_reason_ends_by_a_resume_but_not_one_under_nhcs) {
  for (const Holder holder : {Holder::health_check, Holder::admin}) {
    Machine machine = drained_after_ue();
    machine.hold(0, holder);
    EXPECT_EQ(machine.after(Days(2)), "");
    machine.hold(0, Holder::nobody);
    EXPECT_EQ(machine.after(1min), holder == Holder::admin ? "resumed 0" : "drain 0");
  }
}

TEST(a_reboot_that_resumes_the_node_answers_no_ue_and_no_cap_delays_the_new_drain) {
  for (const bool seen_rebooting : {true, false}) {
    Machine machine = drained_after_ue();
    machine.settings.set("drain", "max_per_hour", "0");
    NodeFacts& node = machine.nodes[0].facts;
    node.rebooting = node.reboot_ends_drain = seen_rebooting;
    EXPECT_EQ(machine.after(Days(3)), "");
    node.rebooting = node.reboot_ends_drain = false;
    node.boot = machine.now + (seen_rebooting ? -5min : 1min);
    machine.hold(0, Holder::nobody);
    EXPECT_EQ(machine.after(1min), "drain 0");
  }
}

TEST(a_resume_before_a_reboot_or_right_after_one_with_no_nextstate_is_the_admins_own) {
  for (const bool has_nextstate : {true, false}) {
    Machine machine = drained_after_ue();
    NodeFacts& node = machine.nodes[0].facts;
    node.rebooting = true;
    node.reboot_ends_drain = has_nextstate;
    EXPECT_EQ(machine.after(1h), "");
    node.rebooting = node.reboot_ends_drain = false;
    node.boot = has_nextstate ? kFirstNoon - Days(9) : machine.now + 30s;
    machine.hold(0, Holder::nobody);
    EXPECT_EQ(machine.after(1min), "resumed 0");
  }
}

TEST(a_resume_right_after_a_repair_with_the_power_off_is_the_admins_own) {
  Machine machine = drained_after_ue();
  machine.nodes[0].facts.down = true;
  EXPECT_EQ(machine.after(2h), "");
  machine.nodes[0].facts.down = false;
  machine.nodes[0].facts.boot = machine.now + 30s;
  machine.hold(0, Holder::nobody);
  EXPECT_EQ(machine.after(1min), "resumed 0");
}

TEST(a_replacement_answers_a_ue_so_a_reboot_may_resume_the_node) {
  Machine machine = drained_after_ue();
  machine.replace_dimm(0);
  machine.nodes[0].facts.boot = machine.now + 30s;
  machine.hold(0, Holder::nobody);
  EXPECT_EQ(machine.after(1min), "");
  EXPECT(machine.nodes[0].is_quiet());
}

TEST(a_drain_that_a_crashed_controller_forgot_is_made_again) {
  Machine machine = drained_after_ue();
  machine.nodes[0].facts.last_action.reset();
  machine.hold(0, Holder::nobody);
  machine.fleet.controller_start = machine.now + 2s;
  EXPECT_EQ(machine.after(10s), "drain 0");
}

TEST(a_ue_dated_ahead_hides_no_later_one_and_does_not_drain_the_repaired_node) {
  Machine machine;
  machine.log_ue(0, 9h);
  EXPECT_EQ(machine.after(1s), "drain 0");
  machine.hold(0, Holder::nobody);
  EXPECT_EQ(machine.after(1h), "resumed 0");
  machine.log_ue(0, 10s);
  EXPECT_EQ(machine.after(1min), "drain 0");
  machine.hold(0, Holder::nobody);
  EXPECT_EQ(machine.after(1min), "resumed 0");
  EXPECT_EQ(machine.after(10h), "");
}

TEST(an_engine_with_no_memory_takes_a_drain_and_its_end_from_slurms_fields) {
  Machine machine = drained_after_ue();
  machine.nodes[0].memory = {};
  EXPECT_EQ(machine.after(1min), "");
  machine.hold(0, Holder::nobody);
  EXPECT_EQ(machine.after(1min), "resumed 0");
  machine.nodes[0].memory = {};
  EXPECT_EQ(machine.after(1min), "");
}

TEST(a_drain_on_a_prediction_is_lifted_though_its_record_was_overwritten) {
  Machine machine;
  machine.log_errors(0, 2e-3);
  EXPECT_EQ(machine.after(1s), "drain 0");
  machine.nodes[0].facts.last_action.reset();
  // A lull in the queue is no fading of the risk.
  machine.nodes[0].facts.stake = {};
  EXPECT_EQ(machine.after(Days(1)), "");
  machine.nodes[0].facts.lasting = {2e-5};
  EXPECT_EQ(machine.after(1min), "undrain 0");
}

TEST(a_drain_on_a_prediction_lasts_an_hour_and_the_core_says_when_to_ask_again) {
  Machine machine;
  machine.log_errors(0, 2e-3);
  EXPECT_EQ(machine.after(0s), "drain 0");
  machine.replace_dimm(0);
  EXPECT_EQ(machine.after(10min), "");
  EXPECT(machine.plan.next == kFirstNoon + 1h);
  EXPECT_EQ(machine.after(50min), "undrain 0");
}

// The first `count` nodes were drained on a prediction two hours ago, and their risk has just
// faded.
Machine with_faded_drains(std::size_t count, Check check) {
  Machine machine;
  for (const char* cap : {"max_nodes", "max_per_hour", "breaker"}) {
    machine.settings.set("drain", cap, "100");
  }
  for (std::size_t i = 0; i < count; ++i) {
    machine.log_errors(i, 2e-3);
    machine.nodes[i].facts.check = check;
  }
  machine.after(0s);
  EXPECT_EQ(machine.after(2h), "");
  for (std::size_t i = 0; i < count; ++i) machine.replace_dimm(i);
  return machine;
}

TEST(a_node_is_given_back_only_once_its_check_passes_and_failures_are_tried_ever_later) {
  Machine machine = with_faded_drains(1, Check::idle);
  Node& node = machine.nodes[0];
  for (const Seconds wait : {5s, 10s, 20s}) {
    EXPECT_EQ(machine.after(1s), "check 0");
    node.facts.check = Check::running;
    EXPECT_EQ(machine.after(1min), "");
    node.facts.check = Check::idle;
    note_check_failed(node, "exited with status 1", machine.now);
    EXPECT_EQ(machine.after(wait - 1s), "");
    EXPECT(machine.plan.next == machine.now + 1s);
  }
  node.facts.check = Check::passed;
  EXPECT_EQ(machine.after(1s), "undrain 0");
}

TEST(a_check_that_passed_gives_back_no_node_that_had_a_ue_meanwhile) {
  Machine machine = with_faded_drains(1, Check::passed);
  machine.log_ue(0, 1s);
  EXPECT_EQ(machine.after(1s), "keep-drained 0");
}

TEST(a_drain_whose_lifting_slurm_refused_is_still_the_same_drain) {
  Machine machine = with_faded_drains(1, Check::unset);
  machine.nodes[0].facts.last_action = PastAction{ActionType::undrain, machine.now};
  machine.nodes[0].facts.history_known = false;
  EXPECT_EQ(machine.after(1min), "undrain 0");
}

TEST(no_check_starts_during_a_pause) {
  Machine machine = with_faded_drains(1, Check::idle);
  machine.may_act = false;
  EXPECT_EQ(machine.after(1s), "");
}

TEST(eight_checks_run_at_once_and_those_that_failed_wait_behind_the_rest) {
  Machine machine = with_faded_drains(10, Check::running);
  for (const std::size_t i : {0, 1, 8, 9}) machine.nodes[i].facts.check = Check::idle;
  for (const std::size_t i : {0, 1}) note_check_failed(machine.nodes[i], "hung", machine.now);
  EXPECT_EQ(machine.after(1min), "check 8, check 9");
}

TEST(a_node_whose_epilog_failed_is_left_to_an_admin_though_its_check_passes) {
  Machine machine = with_faded_drains(1, Check::running);
  NodeFacts& facts = machine.nodes[0].facts;
  facts.epilog_failed = true;
  EXPECT_EQ(machine.after(1s), "unhealthy 0");
  facts.epilog_failed = false;
  facts.reason_rewritten = true;
  facts.check = Check::passed;
  EXPECT_EQ(machine.after(1s), "hand-over 0");
  EXPECT(facts.holder == Holder::admin);
}

TEST(a_reason_that_was_written_again_tells_of_a_failed_health_check) {
  Machine machine = with_faded_drains(1, Check::unset);
  machine.nodes[0].facts.reason_rewritten = true;
  EXPECT_EQ(machine.after(1s), "unhealthy 0, hand-over 0");
  EXPECT(machine.nodes[0].facts.holder == Holder::health_check);
}

TEST(a_node_that_is_like_the_rest_again_is_given_back_however_much_is_at_stake) {
  Machine machine;
  machine.nodes[0].facts.stake = {1e7};
  machine.log_errors(0, 2e-3);
  EXPECT_EQ(machine.after(0s), "drain 0");
  machine.nodes[0].facts.hazard = machine.nodes[0].facts.lasting = kFleetRate * 2.5;
  EXPECT_EQ(machine.after(2h), "");
  machine.nodes[0].facts.hazard = machine.nodes[0].facts.lasting = kFleetRate;
  EXPECT_EQ(machine.after(1min), "undrain 0");
}

TEST(an_engine_that_takes_a_drain_over_tells_a_failed_health_check_from_a_reason_with_no_mark) {
  for (const bool failed : {false, true}) {
    Machine machine = with_faded_drains(1, Check::unset);
    machine.nodes[0].memory = {};
    machine.nodes[0].facts.shown_threshold = Probability{0.024};
    machine.nodes[0].facts.reason_rewritten = true;
    machine.nodes[0].facts.reason_time = kFirstNoon + (failed ? 5min : 3s);
    EXPECT_EQ(machine.after(1s), failed ? "unhealthy 0, hand-over 0" : "undrain 0");
  }
}

TEST(a_drain_on_a_prediction_is_lifted_once_its_errors_are_forgotten) {
  Machine machine = with_faded_drains(1, Check::unset);
  machine.nodes[0].facts.history_known = false;
  EXPECT_EQ(machine.after(1s), "undrain 0");
}

TEST(only_what_the_sites_own_history_bears_out_drains_on_a_prediction) {
  Machine machine;
  machine.nodes[0].facts.unproven = {1.9e-3};
  machine.log_errors(0, 2e-3);
  EXPECT_EQ(machine.after(1s), "");
  EXPECT(machine.nodes[0].verdict.call == NodeVerdict::Call::unproven);
}

TEST(no_stake_makes_the_background_proof_enough_for_a_drain) {
  Machine machine;
  machine.log_errors(0, 2e-3);
  machine.nodes[0].facts.unproven = Hazard{2e-3} - kFleetRate;
  machine.nodes[0].facts.stake = {1e9};
  EXPECT_EQ(machine.after(1s), "");
}

TEST(a_burst_waits_for_the_admins_word_while_new_ues_drain) {
  Machine machine = after_burst();
  machine.reset_breaker();
  EXPECT_EQ(machine.after(1s), "drain-held 0, drain-held 1, drain-held 2, drain-held 3");
  machine.log_ue(1);
  machine.log_ue(9);
  EXPECT_EQ(machine.after(1s), "drain 1, drain 9");
  machine.fleet.breaker.burst_confirmed = machine.now;
  EXPECT_EQ(machine.after(1s), "drain 0, drain 2, drain-held 3");
}

TEST(a_dismissed_burst_drains_nothing) {
  Machine machine = after_burst();
  machine.reset_breaker();
  machine.fleet.breaker.burst_dismissed = machine.now;
  EXPECT_EQ(machine.after(1s), "dismissed 0, dismissed 1, dismissed 2, dismissed 3");
  EXPECT_EQ(machine.after(1min), "");
  machine.log_ue(2);
  EXPECT_EQ(machine.after(1s), "drain 2");
}

TEST(a_burst_that_goes_on_after_the_reset_trips_the_breaker_again) {
  Machine machine = after_burst();
  machine.reset_breaker();
  machine.after(1s);
  for (std::size_t i = 0; i < 4; ++i) machine.log_ue(i);
  EXPECT_EQ(machine.after(1s), "breaker 4, drain-held 0, drain-held 1, drain-held 2, drain-held 3");
}

TEST(a_node_that_joins_the_burst_during_a_pause_is_dismissed_with_it) {
  Machine machine = after_burst();
  machine.may_act = false;
  machine.log_ue(4);
  machine.after(1min);
  machine.may_act = true;
  machine.reset_breaker();
  machine.fleet.breaker.burst_dismissed = machine.now;
  EXPECT_EQ(machine.after(1s), "dismissed 0, dismissed 1, dismissed 2, dismissed 3, dismissed 4");
}

TEST(a_burst_during_a_pause_or_a_maintenance_trips_the_breaker_when_that_ends) {
  for (const bool paused : {true, false}) {
    Machine machine;
    machine.may_act = !paused;
    for (std::size_t i = 0; i < 4; ++i) {
      machine.hold(i, paused ? Holder::nobody : Holder::admin);
      machine.log_ue(i);
    }
    machine.after(1s);
    machine.after(5h);
    machine.may_act = true;
    machine.hold(0, Holder::nobody);
    machine.after(1min);
    EXPECT(machine.fleet.breaker.tripped.has_value());
    for (std::size_t i = 0; i < 4; ++i) {
      EXPECT(machine.nodes[i].memory.in_burst && !machine.nodes[i].memory.drain);
    }
  }
}

TEST(failures_that_are_hours_apart_trip_no_breaker_though_they_all_wait) {
  Machine machine;
  machine.may_act = false;
  for (std::size_t i = 0; i < 4; ++i) {
    machine.log_ue(i);
    machine.after(2h);
  }
  machine.may_act = true;
  EXPECT_EQ(machine.after(1s), "drain 0, drain 1, drain 2, drain 3");
}

TEST(a_drain_that_slurm_refuses_uses_up_no_allowance_and_is_tried_again) {
  Machine machine;
  machine.settings.set("drain", "max_per_hour", "1");
  machine.refused = 0;
  machine.log_ue(0);
  machine.log_ue(1);
  EXPECT_EQ(machine.after(1s), "drain 0, drain-held 1");
  EXPECT_EQ(machine.after(1s), "drain 1");
  machine.refused.reset();
  EXPECT_EQ(machine.after(1min), "drain-held 0");
  EXPECT_EQ(machine.after(machine.plan.next - machine.now), "drain 0");
}

TEST(under_the_caps_ues_go_first_and_then_the_highest_risks) {
  Machine machine;
  machine.settings.set("drain", "max_nodes", "2");
  machine.log_errors(0, 2e-3);
  machine.log_errors(1, 9e-3);
  machine.log_ue(2);
  EXPECT_EQ(machine.after(1s), "drain 2, drain 1, drain-held 0");
}

TEST(drains_stop_at_the_cap_of_any_partition_that_a_node_is_in) {
  Machine machine;
  machine.fleet.partition_sizes.push_back(2);
  machine.nodes[0].facts.partitions = machine.nodes[1].facts.partitions = {0, 1};
  for (std::size_t i = 0; i < 3; ++i) machine.log_ue(i);
  EXPECT_EQ(machine.after(1s), "drain 0, drain-held 1, drain 2");
  EXPECT(machine.nodes[1].verdict.obstacle == Obstacle::max_per_partition);
}

TEST(a_grade_falls_at_once_and_recovers_at_midnight_or_with_a_new_dimm) {
  Machine machine;
  machine.settings.drain.mode = Mode::off;
  const auto grade_after = [&](Seconds wait) {
    machine.after(wait);
    return machine.nodes[0].grade();
  };
  machine.log_errors(0, 1e-2);
  EXPECT(grade_after(0s) == Grade::risk);
  machine.nodes[0].facts.lasting = kFleetRate;
  EXPECT(grade_after(1h) == Grade::risk);
  EXPECT(machine.plan.next == kFirstNoon + 12h);
  EXPECT(grade_after(11h) == Grade::ok);
  machine.log_errors(0, 1e-2);
  EXPECT(grade_after(1s) == Grade::risk);
  machine.replace_dimm(0);
  EXPECT(grade_after(1s) == Grade::ok);
}

}  // namespace
}  // namespace ueguard

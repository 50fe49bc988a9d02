#include "predictor/engine/node_checks.hpp"

#include <fmt/core.h>

#include "predictor/domain/text.hpp"
#include "predictor/domain/trust.hpp"
#include "predictor/policy/decide.hpp"

namespace ueguard {
namespace {

// A standby holds no reviews, and a node may have changed since a pass that long ago.
constexpr Seconds kPassLasts = 5min;

Children::Task check_task_of(const Review& review, std::size_t node) {
  const auto& drain = review.parameters.settings.drain;
  return check_task(drain.check, drain.check_timeout, review.view.nodes[node]);
}

// A node may fail its check for weeks, so the audit trail has only the first, and each change.
void record_check_failure(Review& review, std::size_t i, const Children::Result& result) {
  AssessedNode& node = review.nodes[i];
  const bool is_new = node.memory.drain->check_failure.rfind(result.ending, 0) != 0;
  note_check_failed(node, result.ending + result.output, review.now);
  if (!is_new) return;
  Decision decision;
  decision.action = "check-failed";
  decision.node = review.view.nodes[i].name;
  decision.reason = "it stays drained, since its check " + node.memory.drain->check_failure;
  review.attempt([&] { review.record(decision); });
}

}  // namespace

Children::Task check_task(const std::string& program, Duration limit, const ClusterNode& node) {
  const std::string reason(trim(node.reason));
  Children::Task task{
      fmt::format("the check {} for {}", program, node.name),
      {program, node.name, reason},
      {"UEGUARD_NODE=" + node.name, "UEGUARD_HOST=" + node.hostname, "UEGUARD_REASON=" + reason},
      limit};
  task.background = task.awaited = true;
  return task;
}

void take_check_results(Review& review) {
  const auto results = review.children.take_results();
  const auto oldest = Deadline::clock::now() - kPassLasts - review.parameters.period;
  for (std::size_t i = 0; i < review.nodes.size(); ++i) {
    AssessedNode& node = review.nodes[i];
    if (node.facts.check == Check::unset || !node.memory.drain) continue;
    const std::string name = check_task_of(review, i).name;
    if (review.children.running(name)) node.facts.check = Check::running;
    const auto result = results.find(name);
    if (result == results.end() || result->second.time < oldest) continue;
    if (result->second.succeeded) {
      node.facts.check = Check::passed;
      node.memory.drain->check_failure.clear();
    } else {
      record_check_failure(review, i, result->second);
    }
  }
}

void start_check(Review& review, std::size_t node) {
  const Settings& settings = review.parameters.settings;
  try {
    // It may have been made or changed since the settings were read.
    require_trusted(settings.drain.check, settings.store.database);
    review.children.start(check_task_of(review, node));
  } catch (const Error& error) {
    record_check_failure(review, node,
                         {false, "could not be run", std::string(": ") + error.what(), {}});
  }
}

}  // namespace ueguard

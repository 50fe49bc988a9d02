#include "predictor/engine/wording.hpp"

#include <fmt/core.h>

#include "predictor/domain/text.hpp"

namespace ueguard {

std::string drain_reason(const AssessedNode& node, const Fleet& fleet) {
  const NodeVerdict& verdict = node.verdict;
  if (verdict.ue) {
    const Event& ue = node.ue_events[*verdict.ue];
    const std::string_view cause = ue.cause.text();
    const std::string gpu_fault =
        cause.empty() ? "GPU fault" : fmt::format("GPU fault ({})", cause);
    return ue_reason(fleet.slots[ue.slot].gpu ? gpu_fault : "uncorrected memory error",
                     node.dimm(fleet), ue.time);
  }
  if (node.ue_risk() < verdict.drain.threshold) {
    return failure_risk_reason(verdict.drain.risk, verdict.drain.threshold);
  }
  return prediction_reason(node.ue_risk(), node.dimm(fleet), verdict.drain.threshold);
}

std::string_view describe_drain_obstacle(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::breaker:
      return "the breaker has tripped";
    case Obstacle::burst:
      return "the breaker spared it; see ueguard resume --drain and --dismiss";
    case Obstacle::max_nodes:
      return "[drain] max_nodes is reached";
    case Obstacle::max_per_partition:
      return "[drain] max_per_partition is reached";
    case Obstacle::max_per_hour:
      return "[drain] max_per_hour is reached";
    case Obstacle::in_transition:
      return "it is powering up or rebooting";
    case Obstacle::out_of_service:
      return "it is out of service for another reason";
    case Obstacle::failed:
      return "Slurm refused the last try";
    default:
      return "";
  }
}

std::string describe(const OtherFault& fault) {
  const std::string time = format_local_time(fault.time);
  if (fault.kind == OtherFault::Kind::addition) {
    return fmt::format("{} was added to its Reason at {}", quote(fault.addition), time);
  }
  return fmt::format("its {} failed at {}",
                     fault.kind == OtherFault::Kind::epilog ? "epilog" : "health check", time);
}

std::string describe(const Action& action, const AssessedNode& node, const Fleet& fleet) {
  if (action.type == ActionType::unhealthy) return describe(*node.memory.drain->other_fault);
  if (action.type == ActionType::hand_over) {
    return "the risk has faded, but it stays drained, since " +
           describe(*node.memory.drain->other_fault);
  }
  if (action.type == ActionType::resumed) {
    return "an admin resumed it; only new errors can drain it again";
  }
  if (action.type == ActionType::dismissed) {
    return "an admin dismissed the burst; only new errors can drain it";
  }
  if (action.reason == Reason::faded) {
    const DrainVerdict& drain = node.verdict.drain;
    return fmt::format(
        "failure risk {}/day has faded {}{}", format_percent(drain.risk),
        drain.faded() ? "below " + format_percent(drain.threshold) : "to near that of other nodes",
        node.facts.check == Check::passed ? ", and its check passed" : "");
  }
  const std::string_view obstacle = describe_drain_obstacle(action.obstacle);
  return fmt::format("{}{}{}", drain_reason(node, fleet).substr(kReasonPrefix.size()),
                     obstacle.empty() ? "" : "; ", obstacle);
}

std::string describe(const Action& action, const AssessedJob& job) {
  if (action.reason == Reason::no_report) {
    return fmt::format("it has reported checkpoints before, but none since the request at {}",
                       format_local_time(*job.memory.asked));
  }
  if (action.reason == Reason::node_drained) {
    return "one of its nodes is drained, and it requeues after a checkpoint";
  }
  return describe_sum(job.verdict.checkpoint);
}

std::string describe_sum(const CheckpointVerdict& verdict) {
  return fmt::format(
      "failure risk {} within {} is {} the threshold {} (cost {} / exposure {} node-hours)",
      format_percent(verdict.risk), format_roughly(verdict.horizon),
      verdict.risk < verdict.threshold ? "below" : "at or above", format_percent(verdict.threshold),
      format_number(verdict.cost.value), format_number(verdict.exposure.value));
}

}  // namespace ueguard

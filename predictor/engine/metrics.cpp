#include "predictor/engine/metrics.hpp"

#include <fmt/core.h>

namespace ueguard {
namespace {

class MetricsText {
 public:
  void family(std::string_view name, std::string_view help, std::string_view type = "gauge") {
    name_ = fmt::format("ueguard_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
  }
  void sample(double value, const std::string& labels = "") {
    text_ += fmt::format("{}{} {:.15g}\n", name_, labels.empty() ? "" : "{" + labels + "}", value);
  }
  void gauge(std::string_view name, std::string_view help, double value) {
    family(name, help);
    sample(value);
  }
  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

// One byte that is not UTF-8 would make node_exporter drop the whole file, so only ASCII is kept.
std::string metric_label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '"' || c == '\\') text += '\\';
    text += c >= ' ' && c < '\x7f' ? c : '?';
  }
  return text + '"';
}

void add_node_metrics(MetricsText& metrics, const Review& review) {
  const NodeCounts counts(review.nodes);
  metrics.gauge("nodes", "Nodes in the cluster.", review.nodes.size());
  metrics.gauge("nodes_at_risk", "Nodes whose grade is ue_fair or ue_risk.", counts.at_risk);
  metrics.gauge("nodes_drained", "Nodes that ueguard holds drained.", counts.drained);
  metrics.gauge("nodes_awaiting_drain", "Nodes in service that call for a drain.",
                counts.awaiting_drain);
  metrics.gauge("nodes_without_feed", "Nodes whose error feed is missing or stale.",
                counts.without_feed);
  metrics.family("node_ue_risk_ratio", "Chance of a UE within a day, for the nodes at risk.");
  for (std::size_t i = 0; i < review.nodes.size(); ++i) {
    if (!review.nodes[i].at_risk()) continue;
    metrics.sample(review.nodes[i].ue_risk().value,
                   metric_label("node", review.view.nodes[i].name) + "," +
                       metric_label("dimm", review.nodes[i].dimm(review.risk.fleet())));
  }
}

void add_cause_metrics(MetricsText& metrics, const Review& review) {
  metrics.family("node_failure_risk_ratio",
                 "Chance of a failure within a day, by cause, for the nodes at risk.");
  for (std::size_t i = 0; i < review.nodes.size(); ++i) {
    if (!review.nodes[i].at_risk()) continue;
    for (const CauseKind cause : kCauses) {
      metrics.sample(review.nodes[i].risk_of(cause).value,
                     metric_label("node", review.view.nodes[i].name) + "," +
                         metric_label("cause", name_of(cause)));
    }
  }
  metrics.family("fleet_failure_risk_ratio",
                 "Chance of a failure within a day, by cause, at the fleet's recent rate.");
  for (const CauseKind cause : kCauses) {
    const Hazard usual = review.risk.hazards()[cause].rates().usual(NodeKind::unknown);
    metrics.sample(chance_within(usual, kDrainWindow).value, metric_label("cause", name_of(cause)));
  }
}

void add_job_metrics(MetricsText& metrics, const Review& review) {
  NodeHours exposure;
  std::size_t opted_in = 0;
  for (const AssessedJob& job : review.jobs) {
    exposure += job.verdict.checkpoint.exposure;
    if (job.terms.checkpoint) ++opted_in;
  }
  metrics.gauge("jobs_opted_in", "Running jobs that gave --ue-checkpoint.", opted_in);
  metrics.gauge("exposure_node_seconds", "Unsaved work of all running jobs.",
                exposure.value * 3600);
}

void add_event_metrics(MetricsText& metrics, const EventCounts& events) {
  metrics.family("errors_total", "Memory errors, corrected (ce) and uncorrected (ue).", "counter");
  for (const CauseKind cause : kMemoryCauses) {
    const std::string label = metric_label("cause", name_of(cause)) + ",";
    metrics.sample(events.ces[cause], label + metric_label("kind", name_of(Kind::ce)));
    metrics.sample(events.ues[cause], label + metric_label("kind", name_of(Kind::ue)));
  }
  metrics.family("failures_total", "Failures, by cause. Each crash and each outage counts once.",
                 "counter");
  for (const CauseKind cause : kCauses) {
    metrics.sample(events.failures[cause], metric_label("cause", name_of(cause)));
  }
}

}  // namespace

std::string format_metrics(const Review& review, const EventCounts& events) {
  MetricsText metrics;
  metrics.gauge("last_review_timestamp_seconds", "When the engine last looked at the cluster.",
                to_epoch(review.now));
  metrics.gauge("problems", "Problems that the engine reports; see ueguard doctor.",
                review.log.problems().size());
  metrics.gauge("paused", "1 after ueguard pause.", review.switches.paused ? 1 : 0);
  metrics.gauge("breaker_tripped", "1 while the breaker stops all drains.",
                review.switches.breaker.tripped ? 1 : 0);
  metrics.family("model_info", "The model in use.");
  metrics.sample(1, metric_label("model", review.risk.model_name()));
  add_node_metrics(metrics, review);
  add_cause_metrics(metrics, review);
  add_job_metrics(metrics, review);
  add_event_metrics(metrics, events);
  // An alert on an increase needs the zero before it.
  auto totals = review.state.totals;
  for (const char* action :
       {"checkpoint", "checkpoint-failed", "unanswered", "drain", "drain-failed", "would-drain",
        "undrain", "check-failed", "unhealthy", "breaker"}) {
    totals.emplace(action, 0);
  }
  metrics.family("decisions_total", "Decisions, by action.", "counter");
  for (const auto& [action, total] : totals) metrics.sample(total, metric_label("action", action));
  return metrics.text();
}

}  // namespace ueguard

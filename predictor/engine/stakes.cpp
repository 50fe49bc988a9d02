// What the running jobs put at stake on each partition's nodes.
#include "predictor/engine/review.hpp"

namespace ueguard {
void add_to_stakes(Review& review, Duration elapsed) {
  const Settings& settings = review.parameters.settings;
  auto& stakes = review.state.stakes;
  for (const ClusterPartition& partition : review.view.partitions) {
    stakes[partition.name].add_capacity(review.now, node_hours(partition.nodes, elapsed));
  }
  const Hazard usual = review.risk.rates().usual();
  for (const AssessedJob& job : review.jobs) {
    const ClusterJob& record = *job.record;
    if (parse_steered(record.constraint).first != Grade::risk) continue;
    JobFacts facts = job.facts;
    facts.cost = job.cost();
    facts.takes_requests &= settings.checkpoint.mode == Mode::act;
    const Seconds run = review.now - record.resumed + record.earlier_run;
    const Duration age = facts.takes_requests && !facts.requeues ? run * settings.policy.time_scale
                                                                 : job.verdict.risk.unsaved;
    stakes[record.partition].add_use(
        review.now, node_hours(record.nodes.size() * share_of_nodes(record, review.view), elapsed),
        mean_exposure(facts, age, age, usual));
  }
}

}  // namespace ueguard

#include "predictor/risk/hazard_rates.hpp"

#include <algorithm>
#include <cmath>

namespace ueguard {
namespace {

// Failures a node-hour on a site with no history. docs/policy.md gives the sources.
constexpr ByCause<ByNodeKind<double>> kPublished{{{
    // For nodes of unknown kind, CPU nodes and GPU nodes.
    {{1.2e-6, 1.2e-6, 1.2e-6}},
    {{6e-6, 0, 2.7e-5}},
    {{6e-6, 6e-6, 1.3e-4}},
}}};
// In failures. Machines differ less in their DRAM than in the rest.
constexpr ByCause<double> kPublishedWeight{{1, 0.5, 0.5}};
constexpr double kProvenFrom = 20;

// What is believed of a part before any UE: a rate for its youngest age, and how it fades.
struct Belief {
  std::size_t first_age;
  std::size_t end_age;
  double rate;
  // As how many node-hours of evidence the rate counts.
  double hours;
  std::array<double, kAges> fading;
};

// On MareNostrum 3, one trigger in 300 had a UE within a day.
constexpr Belief kFreshEvent{0, kFreshAges, 1.4e-4, 1000, {1, 1}};
constexpr Belief kStaleEvent{kFreshAges, kAges, 2e-5, 1000, {0, 0, 1, 0.5, 0.25}};
// In the public logs, repeats crowd into the day after a failure. That factor weighs as one repeat.
constexpr Belief kBurst{0, 1, 5e-4, 500, {1}};
constexpr double kFirstDay = 6;
constexpr Belief kEarlierUe{1, kAges, 1.4e-4, 1000, {0, 1, 0.5, 0.25, 0.125}};

constexpr std::array<double, kRecords> kRecordShape{1, 1.5, 2, 3};

// A class departs from its part's shape once it has, or should have had, about this many UEs.
constexpr double kShapeWeight = 3;
constexpr int kSharingRounds = 30;

double departure(double seen, double expected) {
  return (seen + kShapeWeight) / (expected + kShapeWeight);
}

Tally total(const ByScore<Tally>& bins) {
  Tally sum;
  for (const Tally& bin : bins) sum += bin;
  return sum;
}

void fit_ages(const Belief& belief, const ByAge<Tally>& seen, ByAge<double>& rates) {
  Tally pooled{belief.rate * belief.hours, belief.hours};
  for (std::size_t age = belief.first_age; age < belief.end_age; ++age) {
    pooled += {seen[age].ues, seen[age].hours * belief.fading[age]};
  }
  for (std::size_t age = belief.first_age; age < belief.end_age; ++age) {
    const double rate = pooled.ues / pooled.hours * belief.fading[age];
    rates[age] = rate * departure(seen[age].ues, rate * seen[age].hours);
  }
}

// How many times its part's mean rate each score has. The rate grows as exp(slope * score), and
// the slopes are averaged by how well they explain the UEs. Slope 0, a forest with no skill, starts
// with half the weight.
ByScore<double> score_factors(const ByScore<Tally>& seen) {
  constexpr int kSteepest = 12;
  // Keeps a score that was never seen from getting a boundless factor.
  constexpr double kLeastHours = 10;
  std::array<ByScore<double>, kSteepest + 1> shapes{};
  std::array<double, kSteepest + 1> log_weights{std::log(kSteepest)};
  for (int slope = 0; slope <= kSteepest; ++slope) {
    const double step = static_cast<double>(slope) / kScoreBins;
    const double growth = std::exp(step);
    Tally sum;
    for (std::size_t bin = 0; bin < kScoreBins; ++bin) {
      shapes[slope][bin] = bin == 0 ? 1 : shapes[slope][bin - 1] * growth;
      sum += {shapes[slope][bin] * (seen[bin].hours + kLeastHours), seen[bin].hours + kLeastHours};
    }
    const double mean = sum.ues / sum.hours;
    const double log_mean = std::log(mean);
    for (std::size_t bin = 0; bin < kScoreBins; ++bin) {
      shapes[slope][bin] /= mean;
      log_weights[slope] += seen[bin].ues * (step * bin - log_mean);
    }
  }
  const double best = *std::max_element(log_weights.begin(), log_weights.end());
  double weights = 0;
  for (double& weight : log_weights) weights += weight = std::exp(weight - best);
  ByScore<double> factors{};
  for (int slope = 0; slope <= kSteepest; ++slope) {
    for (std::size_t bin = 0; bin < kScoreBins; ++bin) {
      factors[bin] += log_weights[slope] / weights * shapes[slope][bin];
    }
  }
  return factors;
}

void fit_events(const Belief& belief, const EventTallies& seen, Rates& rates) {
  ByScore<Tally> by_score{};
  for (std::size_t age = belief.first_age; age < belief.end_age; ++age) {
    for (std::size_t bin = 0; bin < kScoreBins; ++bin) by_score[bin] += seen[age][bin];
  }
  const ByScore<double> factors = score_factors(by_score);
  ByAge<Tally> by_age{};
  for (std::size_t age = belief.first_age; age < belief.end_age; ++age) {
    for (std::size_t bin = 0; bin < kScoreBins; ++bin) {
      by_age[age] += {seen[age][bin].ues, seen[age][bin].hours * factors[bin]};
    }
  }
  ByAge<double> levels{};
  fit_ages(belief, by_age, levels);
  for (std::size_t bin = 0; bin < kScoreBins; ++bin) {
    double expected = 0;
    for (std::size_t age = belief.first_age; age < belief.end_age; ++age) {
      expected += levels[age] * factors[bin] * seen[age][bin].hours;
    }
    for (std::size_t age = belief.first_age; age < belief.end_age; ++age) {
      rates.after_event[age][bin] =
          levels[age] * factors[bin] * departure(by_score[bin].ues, expected);
    }
  }
}

// The UEs and node-hours of each part. The hours after a UE are weighted by their factors.
struct Shares {
  Tally background;
  EventTallies events{};
  ByAge<Tally> ues{};
  // Here `hours` are the UEs that were expected without the factor.
  std::array<Tally, kRecords> records{};
  Tally first_day{};
};

void share_to_record(RiskClass risk, Tally tally, const Rates& rates, Shares& shares) {
  if (risk.ue_age == RiskClass::kNone) return;
  const double expected = rates.from_record(risk) * tally.hours;
  shares.ues[risk.ue_age] += {tally.ues, expected / rates.after_ue[risk.ue_age]};
  shares.records[risk.record] += {tally.ues, expected / rates.by_record[risk.record]};
  if (risk.first_day) shares.first_day += {tally.ues, expected / rates.first_day};
}

// Each UE goes to the parts that were present, in proportion to their rates. In the week after a
// UE, the next one is a repeat and says nothing of the scores. The nodes with evidence have
// `kind_factor` times the fleet's background.
Shares share_out(const Experience& seen, const Rates& rates, double kind_factor, Shares shares) {
  const double background = rates.background * kind_factor;
  for (const auto& [risk, tally] : seen) {
    const double event = rates.from_event(risk);
    const double record = rates.from_record(risk);
    const double per_rate = tally.ues / (background + event + record);
    share_to_record(risk, {per_rate * record, tally.hours}, rates, shares);
    shares.background.ues += per_rate * background;
    if (risk.ue_age == 0) continue;
    shares.events[risk.event_age][risk.score_bin] += {per_rate * event, tally.hours};
  }
  return shares;
}

void fit_records(const Shares& shares, Rates& rates) {
  rates.background = shares.background.ues / shares.background.hours;
  fit_ages(kBurst, shares.ues, rates.after_ue);
  fit_ages(kEarlierUe, shares.ues, rates.after_ue);
}

void fit_factors(const Shares& shares, Rates& rates) {
  for (std::size_t i = 0; i < kRecords; ++i) {
    const Tally seen = shares.records[i];
    rates.by_record[i] = kRecordShape[i] * departure(seen.ues, seen.hours * kRecordShape[i]);
  }
  rates.first_day = (shares.first_day.ues + 1) / (shares.first_day.hours + 1 / kFirstDay);
}

// The published rate weighs as kPublishedWeight or a month of these nodes, whichever is less.
Tally with_published(CauseKind cause, double rate, double nodes, Duration watched) {
  const double hours = std::min(kPublishedWeight[cause] / rate, node_hours(nodes, Days(30)).value);
  return {rate * hours, hours + node_hours(nodes, watched).value};
}

// Where the kind of some nodes is known, those stand for the rest.
double published_rate(CauseKind cause, const ByNodeKind<KindTally>& fleet) {
  // A node that is said to have no GPU may have one all the same.
  constexpr double kLeast = 1e-9;
  const ByNodeKind<double>& rates = kPublished[cause];
  const double cpus = fleet[NodeKind::cpu].nodes;
  const double gpus = fleet[NodeKind::gpu].nodes;
  if (cpus + gpus == 0) return rates[NodeKind::unknown];
  return std::max(kLeast,
                  (cpus * rates[NodeKind::cpu] + gpus * rates[NodeKind::gpu]) / (cpus + gpus));
}

// Each known kind's rate over their mean.
ByNodeKind<double> kind_factors(CauseKind cause, const ByNodeKind<KindTally>& fleet,
                                Duration watched) {
  ByNodeKind<double> factors{{1, 1, 1}};
  const double cpus = fleet[NodeKind::cpu].nodes;
  const double gpus = fleet[NodeKind::gpu].nodes;
  if (cpus == 0 || gpus == 0) return factors;
  for (const NodeKind kind : {NodeKind::cpu, NodeKind::gpu}) {
    const Tally seen = with_published(cause, kPublished[cause][kind], fleet[kind].nodes, watched);
    factors[kind] = (seen.ues + fleet[kind].ues) / seen.hours;
  }
  const double mean =
      (cpus * factors[NodeKind::cpu] + gpus * factors[NodeKind::gpu]) / (cpus + gpus);
  for (const NodeKind kind : {NodeKind::cpu, NodeKind::gpu}) factors[kind] /= mean;
  return factors;
}

}  // namespace

Rates fit_rates(CauseKind cause, const Experience& experience, const ByNodeKind<KindTally>& fleet,
                Duration watched, const EventTallies& borrowed) {
  Rates rates;
  rates.by_kind = kind_factors(cause, fleet, watched);
  rates.by_record = kRecordShape;
  rates.first_day = kFirstDay;
  double nodes = 0;
  double with_evidence = 1;
  double their_factors = 1;
  for (const NodeKind kind : kNodeKinds) {
    nodes += fleet[kind].nodes;
    with_evidence += fleet[kind].with_evidence;
    their_factors += fleet[kind].with_evidence * rates.by_kind[kind];
  }
  const Tally all = with_published(cause, published_rate(cause, fleet), nodes, watched);
  const Shares before_ues{all, borrowed};

  Shares shares = before_ues;
  for (int round = 0; round <= kSharingRounds; ++round) {
    const EventTallies fitted = shares.events;
    if (round > 0) shares = share_out(experience, rates, their_factors / with_evidence, before_ues);
    // Fitted at once, the rates and their factors would each make up for the same error.
    if (round % 2 == 1) {
      fit_factors(shares, rates);
    } else {
      fit_records(shares, rates);
    }
    // In a log with no corrected errors, every round would fit the same tallies.
    const bool same = std::equal(fitted.begin(), fitted.begin() + kAges, shares.events.begin());
    if (cause == CauseKind::other || (round > 0 && same)) continue;
    fit_events(kFreshEvent, shares.events, rates);
    fit_events(kStaleEvent, shares.events, rates);
  }
  double ues = 0;
  double repeats = 0;
  for (const auto& [risk, tally] : experience) (risk.ue_age == 0 ? repeats : ues) += tally.ues;
  rates.fleet = (all.ues + ues) / all.hours;
  rates.with_repeats = rates.fleet + repeats / all.hours;
  rates.proven = ues >= kProvenFrom;
  // A site that drains after a UE sees no repeats, and such a node is no safer for that.
  rates.after_ue[0] = std::max(rates.after_ue[0], std::min(rates.after_ue[1], kBurst.rate));
  rates.first_day = std::max(rates.first_day, 1.0);
  return rates;
}

EventTallies lend(const Experience& experience, const Rates& rates) {
  constexpr Tally kMostLent{2, 10'000};
  EventTallies lent = share_out(experience, rates, 1, {}).events;
  for (ByScore<Tally>& bins : lent) {
    const Tally sum = total(bins);
    const double scale = 1 / std::max({1.0, sum.ues / kMostLent.ues, sum.hours / kMostLent.hours});
    for (Tally& bin : bins) bin = {bin.ues * scale, bin.hours * scale};
  }
  return lent;
}

}  // namespace ueguard

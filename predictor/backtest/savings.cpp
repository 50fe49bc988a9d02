#include "predictor/backtest/savings.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "predictor/learn/random.hpp"

namespace ueguard {
namespace {

struct NodeStake {
  double saved = 0;
  double unguarded = 0;
};

// A Bayesian bootstrap over the nodes that failed, since one node's UEs are not independent. The
// weights are not normalised: the number of UEs is uncertain too, while the overhead is paid
// anyway.
std::vector<double> resampled_percents(const std::map<NodeId, NodeStake>& nodes, double overhead) {
  constexpr std::size_t kResamples = 2000;
  Random random(1);
  std::vector<double> percents;
  while (percents.size() < kResamples) {
    NodeStake sum{-overhead, 0};
    for (const auto& [node, stake] : nodes) {
      const double weight = random.exponential(1);
      sum = {sum.saved + weight * stake.saved, sum.unguarded + weight * stake.unguarded};
    }
    percents.push_back(100 * sum.saved / sum.unguarded);
  }
  std::sort(percents.begin(), percents.end());
  return percents;
}

}  // namespace

Saving Savings::of(const PolicyOutcome& outcome, Policy over) const {
  const PolicyOutcome& none = replay_[Policy::none];
  const PolicyOutcome& base = replay_[over];
  const double unguarded = none.lost().value;
  if (unguarded <= 0) return {NAN, NAN, NAN, NAN};
  const double share = (base.lost() - outcome.lost()).value / unguarded;

  // The error of a ratio of means is that of the mean of these residuals.
  std::vector<double> residuals;
  for (std::size_t i = 0; i < none.by_placement.size(); ++i) {
    residuals.push_back(base.by_placement[i] - outcome.by_placement[i] -
                        share * none.by_placement[i]);
  }
  std::map<NodeId, NodeStake> nodes;
  for (std::size_t ue = 0; ue < ues_.size(); ++ue) {
    nodes[ues_[ue].node].saved += (base.to_ues[ue] - outcome.to_ues[ue]).value;
    nodes[ues_[ue].node].unguarded += none.to_ues[ue].value;
  }
  const std::vector<double> percents =
      resampled_percents(nodes, (outcome.overhead - base.overhead).value);
  const std::size_t tail = percents.size() / 20;
  return {100 * share, 100 * standard_error(residuals) / unguarded, percents[tail],
          percents[percents.size() - 1 - tail]};
}

double standard_error(const std::vector<double>& values) {
  if (values.size() < 2) return NAN;
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (values.size() - 1) / values.size());
}

}  // namespace ueguard

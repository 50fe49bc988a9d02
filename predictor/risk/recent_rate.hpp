// How a fleet's recent rate of failures compares with its long-run rate.
#pragma once

#include <array>

#include "predictor/risk/hazard_rates.hpp"

namespace ueguard {

// Each `long_run` is that of the whole fleet.
struct RecentRate {
  // The fleet's failures and hours, fading at three speeds, the slowest first.
  std::array<Tally, 3> spans{};
  // That the rate changes, against that it is steady. Where it is, following it only adds noise.
  double log_odds = 0;
  // The recent rate over the long-run rate, at the end of the last pass().
  double foretold = 1;

  void keep(State& state) { state(spans, log_odds, foretold); }
  // `ago` is how long before the end of the last pass() it came.
  void add_failure(Duration ago);
  // The nodes' own evidence foretold `load` times the fleet's usual number of failures meanwhile.
  // Those are no trend, since their hazards have them already.
  void pass(Duration watched, double load, Hazard long_run);
  double trend(Hazard long_run) const;
};

}  // namespace ueguard

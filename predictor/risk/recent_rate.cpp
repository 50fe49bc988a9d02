#include "predictor/risk/recent_rate.hpp"

#include <algorithm>
#include <cmath>

namespace ueguard {
namespace {

struct RecentSpan {
  // A failure weighs 1/e after this long.
  double days;
  // The rate of the next longer span weighs as so many failures.
  double weight;
};
constexpr std::array<RecentSpan, 3> kRecentSpans{{{90, 2}, {14, 3}, {2, 6}}};

// So that a few failures can overturn what years have shown.
constexpr double kLeastLogOdds = -2;
constexpr double kMostLogOdds = 6;

double fading(const RecentSpan& span, Duration time) {
  return std::exp(-to_hours(time) / 24 / span.days);
}

double recent_over(Hazard long_run, const std::array<Tally, 3>& spans) {
  double rate = long_run.value;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const double weight = kRecentSpans[i].weight;
    rate = (spans[i].ues + weight) / (spans[i].hours + weight / rate);
  }
  return rate / long_run.value;
}

}  // namespace

void RecentRate::add_failure(Duration ago) {
  log_odds += std::log(foretold);
  for (std::size_t i = 0; i < spans.size(); ++i) spans[i].ues += fading(kRecentSpans[i], ago);
}

void RecentRate::pass(Duration watched, double load, Hazard long_run) {
  const double hours = load * to_hours(watched);
  for (std::size_t i = 0; i < spans.size(); ++i) {
    // The failures since the last pass fade with the rest, and so do their hours.
    const double kept = fading(kRecentSpans[i], watched);
    spans[i] = {spans[i].ues * kept, (spans[i].hours + hours) * kept};
  }
  if (long_run.value == 0) return;
  log_odds =
      std::clamp(log_odds - (foretold - 1) * long_run.value * hours, kLeastLogOdds, kMostLogOdds);
  foretold = recent_over(long_run, spans);
}

double RecentRate::trend(Hazard long_run) const {
  return 1 + (recent_over(long_run, spans) - 1) / (1 + std::exp(-log_odds));
}

}  // namespace ueguard

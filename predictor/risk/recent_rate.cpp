#include "predictor/risk/recent_rate.hpp"

#include <cmath>

namespace ueguard {
namespace {

struct RecentSpan {
  // A failure weighs 1/e after this long.
  double days;
  // The rate of the next longer span weighs as so many failures.
  double weight;
};
constexpr std::array<RecentSpan, 3> kRecentSpans{{{90, 4}, {14, 4}, {2, 6}}};

double fading(const RecentSpan& span, Duration time) {
  return std::exp(-to_hours(time) / 24 / span.days);
}

}  // namespace

void RecentRate::add_failure(Duration ago) {
  for (std::size_t i = 0; i < spans.size(); ++i) spans[i].ues += fading(kRecentSpans[i], ago);
}

void RecentRate::pass(Duration watched, double load) {
  for (std::size_t i = 0; i < spans.size(); ++i) {
    // The failures since the last pass fade with the rest, and so do their hours.
    const double kept = fading(kRecentSpans[i], watched);
    spans[i] = {spans[i].ues * kept, (spans[i].hours + load * to_hours(watched)) * kept};
  }
}

double RecentRate::trend(Hazard long_run) const {
  double rate = long_run.value;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const double weight = kRecentSpans[i].weight;
    rate = (spans[i].ues + weight) / (spans[i].hours + weight / rate);
  }
  return rate / long_run.value;
}

}  // namespace ueguard

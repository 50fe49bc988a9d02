// A review as a textfile for Prometheus' node_exporter.
#pragma once

#include <string>

#include "predictor/engine/event_counter.hpp"
#include "predictor/engine/review.hpp"

namespace ueguard {

std::string format_metrics(const Review& review, const EventCounts& events);

}  // namespace ueguard

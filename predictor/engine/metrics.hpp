// A review as a textfile for Prometheus' node_exporter.
#pragma once

#include <string>

#include "predictor/engine/review.hpp"

namespace ueguard {

std::string format_metrics(const Review& review);

}  // namespace ueguard

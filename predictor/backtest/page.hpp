// A backtest as one HTML page that needs no script and no other file.
#pragma once

#include <string>

#include "predictor/backtest/findings.hpp"

namespace ueguard {

std::string page_of(const Backtest& backtest, const BacktestFindings& findings);

}  // namespace ueguard

// One self-contained HTML page: which structures are fragile and when, and what the model makes of
// it.
#pragma once

#include <string>

#include "predictor/fault/study.hpp"

namespace ueguard {

// `campaign` has every kind of fault, and `studied` the one that `study` is of.
std::string fault_page(const FaultEvidence& campaign, const FaultEvidence& studied,
                       const Study& study);

// One sentence.
std::string describe(const Survival& survival, fault_kind kind);

// "99.2% (98.7 to 99.5)"
std::string with_interval(const Share& share);

}  // namespace ueguard

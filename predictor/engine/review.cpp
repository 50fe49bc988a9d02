#include "predictor/engine/review.hpp"

#include <fmt/core.h>

namespace ueguard {
namespace {

// More failures than this mean that the controller is away, and each further call would stall.
constexpr std::size_t kMostFailures = 5;

}  // namespace

void Review::record(Decision decision) {
  decision.time = now;
  decision.model = risk.model_name();
  store.add_decision(decision);
  ++ledger.totals[decision.action];
  const std::string subject = decision.job.empty() ? decision.node : "job " + decision.job;
  log.info(fmt::format("{}{}{}: {}", decision.action, subject.empty() ? "" : " ", subject,
                       decision.reason));
}

void Review::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const CorruptStore&) {
    throw;
  } catch (const Error& error) {
    failures.emplace_back(error.what());
    if (failures.size() > kMostFailures) throw;
  }
}

}  // namespace ueguard

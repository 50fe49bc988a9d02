#include "predictor/policy/action.hpp"

#include <array>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::array<std::string_view, 15> kActionNames{"checkpoint",   "would-checkpoint",
                                                        "unanswered",   "drain",
                                                        "keep-drained", "would-drain",
                                                        "drain-held",   "undrain",
                                                        "resumed",      "dismissed",
                                                        "breaker",      "grade",
                                                        "unhealthy",    "check",
                                                        "hand-over"};
constexpr std::array<std::string_view, 7> kReasonNames{
    "risk", "ue", "node-drained", "faded", "no-report", "admin", "burst"};

}  // namespace

std::string_view name_of(ActionType type) {
  return kActionNames.at(static_cast<std::size_t>(type));
}

std::string_view name_of(Reason reason) {
  return kReasonNames.at(static_cast<std::size_t>(reason));
}

std::optional<ActionType> parse_action_type(std::string_view name) {
  return parse_name<ActionType>(kActionNames, name);
}

}  // namespace ueguard

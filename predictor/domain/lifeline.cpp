#include "predictor/domain/lifeline.hpp"

#include "predictor/domain/text.hpp"
#include "predictor/domain/token.hpp"

namespace ueguard {
namespace {

constexpr std::string_view kStatePrefix = "state: ";

}  // namespace

std::string format_state(const EngineState& state) {
  Token token;
  token.set("checkpoint", name_of(state.checkpoint));
  token.set("steer", name_of(state.steer));
  if (state.steer_above) token.set("above", format_number(state.steer_above->value, 9));
  if (state.features_published) token.set("published");
  return std::string(kStatePrefix) + token.text();
}

std::optional<EngineState> parse_state(std::string_view line) {
  const auto token = starts_with(line, kStatePrefix) ? Token::find(line) : std::nullopt;
  if (!token) return std::nullopt;
  EngineState state;
  state.checkpoint = parse_mode(token->get("checkpoint").value_or("")).value_or(Mode::off);
  state.steer = parse_mode(token->get("steer").value_or("")).value_or(Mode::off);
  if (const auto above = parse_number(token->get("above").value_or(""))) {
    state.steer_above = NodeHours{*above};
  }
  state.features_published = token->get("published").has_value();
  return state;
}

}  // namespace ueguard

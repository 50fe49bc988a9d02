#include "predictor/domain/event.hpp"

#include <array>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::array<std::string_view, 4> kKindNames{"ce", "ue", "ue_warning", "boot"};

}  // namespace

std::string_view name_of(Kind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

std::optional<Kind> parse_kind(std::string_view name) { return parse_name<Kind>(kKindNames, name); }

}  // namespace ueguard

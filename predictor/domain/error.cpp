#include "predictor/domain/error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace ueguard {

InputError::InputError(std::string_view file, std::size_t line, std::string_view cause)
    : Error(line == 0 ? fmt::format("{}: {}", file, cause)
                      : fmt::format("{}:{}: {}", file, line, cause)) {}

Error system_failure(std::string_view what) {
  return Error(fmt::format("{}: {}", what, std::generic_category().message(errno)));
}

}  // namespace ueguard

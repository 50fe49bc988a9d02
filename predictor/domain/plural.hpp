// A number and its noun, for messages.
#pragma once

#include <cstdint>
#include <string>

namespace ueguard {

// "1 node", "2 nodes".
inline std::string count_of(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

}  // namespace ueguard

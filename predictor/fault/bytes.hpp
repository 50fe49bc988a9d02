// A plain struct as the bytes of a message or a file, and back.
#pragma once

#include <cstring>
#include <string_view>

namespace ueguard {

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Plain>
Plain from_bytes(std::string_view bytes) {
  Plain value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace ueguard

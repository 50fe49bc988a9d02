// Asking for memory ahead of its use, so that the processor waits for many places at once.
#pragma once

#include <cstddef>

namespace ueguard {

template <typename Object>
void prefetch_whole(const Object* object) {
  constexpr std::size_t kCacheLine = 64;
  const char* const bytes = reinterpret_cast<const char*>(object);
  for (std::size_t at = 0; at < sizeof(Object); at += kCacheLine) __builtin_prefetch(bytes + at, 1);
  __builtin_prefetch(bytes + sizeof(Object) - 1, 1);
}

}  // namespace ueguard

// A set of keys in a few bytes each. It knows every key that it was made of, and by chance others.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ueguard {

// One stranger in 100,000 passes. Past 21,000 different keys the filter stays at 64 KiB and more
// pass. Its bytes are part of the store's format.
std::string bloom_filter_of(std::vector<std::uint64_t> keys);

bool passes_filter(std::uint64_t key, std::string_view filter);

}  // namespace ueguard

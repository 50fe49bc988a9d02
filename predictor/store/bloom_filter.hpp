// A set of keys in a few bytes each. It knows every key that it was made of, and by chance others.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ueguard {

// One stranger in 100,000 passes, unless the filter would need more than `most_bytes` for that. Its
// bytes are part of the store's format.
std::string bloom_filter_of(std::vector<std::uint64_t> keys, std::size_t most_bytes);

bool passes_filter(std::uint64_t key, std::string_view filter);

}  // namespace ueguard

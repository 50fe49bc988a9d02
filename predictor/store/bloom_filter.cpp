#include "predictor/store/bloom_filter.hpp"

#include <algorithm>

namespace ueguard {
namespace {

constexpr std::size_t kBytesOfKey = 3;

// A filter's first byte says how many bits a key sets. This is the place of one, by SplitMix64.
std::size_t bit_of(std::uint64_t key, unsigned probe, std::size_t bytes) {
  key += (probe + 1) * 0x9e3779b97f4a7c15;
  key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
  key = (key ^ key >> 27) * 0x94d049bb133111eb;
  return 8 + (key ^ key >> 31) % (8 * (bytes - 1));
}

}  // namespace

std::string bloom_filter_of(std::vector<std::uint64_t> keys, std::size_t most_bytes) {
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  if (keys.empty()) return {};
  const std::size_t bytes = std::min(kBytesOfKey * keys.size(), most_bytes);
  // It does best with about half of its bits set.
  const unsigned probes = std::max<std::size_t>(5 * bytes / keys.size(), 1);
  std::string filter(1 + bytes, '\0');
  filter[0] = static_cast<char>(probes);
  for (const std::uint64_t key : keys) {
    for (unsigned probe = 0; probe < probes; ++probe) {
      const std::size_t bit = bit_of(key, probe, filter.size());
      filter[bit / 8] |= 1 << bit % 8;
    }
  }
  return filter;
}

bool passes_filter(std::uint64_t key, std::string_view filter) {
  if (filter.size() < 2) return false;
  for (unsigned probe = 0; probe < static_cast<unsigned char>(filter[0]); ++probe) {
    const std::size_t bit = bit_of(key, probe, filter.size());
    if ((filter[bit / 8] >> bit % 8 & 1) == 0) return false;
  }
  return true;
}

}  // namespace ueguard

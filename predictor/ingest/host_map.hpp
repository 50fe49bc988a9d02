// A map from hosts' names that is searched for every kernel line of a log.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ueguard::ingest {

// Open addressing on a 64-bit hash, which stands for the name: one cache line for each search.
template <class Value>
class HostMap {
 public:
  Value& operator[](std::string_view name) {
    if (2 * names_.size() >= places_.size()) grow();
    const std::uint64_t hash = hash_of(name);
    Place& place = places_[search(hash)];
    if (place.hash == 0) names_.emplace_back(name);
    place.hash = hash;
    return place.value;
  }

  // Calls `visit` with each name and value, in the order in which they came.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const std::string& name : names_) visit(name, places_[search(hash_of(name))].value);
  }

 private:
  struct Place {
    std::uint64_t hash = 0;
    Value value{};
  };

  static std::uint64_t hash_of(std::string_view name) {
    return XXH3_64bits(name.data(), name.size()) | std::uint64_t{1} << 63;
  }

  std::size_t search(std::uint64_t hash) const {
    const std::size_t mask = places_.size() - 1;
    std::size_t at = hash & mask;
    while (places_[at].hash != hash && places_[at].hash != 0) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    const std::size_t size = places_.empty() ? 4 : 4 * places_.size();
    for (const Place& place : std::exchange(places_, std::vector<Place>(size))) {
      if (place.hash != 0) places_[search(place.hash)] = place;
    }
  }

  std::vector<std::string> names_;
  std::vector<Place> places_;
};

}  // namespace ueguard::ingest

#include "predictor/learn/bootstrap.hpp"

#include <algorithm>

namespace ueguard {

Classes classes_of(const Dataset& data) {
  Classes classes;
  for (std::size_t row = 0; row < data.size(); ++row) classes[data.label(row)].push_back(row);
  return classes;
}

std::vector<std::uint32_t> draw_plain(std::size_t rows, Random& random) {
  std::vector<std::uint32_t> draws(rows);
  for (std::size_t i = 0; i < rows; ++i) ++draws[random.below(rows)];
  return draws;
}

std::vector<std::uint32_t> draw_level(const Classes& classes, Random& random) {
  const std::size_t rows = classes[0].size() + classes[1].size();
  const std::size_t smaller = std::min(classes[0].size(), classes[1].size());
  if (smaller == 0) return draw_plain(rows, random);
  std::vector<std::uint32_t> draws(rows);
  for (const std::vector<std::uint32_t>& members : classes) {
    for (std::size_t i = 0; i < smaller; ++i) ++draws[members[random.below(members.size())]];
  }
  return draws;
}

}  // namespace ueguard

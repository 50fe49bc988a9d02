#include "predictor/learn/bootstrap.hpp"

#include <algorithm>

namespace ueguard {
namespace {

std::vector<std::uint32_t> draw_at_most(std::size_t most, const Classes& classes, Random& random) {
  std::vector<std::uint32_t> draws(classes[0].size() + classes[1].size());
  for (const std::vector<std::uint32_t>& members : classes) {
    for (std::size_t i = 0; i < std::min(most, members.size()); ++i)
      ++draws[members[random.below(members.size())]];
  }
  return draws;
}

}  // namespace

Classes classes_of(const Dataset& data) {
  Classes classes;
  for (std::size_t row = 0; row < data.size(); ++row) classes[data.label(row)].push_back(row);
  return classes;
}

std::array<double, 2> class_weights(const Dataset& data) {
  std::array<double, 2> weights{};
  for (std::size_t row = 0; row < data.size(); ++row) weights[data.label(row)] += data.weight(row);
  return weights;
}

std::vector<std::uint32_t> draw_plain(std::size_t rows, Random& random) {
  std::vector<std::uint32_t> draws(rows);
  for (std::size_t i = 0; i < rows; ++i) ++draws[random.below(rows)];
  return draws;
}

std::vector<std::uint32_t> draw_each_class(const Classes& classes, Random& random) {
  return draw_at_most(SIZE_MAX, classes, random);
}

std::vector<std::uint32_t> draw_level(const Classes& classes, Random& random) {
  const std::size_t smaller = std::min(classes[0].size(), classes[1].size());
  return draw_at_most(smaller == 0 ? SIZE_MAX : smaller, classes, random);
}

}  // namespace ueguard

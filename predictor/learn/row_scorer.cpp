#include "predictor/learn/row_scorer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace ueguard {
namespace {

constexpr std::uint32_t kSignBit = 1U << 31;
constexpr std::size_t kTreesTogether = 128;

std::uint32_t pack_leaf(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits | kSignBit;
}

float unpack_leaf(std::uint32_t bits) {
  bits &= ~kSignBit;
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace

RowScorer::RowScorer(const std::vector<Tree>& trees) {
  for (const Tree& tree : trees) {
    const std::size_t first = splits_.size(), count = tree.splits.size();
    const auto place = [&](std::uint32_t node) -> std::uint32_t {
      return node < count ? first + node : pack_leaf(tree.leaves[node - count]);
    };
    roots_.push_back(place(0));
    for (Split split : tree.splits) {
      for (std::uint32_t& child : split.children) child = place(child);
      splits_.push_back(split);
    }
  }
}

double RowScorer::score(const float* row) const {
  const Split* const splits = splits_.data();
  std::array<std::uint32_t, kTreesTogether> places, descending;
  double sum = 0;
  for (std::size_t first = 0; first < roots_.size(); first += kTreesTogether) {
    const std::size_t count = std::min(kTreesTogether, roots_.size() - first);
    std::size_t left = 0;
    const auto arrive = [&](std::uint32_t tree, std::uint32_t place) {
      places[tree] = place;
      descending[left] = tree;
      left += ~place >> 31;
    };
    for (std::size_t tree = 0; tree < count; ++tree) arrive(tree, roots_[first + tree]);
    while (left > 0) {
      const std::size_t level = std::exchange(left, 0);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < level; ++i) {
        const std::uint32_t tree = descending[i];
        arrive(tree, splits[places[tree]].child_for(row));
      }
    }
    for (std::size_t tree = 0; tree < count; ++tree) sum += unpack_leaf(places[tree]);
  }
  return sum / static_cast<double>(roots_.size());
}

}  // namespace ueguard

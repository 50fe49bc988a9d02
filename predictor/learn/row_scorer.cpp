#include "predictor/learn/row_scorer.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace ueguard {
namespace {

constexpr std::size_t kTreesTogether = 128;
// Setting aside the trees that have reached a leaf costs more than letting them idle a little.
constexpr int kLevelsBetweenChecks = 3;
constexpr std::size_t kTreesInRegisters = 8;

void descend(const Split* nodes, const float* row, std::uint32_t* places) {
  std::uint32_t at[kTreesInRegisters];
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kTreesInRegisters; ++i) at[i] = places[i];
#pragma GCC unroll 8
  for (int level = 0; level < kLevelsBetweenChecks; ++level) {
#pragma GCC unroll 8
    for (std::uint32_t& place : at) place = nodes[place].child_for(row);
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kTreesInRegisters; ++i) places[i] = at[i];
}

}  // namespace

RowScorer::RowScorer(const std::vector<Tree>& trees) {
  for (const Tree& tree : trees) first_leaf_ += tree.splits.size();
  nodes_.resize(first_leaf_);
  std::unordered_map<float, std::uint32_t> leaves;
  std::uint32_t first = 0;
  for (const Tree& tree : trees) {
    const std::size_t count = tree.splits.size();
    const auto place = [&](std::uint32_t node) {
      if (node < count) return first + node;
      const auto [leaf, is_new] = leaves.try_emplace(tree.leaves[node - count], nodes_.size());
      if (is_new) nodes_.push_back({{leaf->second, leaf->second}, leaf->first, 0});
      return leaf->second;
    };
    roots_.push_back(place(0));
    for (std::size_t node = 0; node < count; ++node) {
      Split split = tree.splits[node];
      for (std::uint32_t& child : split.children) child = place(child);
      nodes_[first + node] = split;
    }
    first += count;
  }
}

double RowScorer::score(const float* row) const {
  const Split* const nodes = nodes_.data();
  // The first two list the trees that are still descending; the last is by tree. The places past
  // the list's end descend too, to no effect, so they must be nodes.
  std::array<std::uint32_t, kTreesTogether> trees, places{}, reached;
  double sum = 0;
  for (std::size_t first = 0; first < roots_.size(); first += kTreesTogether) {
    const std::size_t count = std::min(kTreesTogether, roots_.size() - first);
    std::iota(trees.begin(), trees.end(), 0);
    std::copy_n(roots_.begin() + first, count, places.begin());
    for (std::size_t left = count; left > 0;) {
      for (std::size_t i = 0; i < left; i += kTreesInRegisters) descend(nodes, row, &places[i]);
      const std::size_t before = std::exchange(left, 0);
      for (std::size_t i = 0; i < before; ++i) {
        const std::uint32_t tree = trees[i], place = places[i];
        trees[left] = tree;
        places[left] = reached[tree] = place;
        left += place < first_leaf_ ? 1 : 0;
      }
    }
    for (std::size_t tree = 0; tree < count; ++tree) sum += nodes[reached[tree]].threshold;
  }
  return sum / static_cast<double>(roots_.size());
}

}  // namespace ueguard

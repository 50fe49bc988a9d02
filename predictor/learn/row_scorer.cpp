#include "predictor/learn/row_scorer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "predictor/learn/forest_file.hpp"

namespace ueguard {
namespace {

static_assert(kMostFeatures - 1 <= UINT16_MAX);

constexpr std::size_t kTreesTogether = 128;
// Setting aside the trees that have reached a leaf costs more than letting them idle a little.
constexpr int kLevelsBetweenChecks = 4;
constexpr std::size_t kTreesInRegisters = 8;

// A node is one word, to be one load. Of its children, the second is for values below the
// threshold.
std::uint64_t make_node(std::uint32_t threshold, std::uint64_t children) {
  return children << 32 | threshold;
}
std::uint32_t threshold_of(std::uint64_t node) { return static_cast<std::uint32_t>(node); }
std::size_t children_of(std::uint64_t node) { return node >> 32; }

template <class To, class From>
To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// It rises with `value`, and compares in fewer instructions. Both zeros give the same, and an
// unknown value more than infinity.
std::uint32_t ordinal_of(float value) {
  constexpr std::int32_t kInfinity = 0x7f80'0000;
  const auto bits = same_bits<std::int32_t>(value);
  const std::int32_t size = bits & INT32_MAX;
  return static_cast<std::uint32_t>(bits < 0 && size <= kInfinity ? -size : size) ^ 1U << 31;
}

// Runs of a fixed length become vector instructions.
void take_ordinals(const float* __restrict row, std::size_t width, std::uint32_t* __restrict to) {
  constexpr std::size_t kRun = 4;
  for (; width >= kRun; width -= kRun, row += kRun, to += kRun) {
    for (std::size_t i = 0; i < kRun; ++i) to[i] = ordinal_of(row[i]);
  }
  std::transform(row, row + width, to, ordinal_of);
}

void descend(const std::uint64_t* nodes, const std::uint16_t* features, const std::uint32_t* row,
             std::uint32_t* places) {
  std::size_t at[kTreesInRegisters];
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kTreesInRegisters; ++i) at[i] = places[i];
#pragma GCC unroll 8
  for (int level = 0; level < kLevelsBetweenChecks; ++level) {
#pragma GCC unroll 8
    for (std::size_t& place : at) {
      const std::uint64_t node = nodes[place];
      place = children_of(node) + std::size_t{row[features[place]] < threshold_of(node)};
    }
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kTreesInRegisters; ++i) places[i] = at[i];
}

}  // namespace

RowScorer::RowScorer(const std::vector<Tree>& trees, std::size_t width) : width_(width) {
  std::size_t size = 0;
  std::map<std::uint32_t, std::uint32_t> ends;
  for (const Tree& tree : trees) {
    roots_.push_back(size);
    size += 2 * (1 + tree.splits.size());
    for (const float leaf : tree.leaves) ends.try_emplace(same_bits<std::uint32_t>(leaf));
  }
  first_end_ = size;
  nodes_.resize(size + 2 * ends.size());
  features_.resize(nodes_.size());
  for (auto& [value, end] : ends) {
    end = std::exchange(size, size + 2);
    nodes_[end] = nodes_[end + 1] = make_node(value, end);
  }
  for (std::size_t i = 0; i < trees.size(); ++i) add_tree(trees[i], roots_[i], ends);
}

void RowScorer::add_tree(const Tree& tree, std::uint32_t root,
                         const std::map<std::uint32_t, std::uint32_t>& ends) {
  const std::size_t splits = tree.splits.size();
  const auto pair_of = [root](std::size_t split) { return root + 2 * (1 + split); };
  const auto put = [&](std::size_t node, std::size_t place) {
    if (node < splits) {
      nodes_[place] = make_node(ordinal_of(tree.splits[node].threshold), pair_of(node));
      features_[place] = tree.splits[node].feature;
    } else {
      const auto value = same_bits<std::uint32_t>(tree.leaves[node - splits]);
      nodes_[place] = make_node(value, ends.at(value));
    }
  };
  put(0, root);
  for (std::size_t split = 0; split < splits; ++split) {
    put(tree.splits[split].children[1], pair_of(split));
    put(tree.splits[split].children[0], pair_of(split) + 1);
  }
}

double RowScorer::score(const float* row) const {
  thread_local std::vector<std::uint32_t> room;
  room.resize(width_);
  std::uint32_t* const ordinals = room.data();
  take_ordinals(row, width_, ordinals);
  const std::uint64_t* const nodes = nodes_.data();
  const std::uint32_t first_end = first_end_;
  // The first two list the trees that are still descending; the last is by tree. The places past
  // the list's end descend too, to no effect, so they must be nodes.
  std::array<std::uint32_t, kTreesTogether> trees, places{}, reached;
  double sum = 0;
  for (std::size_t first = 0; first < roots_.size(); first += kTreesTogether) {
    const std::size_t count = std::min(kTreesTogether, roots_.size() - first);
    std::iota(trees.begin(), trees.end(), 0);
    std::copy_n(roots_.begin() + first, count, places.begin());
    for (std::size_t left = count; left > 0;) {
      for (std::size_t i = 0; i < left; i += kTreesInRegisters) {
        descend(nodes, features_.data(), ordinals, &places[i]);
      }
      const std::size_t before = std::exchange(left, 0);
      for (std::size_t i = 0; i < before; ++i) {
        const std::uint32_t tree = trees[i], place = places[i];
        trees[left] = tree;
        places[left] = reached[tree] = place;
        left += children_of(nodes[place]) < first_end ? 1 : 0;
      }
    }
    for (std::size_t tree = 0; tree < count; ++tree) {
      sum += same_bits<float>(threshold_of(nodes[reached[tree]]));
    }
  }
  return sum / static_cast<double>(roots_.size());
}

}  // namespace ueguard

// One decision tree, numbered as Dlib numbers it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ueguard {

struct Split {
  // A row goes to the first if its value is below the threshold. So an unknown value goes to the
  // second, and an infinite threshold parts the known from the unknown.
  std::uint32_t children[2] = {0, 0};
  float threshold = 0;
  std::uint32_t feature = 0;

  std::uint32_t child_for(const float* row) const {
    return children[row[feature] < threshold ? 0 : 1];
  }
};

// The splits are numbered first, the root as 0 and each before its children; then the leaves.
struct Tree {
  std::vector<Split> splits;
  std::vector<float> leaves;
  // The weight of the training rows that reached each leaf.
  std::vector<float> leaf_weights;

  float value_for(const float* row) const {
    std::size_t node = 0;
    while (node < splits.size()) node = splits[node].child_for(row);
    return leaves[node - splits.size()];
  }
};

}  // namespace ueguard

// Trees compiled for one row at a time. All of them go down a level together, with no branch that
// depends on the row, so the processor neither guesses wrong nor waits for one node at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "predictor/learn/tree.hpp"

namespace ueguard {

class RowScorer {
 public:
  RowScorer(const std::vector<Tree>& trees, std::size_t width);

  // The mean of the leaves that the row reaches, added in the order of the trees, as Dlib does.
  double score(const float* row) const;

 private:
  // `ends` has the last pair for each leaf's bits.
  void add_tree(const Tree& tree, std::uint32_t root,
                const std::map<std::uint32_t, std::uint32_t>& ends);

  std::size_t width_;
  // Nodes lie in pairs, so that a step adds a comparison to a place: each tree has a pair for its
  // root, and one for the children of each split. A leaf has its value's bits as its threshold. It
  // leads to a pair of its like, past `first_end_`, which leads to itself.
  std::vector<std::uint64_t> nodes_;
  std::vector<std::uint16_t> features_;  // of `nodes_`
  std::uint32_t first_end_ = 0;
  std::vector<std::uint32_t> roots_;
};

}  // namespace ueguard

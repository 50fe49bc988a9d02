// Trees compiled for one row at a time. All of them go down a level together, with no branch that
// depends on the row, so the processor neither guesses wrong nor waits for one node at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "predictor/learn/tree.hpp"

namespace ueguard {

class RowScorer {
 public:
  explicit RowScorer(const std::vector<Tree>& trees);

  // The mean of the leaves that the row reaches, added in the order of the trees, as Dlib does.
  double score(const float* row) const;

 private:
  // The splits of all trees, then a node for each distinct leaf, which leads to itself and has its
  // value as its threshold.
  std::vector<Split> nodes_;
  std::uint32_t first_leaf_ = 0;
  std::vector<std::uint32_t> roots_;
};

}  // namespace ueguard

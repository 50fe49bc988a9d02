// Trees compiled for one row at a time. All of them go down a level together, with no branch that
// depends on the row, so the processor neither guesses wrong nor waits for one node at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "predictor/learn/tree.hpp"

namespace ueguard {

class RowScorer {
 public:
  // No leaf may be below zero.
  explicit RowScorer(const std::vector<Tree>& trees);

  // The mean of the leaves that the row reaches, added in the order of the trees, as Dlib does.
  double score(const float* row) const;

 private:
  // A root or child is the place of a split here or, with its sign bit set, a leaf's value.
  std::vector<Split> splits_;
  std::vector<std::uint32_t> roots_;
};

}  // namespace ueguard

// Trees compiled for many rows at a time. A set of rows is a block of bits, one a row. The set
// below each threshold is worked out once for all the trees; then a split parts the set that
// reaches it with a few vector instructions, however many rows are in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "predictor/learn/row_sets.hpp"
#include "predictor/learn/tree.hpp"

namespace ueguard {

class BlockScorer {
 public:
  BlockScorer(const std::vector<Tree>& trees, std::size_t width);

  // The mean of the leaves that each row reaches, added in the order of the trees, as Dlib does.
  void score(const float* rows, std::size_t count, double* scores) const;

 private:
  // The rows that reach a leaf with the i-th of the values end in set i.
  struct Program {
    std::vector<SetSplit> splits;
    std::vector<float> values;
    std::uint32_t root = 0;
  };

  void collect_thresholds(const std::vector<Tree>& trees);
  std::uint32_t test_of(const Split& split) const;
  Program compile(const Tree& tree);
  void run_tests(const float* rows, std::size_t count, RowSet* passed) const;

  // By feature: its distinct thresholds, ascending, and the number of its first test.
  std::vector<std::vector<float>> thresholds_;
  std::vector<std::uint32_t> first_test_;
  std::size_t tests_ = 0;
  std::vector<Program> programs_;
  std::size_t sets_ = 0;
};

}  // namespace ueguard

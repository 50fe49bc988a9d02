// Grows one regression tree from histograms of binned rows. On labels of 0 and 1, the split that
// most lowers the squared error is the one that most lowers Gini impurity.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "predictor/learn/bins.hpp"
#include "predictor/learn/random.hpp"
#include "predictor/learn/tree.hpp"

namespace ueguard {

// A row as one tree sees it. A leaf's value is the sum of its targets over the sum of its weights.
struct DrawnRow {
  float weight = 0;  // above zero
  float target = 0;  // above zero for a positive only
  std::uint32_t row = 0;
};

struct Growth {
  std::size_t depth = 0;  // 0 for no limit
  std::size_t smallest_split = 2;
  // So many are drawn for each split, and then as many again while none of them varies.
  std::size_t features_tried = 1;
  // Each feature is tried at one random cut alone.
  bool random_cuts = false;
};

// There must be a row.
Tree grow_tree(const Bins& bins, std::vector<DrawnRow> rows, const Growth& growth, Random& random);

}  // namespace ueguard

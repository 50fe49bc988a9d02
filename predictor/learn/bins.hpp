// A dataset with each value replaced by one of 256 bins, which is all that the tree grower sees.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "predictor/learn/dataset.hpp"

namespace ueguard {

class Bins {
 public:
  static constexpr std::size_t kMost = 256;

  struct View {
    const std::uint8_t* first;
    std::size_t row_step, feature_step;

    const std::uint8_t* column(std::size_t feature) const { return first + feature * feature_step; }
  };

  Bins(const Dataset& data, std::size_t threads);

  std::size_t width() const { return cuts_.size(); }
  // The bins are kept both ways: many rows are read quickest by column, and a few by row.
  View view_for(std::size_t rows) const {
    return rows * 16 > rows_ ? View{by_column_.data(), 1, rows_} : View{by_row_.data(), width(), 1};
  }
  // Cut i parts bin i from bin i + 1. The last is infinite, so the last bin is for the unknown.
  const std::vector<float>& cuts(std::size_t feature) const { return cuts_[feature]; }

 private:
  std::vector<std::vector<float>> cuts_;
  std::size_t rows_;
  std::vector<std::uint8_t> by_row_, by_column_;
};

}  // namespace ueguard

// A forest as bytes: a header, a dlib::random_forest_regression_function as Dlib writes it, and
// then the weights of the leaves.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/learn/tree.hpp"

namespace ueguard {

// "UEFOREST", a byte for the format's version, and the XXH64 of all that follows the header.
constexpr std::size_t kForestHeaderSize = 17;
constexpr std::size_t kMostFeatures = 65536;

struct GrownForest {
  std::size_t width = 0;
  std::vector<Tree> trees;
};

std::string write_forest(const GrownForest& forest);

// Whatever the bytes, it returns well-formed trees or throws an Error, in time and memory that are
// in proportion to their length.
GrownForest read_forest(std::string_view bytes);

}  // namespace ueguard

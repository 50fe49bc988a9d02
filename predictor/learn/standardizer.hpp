// Puts rows in the form that learners other than trees need: every value known, on one scale.
#pragma once

#include <cstddef>
#include <vector>

#include "predictor/learn/dataset.hpp"

namespace ueguard {

// A feature gives its signed logarithm, since counts are heavy-tailed, with its mean in the place
// of an unknown value; and another input says whether it was known. Each input then has mean 0 and
// variance 1, and those that never varied are left out.
class Standardizer {
 public:
  explicit Standardizer(const Dataset& data);

  std::vector<float> apply(const float* row) const;
  Dataset apply(const Dataset& data) const;

 private:
  struct Input {
    std::size_t feature = 0;
    bool says_unknown = false;
    double mean = 0;
    double deviation = 0;
  };

  std::vector<Input> inputs_;
};

}  // namespace ueguard

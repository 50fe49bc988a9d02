// Labelled rows of numbers to learn from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace ueguard {

// A value that is not known, which is not the same as zero.
constexpr float kUnknownValue = std::numeric_limits<float>::quiet_NaN();

class Dataset {
 public:
  explicit Dataset(std::size_t width) : width_(width) {}

  // Copies width() values. The weight is above zero.
  void add(const float* row, bool label, float weight = 1) {
    values_.insert(values_.end(), row, row + width_);
    labels_.push_back(label ? 1 : 0);
    weights_.push_back(weight);
    positives_ += label ? 1 : 0;
  }

  void reserve(std::size_t rows) {
    values_.reserve(rows * width_);
    labels_.reserve(rows);
    weights_.reserve(rows);
  }

  std::size_t width() const { return width_; }
  std::size_t size() const { return labels_.size(); }
  std::size_t positives() const { return positives_; }
  std::size_t negatives() const { return size() - positives_; }

  // Rows lie one after another, so row(0) is also the whole batch.
  const float* row(std::size_t index) const { return values_.data() + index * width_; }
  bool label(std::size_t index) const { return labels_[index] != 0; }
  float weight(std::size_t index) const { return weights_[index]; }
  const std::vector<std::uint8_t>& labels() const { return labels_; }

 private:
  std::size_t width_;
  std::size_t positives_ = 0;
  std::vector<float> values_;
  std::vector<std::uint8_t> labels_;
  std::vector<float> weights_;
};

}  // namespace ueguard

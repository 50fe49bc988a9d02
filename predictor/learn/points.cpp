#include "predictor/learn/points.hpp"

#include <algorithm>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "predictor/learn/points.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ueguard::HWY_NAMESPACE {

constexpr std::size_t kGroup = 16;

// Each lane adds in the same order, so every instruction set gives the same distances.
void measure_groups(const float* values, std::size_t width, const float* from,
                    std::vector<float>& distances) {
  const hwy::HWY_NAMESPACE::CappedTag<float, kGroup> floats;
  for (std::size_t point = 0; point < distances.size(); point += Lanes(floats)) {
    const float* column = values + point / kGroup * kGroup * width + point % kGroup;
    auto sum = Zero(floats);
    for (std::size_t i = 0; i < width; ++i) {
      const auto gap = Sub(LoadU(floats, column + i * kGroup), Set(floats, from[i]));
      sum = Add(sum, Mul(gap, gap));
    }
    StoreU(sum, floats, distances.data() + point);
  }
}

}  // namespace ueguard::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ueguard {
namespace {

using HWY_NAMESPACE::kGroup;

std::size_t in_whole_groups(std::size_t count) { return (count + kGroup - 1) / kGroup * kGroup; }

}  // namespace

HWY_EXPORT(measure_groups);

Points::Points(const Dataset& data, std::size_t count)
    : width_(data.width()), count_(count), values_(in_whole_groups(count) * width_) {
  for (std::size_t point = 0; point < count; ++point) {
    for (std::size_t i = 0; i < width_; ++i) {
      values_[(point / kGroup * width_ + i) * kGroup + point % kGroup] = data.row(point)[i];
    }
  }
}

std::vector<float> Points::squared_distances(const float* from) const {
  std::vector<float> distances(in_whole_groups(count_));
  HWY_DYNAMIC_DISPATCH(measure_groups)(values_.data(), width_, from, distances);
  distances.resize(count_);
  return distances;
}

std::vector<std::uint32_t> Points::nearest(const float* from, std::size_t count) const {
  const std::vector<float> distances = squared_distances(from);
  const auto nearer = [&](std::uint32_t a, std::uint32_t b) { return distances[a] < distances[b]; };
  std::vector<std::uint32_t> best;
  float farthest = std::numeric_limits<float>::infinity();
  for (std::uint32_t point = 0; point < count_; ++point) {
    if (distances[point] >= farthest) continue;
    best.insert(std::upper_bound(best.begin(), best.end(), point, nearer), point);
    if (best.size() > count) best.pop_back();
    if (best.size() == count) farthest = distances[best.back()];
  }
  return best;
}

}  // namespace ueguard
#endif

// Draws the rows that one member of an ensemble learns from.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "predictor/learn/dataset.hpp"
#include "predictor/learn/random.hpp"

namespace ueguard {

// The numbers of the negative rows, and of the positive ones.
using Classes = std::array<std::vector<std::uint32_t>, 2>;
Classes classes_of(const Dataset& data);
// The total weight of each.
std::array<double, 2> class_weights(const Dataset& data);

// How often each row is drawn, with replacement, in as many draws as there are rows.
std::vector<std::uint32_t> draw_plain(std::size_t rows, Random& random);

// The same, drawing from each class as often as it has rows, so that neither is left out.
std::vector<std::uint32_t> draw_each_class(const Classes& classes, Random& random);

// The same, drawing from each class as often as the smaller has rows. With one class it is plain.
std::vector<std::uint32_t> draw_level(const Classes& classes, Random& random);

}  // namespace ueguard

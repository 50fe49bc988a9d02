// Sets of rows as blocks of bits, and the block scorer's work on them. It uses the widest vectors
// that the processor turns out to have.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace ueguard {

// One cache line.
struct alignas(64) RowSet {
  static constexpr std::size_t kWords = 8;
  static constexpr std::size_t kRows = 64 * kWords;

  std::uint64_t words[kWords] = {};

  void add(std::size_t row) { words[row / 64] |= std::uint64_t{1} << row % 64; }
};

// Empties the set `from`: its rows that pass the test join `left`, and the others join `right`.
struct SetSplit {
  std::uint32_t test, from, left, right;
};

// A number for each row of a block.
using Ranks = std::array<std::uint32_t, RowSet::kRows>;

// Calls `take` with each feature that has `cuts`, and with how many of those, which ascend, its
// value in each of a block's rows is not below. That is all of them for an unknown value.
void rank_rows(const std::vector<std::vector<float>>& cuts, const float* rows, std::size_t count,
               const std::function<void(std::size_t feature, const Ranks&)>& take);

// Makes set i the rows whose rank is at most i, for each i below `top`, which is the highest rank.
// It uses set `top` as well.
void sets_by_rank(const Ranks& ranks, std::size_t rows, RowSet* sets, std::size_t top);

// `passed` holds, by test, the rows that pass it.
void part_sets(const std::vector<SetSplit>& splits, const RowSet* passed, RowSet* sets);

// Adds value i to the sum of each row in set i, and empties the set. No row is in two of them.
void add_values(const std::vector<float>& values, RowSet* sets, double* sums);

}  // namespace ueguard

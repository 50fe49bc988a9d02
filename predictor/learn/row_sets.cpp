#include "predictor/learn/row_sets.hpp"

#include <algorithm>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "predictor/learn/row_sets.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ueguard::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<std::uint64_t, RowSet::kWords>;

void sets_by_rank(const std::uint32_t* ranks, std::size_t rows, RowSet* sets, std::size_t top) {
  const Words words;
  std::fill(sets, sets + top, RowSet());
  // Across the words first: neighbours often share a rank, and would wait on each other.
  for (std::size_t bit = 0; bit < 64; ++bit) {
    const std::uint64_t mask = std::uint64_t{1} << bit;
    for (std::size_t word = 0, row = bit; row < rows; ++word, row += 64) {
      sets[ranks[row]].words[word] |= mask;
    }
  }
  for (std::size_t word = 0; word < RowSet::kWords; word += Lanes(words)) {
    auto so_far = Zero(words);
    for (std::size_t rank = 0; rank < top; ++rank) {
      so_far = Or(so_far, Load(words, sets[rank].words + word));
      Store(so_far, words, sets[rank].words + word);
    }
  }
}

void part_sets(const std::vector<SetSplit>& splits, const RowSet* passed, RowSet* sets) {
  const Words words;
  for (const SetSplit split : splits) {
    std::uint64_t* from = sets[split.from].words;
    std::uint64_t* left = sets[split.left].words;
    std::uint64_t* right = sets[split.right].words;
    HWY_UNROLL(4)
    for (std::size_t word = 0; word < RowSet::kWords; word += Lanes(words)) {
      const auto rows = Load(words, from + word);
      const auto pass = Load(words, passed[split.test].words + word);
      Store(Zero(words), words, from + word);
      Store(Or(Load(words, left + word), And(pass, rows)), words, left + word);
      Store(Or(Load(words, right + word), AndNot(pass, rows)), words, right + word);
    }
  }
}

void add_values(const std::vector<float>& values, RowSet* sets, double* sums) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    for (std::size_t word = 0; value != 0 && word < RowSet::kWords; ++word) {
      for (std::uint64_t bits = sets[i].words[word]; bits != 0; bits &= bits - 1) {
        sums[word * 64 + hwy::Num0BitsBelowLS1Bit_Nonzero64(bits)] += value;
      }
    }
    sets[i] = RowSet();
  }
}

}  // namespace ueguard::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ueguard {

HWY_EXPORT(sets_by_rank);
HWY_EXPORT(part_sets);
HWY_EXPORT(add_values);

void sets_by_rank(const std::uint32_t* ranks, std::size_t rows, RowSet* sets, std::size_t top) {
  HWY_DYNAMIC_DISPATCH(sets_by_rank)(ranks, rows, sets, top);
}

void part_sets(const std::vector<SetSplit>& splits, const RowSet* passed, RowSet* sets) {
  HWY_DYNAMIC_DISPATCH(part_sets)(splits, passed, sets);
}

void add_values(const std::vector<float>& values, RowSet* sets, double* sums) {
  HWY_DYNAMIC_DISPATCH(add_values)(values, sets, sums);
}

}  // namespace ueguard
#endif

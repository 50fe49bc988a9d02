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

// One feature's values in a block. The spare cache line keeps neighbouring columns from evicting
// each other.
using Column = std::array<float, RowSet::kRows + 16>;
// Several are taken at once, since they share the rows' cache lines.
using Columns = std::array<Column, 8>;

void take_columns(const float* values, std::size_t stride, std::size_t rows, std::size_t most,
                  Columns& columns) {
  for (std::size_t row = 0; row < rows; ++row, values += stride) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (i < most) columns[i][row] = values[i];
    }
  }
}

constexpr std::size_t kCutsInGroup = 16;
using Floats = hn::CappedTag<float, kCutsInGroup>;

// Ranks the values among the last cuts of the whole groups of `step`.
void rank_coarsely(const std::vector<float>& cuts, std::size_t step, const Column& column,
                   std::size_t rows, Ranks& ranks) {
  const Floats floats;
  const hn::RebindToUnsigned<Floats> counts;
  const std::size_t lanes = Lanes(floats);
  const auto groups = Set(counts, cuts.size() / step);
  for (std::size_t row = 0; row < rows; row += 4 * lanes) {
    const auto load = [&](std::size_t i)
                          HWY_ATTR { return LoadU(floats, &column[row + i * lanes]); };
    const auto a = load(0), b = load(1), c = load(2), d = load(3);
    auto rank_a = groups, rank_b = groups, rank_c = groups, rank_d = groups;
    for (std::size_t i = step - 1; i < cuts.size(); i += step) {
      // A true mask is -1.
      const auto below = [&](auto value) HWY_ATTR {
        return BitCast(counts, VecFromMask(floats, Lt(value, Set(floats, cuts[i]))));
      };
      rank_a = Add(rank_a, below(a));
      rank_b = Add(rank_b, below(b));
      rank_c = Add(rank_c, below(c));
      rank_d = Add(rank_d, below(d));
    }
    StoreU(rank_a, counts, &ranks[row]);
    StoreU(rank_b, counts, &ranks[row + lanes]);
    StoreU(rank_c, counts, &ranks[row + 2 * lanes]);
    StoreU(rank_d, counts, &ranks[row + 3 * lanes]);
  }
}

// A forest has at most 255 cuts of a feature, and vectors count so many faster than a search:
// first the groups that a value is past, and then the cuts of the next.
void rank_values(const std::vector<float>& cuts, const Column& column, std::size_t rows,
                 Ranks& ranks) {
  if (cuts.size() <= 2 * kCutsInGroup) return rank_coarsely(cuts, 1, column, rows, ranks);
  rank_coarsely(cuts, kCutsInGroup, column, rows, ranks);
  const Floats floats;
  const float* const first = cuts.data();
  const std::size_t last_group = cuts.size() - kCutsInGroup;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t start = std::min(ranks[row] * kCutsInGroup, last_group);
    const auto value = Set(floats, column[row]);
    std::size_t rank = start + kCutsInGroup;
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < kCutsInGroup; i += Lanes(floats)) {
      rank -= CountTrue(floats, Lt(value, LoadU(floats, first + start + i)));
    }
    ranks[row] = rank;
  }
}

void rank_rows(const std::vector<std::vector<float>>& cuts, const float* rows, std::size_t count,
               const std::function<void(std::size_t, const Ranks&)>& take) {
  const std::size_t width = cuts.size();
  Columns columns{};
  Ranks ranks;
  for (std::size_t feature = 0; feature < width; ++feature) {
    const std::size_t column = feature % columns.size();
    if (column == 0) take_columns(rows + feature, width, count, width - feature, columns);
    if (cuts[feature].empty()) continue;
    rank_values(cuts[feature], columns[column], count, ranks);
    take(feature, ranks);
  }
}

void sets_by_rank(const Ranks& ranks, std::size_t rows, RowSet* sets, std::size_t top) {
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
  // The tests of a large forest do not fit in the nearer caches.
  constexpr std::ptrdiff_t kAhead = 12;
  const SetSplit* const end = splits.data() + splits.size();
  for (const SetSplit* at = splits.data(); at != end; ++at) {
    if (end - at > kAhead) __builtin_prefetch(passed + at[kAhead].test);
    const SetSplit split = *at;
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

// Adds `bit` to the number of each row that is in `set`.
void mark_rows(const RowSet& set, std::uint32_t bit, Ranks& numbers) {
  const hn::CappedTag<std::uint32_t, 16> counts;
  const std::size_t lanes = Lanes(counts);
  for (std::size_t lane = 0; lane < 32; lane += lanes) {
    const auto own_bits = Shl(Set(counts, 1), Iota(counts, lane));
    for (std::size_t row = 0; row < RowSet::kRows; row += 32) {
      const auto in_set = TestBit(Set(counts, set.words[row / 64] >> row % 64), own_bits);
      std::uint32_t* at = &numbers[row + lane];
      StoreU(Or(LoadU(counts, at), IfThenElseZero(in_set, Set(counts, bit))), counts, at);
    }
  }
}

// The number of each row's set is found a binary digit at a time, which takes no branch on rows.
void add_values(const std::vector<float>& values, RowSet* sets, double* sums) {
  const Words words;
  Ranks numbers{};
  for (std::size_t bit = 1; bit < values.size(); bit *= 2) {
    RowSet with_bit;
    for (std::size_t word = 0; word < RowSet::kWords; word += Lanes(words)) {
      auto rows = Zero(words);
      for (std::size_t i = bit; i < values.size(); i = (i + 1) | bit) {
        rows = Or(rows, Load(words, sets[i].words + word));
      }
      Store(rows, words, with_bit.words + word);
    }
    mark_rows(with_bit, bit, numbers);
  }
  std::fill_n(sets, values.size(), RowSet());
  const float* value = values.data();
#pragma GCC unroll 8
  for (std::size_t row = 0; row < RowSet::kRows; ++row) sums[row] += value[numbers[row]];
}

}  // namespace ueguard::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ueguard {

HWY_EXPORT(rank_rows);
HWY_EXPORT(sets_by_rank);
HWY_EXPORT(part_sets);
HWY_EXPORT(add_values);

void rank_rows(const std::vector<std::vector<float>>& cuts, const float* rows, std::size_t count,
               const std::function<void(std::size_t, const Ranks&)>& take) {
  HWY_DYNAMIC_DISPATCH(rank_rows)(cuts, rows, count, take);
}

void sets_by_rank(const Ranks& ranks, std::size_t rows, RowSet* sets, std::size_t top) {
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

#include "predictor/learn/grower.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace ueguard {
namespace {

// A weight and a target, which one instruction adds.
using Sums = float __attribute__((vector_size(8)));

// It is all zero between uses. Its odd size keeps several from sharing their cache sets.
struct Histogram {
  std::array<Sums, Bins::kMost> sums{};
  std::array<std::uint64_t, Bins::kMost / 64> filled{};
  std::uint32_t feature = 0;
};

// Up to this size a node notes which bins it fills, which is quicker than looking in them all.
constexpr std::size_t kFewRows = 160;
constexpr std::ptrdiff_t kRowsAhead = 8;
constexpr std::size_t kHistogramsTogether = 12;

// Marks a leaf's number until the count of splits is known.
constexpr std::uint32_t kLeafMark = 1U << 31;

struct RowSpan {
  DrawnRow* first;
  DrawnRow* last;

  DrawnRow* begin() const { return first; }
  DrawnRow* end() const { return last; }
  std::size_t size() const { return last - first; }
};

// The best way yet found to part a node: between two filled bins of a feature.
struct Parting {
  double gain = -1;
  std::uint32_t feature = 0;
  std::uint32_t below = 0;
  std::uint32_t above = 0;

  bool found() const { return gain >= 0; }
};

// A row's bins are all fetched before any is added to. Where the processor may not guess that a
// load and an earlier store differ, as in many virtual machines, each would else wait for the last.
template <bool kNote, std::size_t kCount = kHistogramsTogether>
Sums fill(const Bins& bins, RowSpan rows, Histogram* histograms, std::size_t count) {
  if constexpr (kCount > 1) {
    if (count < kCount) return fill<kNote, kCount - 1>(bins, rows, histograms, count);
  }
  const Bins::View view = bins.view_for(rows.size());
  const std::size_t stride = view.row_step;
  const std::uint8_t* columns[kCount];
  for (std::size_t i = 0; i < kCount; ++i) columns[i] = view.column(histograms[i].feature);
  Sums total{};
  for (const DrawnRow& row : rows) {
    if (stride > 1 && rows.last - &row > kRowsAhead) {
      const std::uint8_t* ahead = view.first + (&row)[kRowsAhead].row * stride;
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + stride / 2);
      __builtin_prefetch(ahead + stride - 1);
    }
    const Sums sums = {row.weight, row.target};
    total += sums;
    std::size_t bin[kCount];
#pragma GCC unroll 12
    for (std::size_t i = 0; i < kCount; ++i) bin[i] = columns[i][row.row * stride];
#pragma GCC unroll 12
    for (std::size_t i = 0; i < kCount; ++i) {
      histograms[i].sums[bin[i]] += sums;
      if (kNote) histograms[i].filled[bin[i] / 64] |= std::uint64_t{1} << bin[i] % 64;
    }
  }
  return total;
}

// The bins of a histogram that hold rows, ascending.
struct FilledBins {
  std::array<std::uint8_t, Bins::kMost> bins;
  std::size_t count = 0;
};

void list_noted(Histogram& histogram, FilledBins& filled) {
  std::size_t count = 0;
  for (std::size_t word = 0; word < histogram.filled.size(); ++word) {
    for (std::uint64_t bits = histogram.filled[word]; bits != 0; bits &= bits - 1) {
      filled.bins[count++] = word * 64 + __builtin_ctzll(bits);
    }
  }
  filled.count = count;
  histogram.filled = {};
}

void list_weighty(const Histogram& histogram, std::size_t last_bin, FilledBins& filled) {
  std::size_t count = 0;
  for (std::size_t bin = 0; bin <= last_bin; ++bin) {
    filled.bins[count] = bin;
    count += histogram.sums[bin][0] > 0 ? 1 : 0;
  }
  filled.count = count;
}

// Empties the histogram bin by bin into the left side, and offers `consider` each parting between.
template <class Consider>
void sweep(Histogram& histogram, const FilledBins& filled, Sums total, Consider consider) {
  const double weight = total[0], target = total[1];
  double left_weight = 0, left_target = 0;
  for (std::size_t i = 1; i < filled.count; ++i) {
    const Sums sums = std::exchange(histogram.sums[filled.bins[i - 1]], Sums{});
    left_weight += sums[0];
    left_target += sums[1];
    const double lean = left_target * weight - target * left_weight;
    consider(lean * lean, left_weight * (weight - left_weight), filled.bins[i - 1], filled.bins[i]);
  }
  histogram.sums[filled.bins[filled.count - 1]] = Sums{};
}

class Grower {
 public:
  Grower(const Bins& bins, const Growth& growth, Random& random)
      : bins_(bins),
        growth_(growth),
        random_(random),
        features_(bins.width()),
        histograms_(growth.features_tried) {
    std::iota(features_.begin(), features_.end(), 0);
  }

  Tree grow(RowSpan rows) {
    spare_.resize(rows.size());
    sides_.resize(rows.size());
    add_node(rows, 0);
    while (!waiting_.empty()) {
      const Child child = waiting_.back();
      waiting_.pop_back();
      const std::uint32_t node = add_node(child.rows, child.depth);
      tree_.splits[child.parent].children[child.side] = node;
    }
    for (Split& split : tree_.splits) {
      for (std::uint32_t& child : split.children) {
        if (child & kLeafMark) child = tree_.splits.size() + (child & ~kLeafMark);
      }
    }
    return std::move(tree_);
  }

 private:
  struct Child {
    RowSpan rows;
    std::size_t depth;
    std::uint32_t parent;
    int side;
  };

  std::uint32_t add_node(RowSpan rows, std::size_t depth) {
    const Parting parting = may_split(rows, depth) ? find_parting(rows) : Parting();
    if (!parting.found()) return add_leaf(rows);

    // Half way across the empty bins, unless the unknown are on one side alone.
    const std::vector<float>& cuts = bins_.cuts(parting.feature);
    const std::size_t cut =
        parting.above == cuts.size() ? cuts.size() - 1 : (parting.below + parting.above - 1) / 2;
    const std::uint32_t node = tree_.splits.size();
    tree_.splits.push_back({{0, 0}, cuts[cut], parting.feature});
    DrawnRow* middle = partition(rows, parting);
    waiting_.push_back({{middle, rows.last}, depth + 1, node, 1});
    waiting_.push_back({{rows.first, middle}, depth + 1, node, 0});
    return node;
  }

  bool may_split(RowSpan rows, std::size_t depth) const {
    if (rows.size() < growth_.smallest_split) return false;
    if (growth_.depth != 0 && depth >= growth_.depth) return false;
    const bool positive = rows.first->target > 0;
    return std::any_of(rows.first, rows.last,
                       [&](const DrawnRow& row) { return (row.target > 0) != positive; });
  }

  std::uint32_t add_leaf(RowSpan rows) {
    double weight = 0, target = 0;
    for (const DrawnRow& row : rows) weight += row.weight, target += row.target;
    tree_.leaves.push_back(static_cast<float>(target / weight));
    tree_.leaf_weights.push_back(static_cast<float>(weight));
    return (tree_.leaves.size() - 1) | kLeafMark;
  }

  Parting find_parting(RowSpan rows) {
    Parting best;
    for (std::size_t drawn = 0; drawn < features_.size() && !best.found();) {
      const std::size_t count = std::min(histograms_.size(), features_.size() - drawn);
      for (std::size_t i = 0; i < count; ++i, ++drawn) {
        std::swap(features_[drawn], features_[drawn + random_.below(features_.size() - drawn)]);
        histograms_[i].feature = features_[drawn];
      }
      const bool few = rows.size() <= kFewRows;
      Sums total{};
      for (std::size_t i = 0; i < count; i += kHistogramsTogether) {
        total = (few ? fill<true> : fill<false>)(bins_, rows, &histograms_[i], count - i);
      }
      for (std::size_t i = 0; i < count; ++i) {
        Histogram& histogram = histograms_[i];
        FilledBins filled;
        few ? list_noted(histogram, filled)
            : list_weighty(histogram, bins_.cuts(histogram.feature).size(), filled);
        improve(best, histogram, filled, total);
      }
    }
    return best;
  }

  void improve(Parting& best, Histogram& histogram, const FilledBins& filled, Sums total) {
    // The gain is the first over the second; dividing is slow, and seldom needed.
    const auto consider = [&](double lean, double spread, std::uint32_t below,
                              std::uint32_t above) {
      if (lean > best.gain * spread && spread > 0)
        best = {lean / spread, histogram.feature, below, above};
    };
    if (!growth_.random_cuts) return sweep(histogram, filled, total, consider);
    const std::uint32_t cut =
        filled.bins[0] + random_.below(filled.bins[filled.count - 1] - filled.bins[0]);
    sweep(histogram, filled, total,
          [&](double lean, double spread, std::uint32_t below, std::uint32_t above) {
            if (below <= cut && cut < above) consider(lean, spread, cut, cut + 1);
          });
  }

  // It keeps the rows in order, and writes each to both sides so as not to branch.
  DrawnRow* partition(RowSpan rows, const Parting& parting) {
    const Bins::View view = bins_.view_for(rows.size());
    const std::uint8_t* column = view.column(parting.feature);
    const std::size_t stride = view.row_step, below = parting.below;
    std::uint8_t* side = sides_.data();
    for (const DrawnRow& row : rows) *side++ = column[row.row * stride] <= below ? 1 : 0;
    side = sides_.data();
    DrawnRow* left = rows.first;
    DrawnRow* right = spare_.data();
    for (const DrawnRow row : rows) {
      const std::size_t goes_left = *side++;
      *left = *right = row;
      left += goes_left;
      right += 1 - goes_left;
    }
    std::copy(spare_.data(), right, left);
    return left;
  }

  const Bins& bins_;
  Growth growth_;
  Random& random_;
  std::vector<std::uint32_t> features_;
  std::vector<Histogram> histograms_;
  std::vector<DrawnRow> spare_;
  std::vector<std::uint8_t> sides_;
  std::vector<Child> waiting_;
  Tree tree_;
};

}  // namespace

Tree grow_tree(const Bins& bins, std::vector<DrawnRow> rows, const Growth& growth, Random& random) {
  return Grower(bins, growth, random).grow({rows.data(), rows.data() + rows.size()});
}

}  // namespace ueguard

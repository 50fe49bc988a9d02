#include "predictor/learn/grower.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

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

// Moves a histogram's filled bins, in order, from the right side of a parting to the left.
class Sweep {
 public:
  Sweep(Histogram& histogram, Sums total, const Parting& best)
      : histogram_(histogram), weight_(total[0]), target_(total[1]), best_(best) {}

  void pass(std::uint32_t bin) {
    const double lean = left_target_ * weight_ - target_ * left_weight_;
    const double spread = left_weight_ * (weight_ - left_weight_);
    if (lean * lean > best_.gain * spread && spread > 0) {
      best_ = {lean * lean / spread, histogram_.feature, previous_, bin};
    }
    Sums& sums = histogram_.sums[bin];
    left_weight_ += sums[0];
    left_target_ += sums[1];
    sums = Sums{};
    previous_ = bin;
  }

  const Parting& best() const { return best_; }

 private:
  Histogram& histogram_;
  double weight_, target_;
  double left_weight_ = 0, left_target_ = 0;
  std::uint32_t previous_ = 0;
  Parting best_;
};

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
      const Sums total = few ? fill<true>(rows, count) : fill<false>(rows, count);
      for (std::size_t i = 0; i < count; ++i) {
        best =
            few ? sweep_noted(histograms_[i], total, best) : sweep_all(histograms_[i], total, best);
      }
    }
    return best;
  }

  // A row at a time, so that its bins are fetched once and the additions do not wait on each other.
  template <bool kNote>
  Sums fill(RowSpan rows, std::size_t count) {
    Histogram* const first = histograms_.data();
    Sums total{};
    for (const DrawnRow& row : rows) {
      const std::uint8_t* bins = bins_.row(row.row);
      const Sums sums = {row.weight, row.target};
      total += sums;
      for (Histogram* histogram = first; histogram != first + count; ++histogram) {
        const std::size_t bin = bins[histogram->feature];
        histogram->sums[bin] += sums;
        if (kNote) histogram->filled[bin / 64] |= std::uint64_t{1} << bin % 64;
      }
    }
    return total;
  }

  static Parting sweep_noted(Histogram& histogram, Sums total, const Parting& best) {
    Sweep sweep(histogram, total, best);
    for (std::size_t word = 0; word < histogram.filled.size(); ++word) {
      for (std::uint64_t bits = histogram.filled[word]; bits != 0; bits &= bits - 1) {
        sweep.pass(word * 64 + __builtin_ctzll(bits));
      }
    }
    histogram.filled = {};
    return sweep.best();
  }

  Parting sweep_all(Histogram& histogram, Sums total, const Parting& best) const {
    Sweep sweep(histogram, total, best);
    std::array<std::uint8_t, Bins::kMost> filled;
    std::size_t count = 0;
    for (std::size_t bin = 0; bin <= bins_.cuts(histogram.feature).size(); ++bin) {
      filled[count] = bin;
      count += histogram.sums[bin][0] > 0 ? 1 : 0;
    }
    for (std::size_t i = 0; i < count; ++i) sweep.pass(filled[i]);
    return sweep.best();
  }

  // It keeps the rows in order, and writes each to both sides so as not to branch.
  DrawnRow* partition(RowSpan rows, const Parting& parting) {
    DrawnRow* left = rows.first;
    DrawnRow* right = spare_.data();
    const std::uint8_t* column = bins_.row(0) + parting.feature;
    const std::size_t width = bins_.width(), below = parting.below;
    for (const DrawnRow row : rows) {
      const std::size_t goes_left = column[row.row * width] <= below ? 1 : 0;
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
  std::vector<Child> waiting_;
  Tree tree_;
};

}  // namespace

Tree grow_tree(const Bins& bins, std::vector<DrawnRow> rows, const Growth& growth, Random& random) {
  return Grower(bins, growth, random).grow({rows.data(), rows.data() + rows.size()});
}

}  // namespace ueguard

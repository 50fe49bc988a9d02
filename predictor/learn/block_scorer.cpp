#include "predictor/learn/block_scorer.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace ueguard {
namespace {

void keep_distinct(std::vector<float>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  values.shrink_to_fit();
}

std::uint32_t place_among(const std::vector<float>& distinct, float value) {
  return std::lower_bound(distinct.begin(), distinct.end(), value) - distinct.begin();
}

}  // namespace

BlockScorer::BlockScorer(const std::vector<Tree>& trees, std::size_t width) : thresholds_(width) {
  collect_thresholds(trees);
  for (const Tree& tree : trees) programs_.push_back(compile(tree));
}

void BlockScorer::collect_thresholds(const std::vector<Tree>& trees) {
  for (const Tree& tree : trees) {
    for (const Split& split : tree.splits) thresholds_[split.feature].push_back(split.threshold);
  }
  for (std::vector<float>& thresholds : thresholds_) {
    keep_distinct(thresholds);
    first_test_.push_back(tests_);
    // One more, for the rows that are below none.
    tests_ += thresholds.size() + 1;
  }
}

std::uint32_t BlockScorer::test_of(const Split& split) const {
  return first_test_[split.feature] + place_among(thresholds_[split.feature], split.threshold);
}

// A level at a time, so that no split waits for the one just before it. A set is used again once
// it has been parted, which keeps them all in the cache.
BlockScorer::Program BlockScorer::compile(const Tree& tree) {
  Program program;
  program.values = tree.leaves;
  keep_distinct(program.values);
  std::size_t sets = program.values.size();
  std::vector<std::uint32_t> unused;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> queue;
  const auto set_for = [&](std::uint32_t node) {
    const std::size_t splits = tree.splits.size();
    if (node >= splits) return place_among(program.values, tree.leaves[node - splits]);
    if (unused.empty()) unused.push_back(sets++);
    queue.emplace_back(node, unused.back());
    unused.pop_back();
    return queue.back().second;
  };

  program.root = set_for(0);
  for (std::size_t i = 0; i < tree.splits.size(); ++i) {
    const auto [node, set] = queue[i];
    const Split& split = tree.splits[node];
    program.splits.push_back(
        {test_of(split), set, set_for(split.children[0]), set_for(split.children[1])});
    unused.push_back(set);
  }
  sets_ = std::max(sets_, sets);
  return program;
}

// A row goes in the set of the first threshold that it is below, and from there in all later ones.
void BlockScorer::run_tests(const float* rows, std::size_t count, RowSet* passed) const {
  rank_rows(thresholds_, rows, count, [&](std::size_t feature, const Ranks& ranks) {
    sets_by_rank(ranks, count, passed + first_test_[feature], thresholds_[feature].size());
  });
}

void BlockScorer::score(const float* rows, std::size_t count, double* scores) const {
  std::vector<RowSet> passed(tests_), sets(sets_);
  for (std::size_t first = 0; first < count; first += RowSet::kRows) {
    const std::size_t block = std::min(RowSet::kRows, count - first);
    run_tests(rows + first * thresholds_.size(), block, passed.data());
    RowSet all;
    for (std::size_t row = 0; row < block; ++row) all.add(row);

    std::array<double, RowSet::kRows> sums{};
    for (const Program& program : programs_) {
      sets[program.root] = all;
      part_sets(program.splits, passed.data(), sets.data());
      add_values(program.values, sets.data(), sums.data());
    }
    const auto trees = static_cast<double>(programs_.size());
    for (std::size_t row = 0; row < block; ++row) scores[first + row] = sums[row] / trees;
  }
}

}  // namespace ueguard

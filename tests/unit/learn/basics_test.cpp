#include <atomic>
#include <numeric>

#include "predictor/domain/error.hpp"
#include "predictor/learn/parallel.hpp"
#include "predictor/learn/random.hpp"
#include "predictor/learn/scorer.hpp"
#include "tests/unit/test.hpp"

namespace ueguard::test {

TEST(auc_counts_ties_as_half) {
  EXPECT_EQ(auc({0.1, 0.4, 0.35, 0.8}, {0, 0, 1, 1}), 0.75);
  EXPECT_EQ(auc({0.5, 0.5, 0.2}, {1, 0, 0}), 0.75);
  EXPECT_EQ(auc({0.9, 0.1}, {0, 1}), 0.0);
}

TEST(auc_needs_both_classes) {
  EXPECT(!auc({0.1, 0.2}, {1, 1}));
  EXPECT(!auc({0.1, 0.2}, {0, 0}));
  EXPECT(!auc({}, {}));
}

TEST(parallel_for_takes_each_turn_once) {
  for (const std::size_t threads : {0, 1, 7}) {
    std::vector<std::atomic<int>> taken(500);
    parallel_for(taken.size(), threads, [&](std::size_t turn) { ++taken[turn]; });
    for (const std::atomic<int>& times : taken) EXPECT_EQ(times.load(), 1);
  }
}

TEST(parallel_for_throws_the_earliest_failure) {
  const auto fail_from_ten = [](std::size_t turn) {
    if (turn >= 10) throw Error(fmt::format("turn {}.", turn));
  };
  EXPECT_ERROR(parallel_for(1000, 4, fail_from_ten), "turn 10.");
}

TEST(random_numbers_have_the_stated_moments) {
  constexpr int kDraws = 100000;
  Random random(1);
  double uniform = 0, die = 0, wait = 0, normal = 0, square = 0;
  for (int i = 0; i < kDraws; ++i) {
    uniform += random.uniform();
    die += static_cast<double>(random.below(6));
    wait += random.exponential(3);
    normal += random.normal();
    square += std::pow(random.normal(), 2);
  }
  EXPECT_NEAR(uniform / kDraws, 0.5, 0.005);
  EXPECT_NEAR(die / kDraws, 2.5, 0.02);
  EXPECT_NEAR(wait / kDraws, 3, 0.04);
  EXPECT_NEAR(normal / kDraws, 0, 0.015);
  EXPECT_NEAR(square / kDraws, 1, 0.02);
}

TEST(seeds_and_streams_give_different_numbers) {
  EXPECT_EQ(Random(1, 2).next(), Random(1, 2).next());
  EXPECT(Random(1, 2).next() != Random(2, 1).next());
  EXPECT(Random(1, 0).next() != Random(1, 1).next());
}

}  // namespace ueguard::test

#include "predictor/learn/learner.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "predictor/learn/bootstrap.hpp"
#include "predictor/learn/log_odds.hpp"
#include "predictor/learn/sampling.hpp"
#include "tests/unit/learn/rows.hpp"
#include "tests/unit/test.hpp"

namespace ueguard::test {
namespace {

constexpr double kRareBias = -6;

std::vector<Learner> every_learner() {
  std::vector<Learner> learners;
  for (std::size_t i = 0; i < kEveryLearnerName.size(); ++i)
    learners.push_back(static_cast<Learner>(i));
  return learners;
}

double mean_score_of_positives(const std::vector<double>& scores, const Dataset& data) {
  double sum = 0;
  for (std::size_t i = 0; i < data.size(); ++i) sum += data.label(i) ? scores[i] : 0;
  return sum / static_cast<double>(data.positives());
}

// The reference is the AUC of scikit-learn 1.9's learner on these same rows. Every way of sampling
// comes near it, and lifts the scores of the rare class.
void expect_learns_rare_class(Learner learner, double reference) {
  const Dataset data = noisy_rows(5000, 1, kRareBias), unseen = noisy_rows(3000, 2, kRareBias);
  const auto scores_with = [&](Sampling sampling, double tolerance) {
    std::vector<double> scores =
        train_scorer(data, learner, sampling, {40, 0, 10})->score_all(unseen);
    EXPECT_NEAR(auc(scores, unseen.labels()).value_or(0), reference, tolerance);
    return mean_score_of_positives(scores, unseen);
  };
  const double plain = scores_with(Sampling::none, 0.015);
  for (const Sampling sampling :
       {Sampling::under, Sampling::over, Sampling::smote, Sampling::balanced, Sampling::weights}) {
    // Random cuts go on until the leaves are pure, however often a row is there.
    const bool unmoved = learner == Learner::extra_trees &&
                         (sampling == Sampling::over || sampling == Sampling::weights);
    EXPECT(scores_with(sampling, 0.05) > plain || unmoved);
  }
}

}  // namespace

TEST(forest_learns_a_rare_class) { expect_learns_rare_class(Learner::forest, 0.844); }
TEST(boosting_learns_a_rare_class) { expect_learns_rare_class(Learner::boosting, 0.887); }
TEST(naive_bayes_learns_a_rare_class) { expect_learns_rare_class(Learner::bayes, 0.875); }
TEST(logistic_regression_learns_a_rare_class) {
  expect_learns_rare_class(Learner::logistic, 0.889);
}
TEST(svm_learns_a_rare_class) { expect_learns_rare_class(Learner::svm, 0.889); }
TEST(adaboost_learns_a_rare_class) { expect_learns_rare_class(Learner::adaboost, 0.89); }
TEST(extra_trees_learn_a_rare_class) { expect_learns_rare_class(Learner::extra_trees, 0.878); }
TEST(bagged_svms_learn_a_rare_class) { expect_learns_rare_class(Learner::bagged_svm, 0.889); }
TEST(network_learns_a_rare_class) { expect_learns_rare_class(Learner::neural, 0.87); }

TEST(only_the_nonlinear_learners_learn_exclusive_or) {
  Random random(3);
  Dataset data(2);
  for (int i = 0; i < 2000; ++i) {
    const float row[] = {static_cast<float>(random.normal()), static_cast<float>(random.normal())};
    data.add(row, (row[0] > 0) != (row[1] > 0));
  }
  const auto auc_of = [&](Learner learner) {
    return auc(train_scorer(data, learner, Sampling::none)->score_all(data), data.labels());
  };
  for (const Learner learner :
       {Learner::forest, Learner::extra_trees, Learner::boosting, Learner::neural, Learner::knn}) {
    EXPECT(auc_of(learner) > 0.97);
  }
  // A sum of one function of each input can reach 0.75 at best.
  for (const Learner learner :
       {Learner::bayes, Learner::logistic, Learner::svm, Learner::adaboost}) {
    EXPECT(auc_of(learner) < 0.76);
  }
}

TEST(one_class_svm_encloses_nine_tenths_of_the_positives) {
  Random random(9);
  Dataset data(2);
  for (int i = 0; i < 1200; ++i) {
    const double size = i % 2 ? 0.3 : 30;
    const float row[] = {static_cast<float>(size * random.normal()),
                         static_cast<float>(size * random.normal())};
    data.add(row, i % 2);
  }
  const std::vector<double> scores =
      train_scorer(data, Learner::one_class_svm, Sampling::none)->score_all(data);
  EXPECT(auc(scores, data.labels()) > 0.99);
  EXPECT_NEAR(std::count_if(scores.begin(), scores.end(), [](double s) { return s > 0.5; }), 540,
              15);
}

TEST(five_nearest_neighbours_vote_and_so_do_all_their_twins) {
  Dataset data(1);
  for (const float value : {0, 1, 2, 50, 50}) data.add(&value, true);
  for (const float value : {3, 4, 5, 50, 50, 50, 50, 50, 50}) data.add(&value, false);
  const LogOdds fit = fit_neighbours(data);
  const float low = 0.5, high = 49;
  EXPECT_NEAR(chance_from_log_odds(fit(&low)), 3.0 / 5, 1e-12);
  EXPECT_NEAR(chance_from_log_odds(fit(&high)), 2.0 / 8, 1e-12);
}

TEST(scores_of_tree_ensembles_rise_with_the_sum_of_their_trees) {
  const Dataset data = noisy_rows(300, 10);
  for (const Learner learner :
       {Learner::forest, Learner::extra_trees, Learner::boosting, Learner::adaboost}) {
    const auto scorer = train_scorer(data, learner, Sampling::none, {20});
    std::map<double, double> score_by_sum;
    for (std::size_t i = 0; i < data.size(); ++i) {
      double sum = 0;
      for (const Tree& tree : *scorer->summed_trees()) sum += tree.value_for(data.row(i));
      score_by_sum[sum] = scorer->score(data.row(i));
    }
    double last = -1;
    for (const auto& entry : score_by_sum)
      EXPECT(entry.second >= std::exchange(last, entry.second));
  }
}

TEST(logistic_regression_recovers_known_coefficients) {
  Random random(4);
  Dataset data(2);
  for (int i = 0; i < 30000; ++i) {
    const float row[] = {static_cast<float>(random.normal()), static_cast<float>(random.normal())};
    data.add(row, random.chance(chance_from_log_odds(-3 + 2 * row[0] - row[1])));
  }
  const LogOdds fit = fit_logistic(data, random);
  const float origin[] = {0, 0}, first[] = {1, 0}, second[] = {0, 1};
  EXPECT_NEAR(fit(origin), -3, 0.12);
  EXPECT_NEAR(fit(first) - fit(origin), 2, 0.12);
  EXPECT_NEAR(fit(second) - fit(origin), -1, 0.12);
}

TEST(naive_bayes_matches_odds_worked_by_hand) {
  // Means of 0 and 3, both variances 1 (and the floor), and prior odds of 2.
  Dataset data(1);
  for (const float value : {-1, 1}) data.add(&value, false);
  for (const float value : {2, 4}) data.add(&value, true, 2);
  const float value = 2;
  EXPECT_NEAR(fit_naive_bayes(data)(&value), std::log(2) + (4 - 1) / 1.01 / 2, 1e-12);
}

TEST(no_learner_depends_on_threads) {
  const Dataset data = noisy_rows(200, 5, -4);
  for (const Learner learner : every_learner()) {
    for (const Sampling sampling : {Sampling::smote, Sampling::balanced}) {
      EXPECT(train_scorer(data, learner, sampling, {10, 0, 2, 1, 1})->score_all(data) ==
             train_scorer(data, learner, sampling, {10, 0, 2, 1, 3})->score_all(data));
    }
  }
}

TEST(every_learner_copes_with_one_class_and_with_rows_that_never_vary) {
  const float row[] = {kUnknownValue, 7};
  Dataset negatives(2), mixed(2);
  for (int i = 0; i < 400; ++i) negatives.add(row, false), mixed.add(row, i % 4 == 0);
  for (const Learner learner : every_learner()) {
    EXPECT_ERROR(train_scorer(Dataset(2), learner, Sampling::under), "no rows");
    for (std::size_t i = 0; i < kSamplingNames.size(); ++i) {
      const auto sampling = static_cast<Sampling>(i);
      EXPECT_EQ(train_scorer(negatives, learner, sampling)->score(row), 0.0);
      EXPECT_NEAR(train_scorer(mixed, learner, sampling)->score(row),
                  sampling == Sampling::none ? 0.25 : 0.5, 0.02);
    }
  }
}

TEST(each_sampling_levels_the_classes) {
  const Dataset data = noisy_rows(1000, 6, kRareBias);
  Random random(7);
  const auto expect_level = [](const Dataset& sample, std::size_t each) {
    EXPECT_EQ(sample.positives(), each);
    EXPECT_EQ(sample.negatives(), each);
  };
  expect_level(under_sample(data, 0.5, random), data.positives());
  expect_level(over_sample(data, 0.5, random), data.negatives());
  expect_level(smote(data, random, 1), data.negatives());
  expect_level(repeat_rows(data, draw_level(classes_of(data), random)), data.positives());
  for (const double weight : class_weights(level_weights(data))) EXPECT_NEAR(weight, 500, 0.01);
}

TEST(sampling_reaches_any_mix_from_either_side) {
  const Dataset data = noisy_rows(1000, 11);
  Random random(12);
  for (const double share : {0.2, 0.6, 0.8}) {
    const Dataset fewer = under_sample(data, share, random),
                  more = over_sample(data, share, random);
    EXPECT(fewer.size() < data.size() && more.size() > data.size());
    EXPECT_NEAR(fewer.positives(), share * fewer.size(), 1);
    EXPECT_NEAR(more.positives(), share * more.size(), 1);
  }
}

TEST(smote_makes_new_rows_between_near_neighbours_only) {
  Dataset data(2);
  for (int i = 0; i < 312; ++i) {
    const float row[] = {static_cast<float>(i < 6 ? i : 1000 + i), kUnknownValue};
    data.add(row, i < 12);
  }
  Random random(8);
  const Dataset sample = smote(data, random, 1);
  std::set<float> made;
  for (std::size_t i = data.size(); i < sample.size(); ++i) {
    const float value = *made.insert(sample.row(i)[0]).first;
    EXPECT((value >= 0 && value <= 5) || (value >= 1006 && value <= 1011));
    EXPECT(std::isnan(sample.row(i)[1]));
  }
  EXPECT(made.size() > 280);
}

}  // namespace ueguard::test

// k nearest neighbours. Identical rows are one point, and all vote if any does, so that the result
// does not hang on their order.
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "predictor/learn/log_odds.hpp"
#include "predictor/learn/points.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kVotingNeighbours = 5;

struct Votes {
  std::size_t rows = 0;
  double weights[2] = {0, 0};
};

}  // namespace

LogOdds fit_neighbours(const Dataset& data) {
  Dataset distinct(data.width());
  std::vector<Votes> votes;
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t row = 0; row < data.size(); ++row) {
    const std::string_view bytes(reinterpret_cast<const char*>(data.row(row)),
                                 data.width() * sizeof(float));
    const auto [place, is_new] = places.emplace(bytes, votes.size());
    if (is_new) distinct.add(data.row(row), false), votes.emplace_back();
    ++votes[place->second].rows;
    votes[place->second].weights[data.label(row)] += data.weight(row);
  }
  return [points = Points(distinct, distinct.size()), votes = std::move(votes)](const float* row) {
    Votes cast;
    for (const std::uint32_t point : points.nearest(row, kVotingNeighbours)) {
      for (const int label : {0, 1}) cast.weights[label] += votes[point].weights[label];
      if ((cast.rows += votes[point].rows) >= kVotingNeighbours) break;
    }
    return std::log(cast.weights[1]) - std::log(cast.weights[0]);
  };
}

}  // namespace ueguard

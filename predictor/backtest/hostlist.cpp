#include "predictor/backtest/hostlist.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predictor/backtest/job_trace.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kLongestHostName = 255;

void require_hostlist(bool holds, std::string_view list) {
  if (!holds) throw Error(quote(list) + " is no list of up to a million nodes, such as n[01-04,7]");
}

// Each of `stems`, followed by each number in `ranges`.
std::vector<std::string> numbered(const std::vector<std::string>& stems, std::string_view ranges,
                                  std::string_view list) {
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    for (const std::string_view range : split(ranges, ',')) {
      const std::size_t dash = range.find('-');
      const std::string_view low = range.substr(0, dash);
      const auto first = parse_integer<std::uint32_t>(low);
      const auto last = dash == std::string_view::npos
                            ? first
                            : parse_integer<std::uint32_t>(range.substr(dash + 1));
      require_hostlist(first && last && *first <= *last, list);
      require_hostlist(names.size() + (*last - *first) < kMostMachineNodes, list);
      require_hostlist(stem.size() + low.size() <= kLongestHostName, list);
      for (std::uint64_t number = *first; number <= *last; ++number) {
        names.push_back(fmt::format("{}{:0{}}", stem, number, low.size()));
      }
    }
  }
  require_hostlist(!names.empty(), list);
  return names;
}

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view list) {
  std::vector<std::string> all;
  std::vector<std::string> stems{""};
  for (std::size_t at = 0; at <= list.size();) {
    const std::size_t mark = std::min(list.find_first_of("[],", at), list.size());
    require_hostlist(mark - at <= kLongestHostName, list);
    for (std::string& stem : stems) stem += trim(list.substr(at, mark - at));
    at = mark + 1;
    if (mark == list.size() || list[mark] == ',') {
      require_hostlist(!stems[0].empty() && all.size() + stems.size() <= kMostMachineNodes, list);
      std::move(stems.begin(), stems.end(), std::back_inserter(all));
      stems = {""};
    } else {
      const std::size_t close = list.find(']', at);
      require_hostlist(list[mark] == '[' && close != std::string_view::npos, list);
      stems = numbered(stems, list.substr(at, close - at), list);
      at = close + 1;
    }
  }
  return all;
}

}  // namespace ueguard

#include "predictor/store/node_pattern.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// "01-04,7" holds "02" and "7", but neither "2" nor "07".
bool ranges_hold(std::string_view ranges, std::string_view digits) {
  const auto number = parse_integer<std::uint64_t>(digits);
  const auto holds = [&](std::string_view range) {
    const std::string_view low = trim(range.substr(0, range.find('-')));
    const auto first = parse_integer<std::uint64_t>(low);
    const auto last = parse_integer<std::uint64_t>(trim(range.substr(range.find('-') + 1)));
    const bool padded =
        digits.size() == low.size() || (digits.size() > low.size() && digits[0] != '0');
    return number && first && last && *first <= *number && *number <= *last && padded;
  };
  const auto all = split(ranges, ',');
  return std::any_of(all.begin(), all.end(), holds);
}

bool numbered_item_matches(std::string_view item, std::string_view name) {
  const std::size_t open = item.find('[');
  const std::size_t close = item.find(']', open);
  if (close == std::string_view::npos) return item == name;
  if (!starts_with(name, item.substr(0, open))) return false;
  name.remove_prefix(open);
  const std::string_view ranges = item.substr(open + 1, close - open - 1);
  const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
  for (std::size_t width = 1; width <= digits; ++width) {
    if (ranges_hold(ranges, name.substr(0, width)) &&
        numbered_item_matches(item.substr(close + 1), name.substr(width))) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool node_matches(std::string_view pattern, std::string_view name) {
  std::size_t start = 0;
  bool in_brackets = false;
  bool shell = false;
  for (std::size_t at = 0; at <= pattern.size(); ++at) {
    if (at < pattern.size() && (pattern[at] != ',' || in_brackets)) {
      const std::string_view sign = pattern.substr(at, 1);
      shell = shell || contains("*?", sign) || (in_brackets && !contains("0123456789,- ]", sign));
      in_brackets = sign == "[" || (in_brackets && sign != "]");
      continue;
    }
    const std::string item(trim(pattern.substr(start, at - start)));
    if (shell ? ::fnmatch(item.c_str(), std::string(name).c_str(), 0) == 0
              : numbered_item_matches(item, name)) {
      return true;
    }
    start = at + 1;
    shell = false;
  }
  return pattern == name;
}

}  // namespace ueguard

// Operations on text that C++17's library lacks. Letter case means ASCII letter case.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ueguard {

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

// The whole of `text` as an integer.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value, base);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

// The whole of `text` as a finite number.
std::optional<double> parse_number(std::string_view text);

// "0.25" or "25%", from 0 to 1.
std::optional<double> parse_share(std::string_view text);

// `value` to so many significant digits, with no exponent unless it is tiny.
std::string format_number(double value, int digits = 2);

std::string lowercase(std::string_view text);

// The enumerator at the place of `name`, in any letter case, among the lowercase `names`.
template <class Enum, class Names>
std::optional<Enum> parse_name(const Names& names, std::string_view name) {
  const std::string lower = lowercase(name);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == lower) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

// The parts between separators. An empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);

// Someone else's text, safe on one line of a terminal or log: control characters become '?'.
std::string printable(std::string_view text);

// printable(), cut to a readable length and in double quotes, for messages.
std::string quote(std::string_view text);

// `; did you mean "NAME"?` if one of `names` is a slip of the finger away from `typed`.
std::string did_you_mean(std::string_view typed, const std::vector<std::string_view>& names);

}  // namespace ueguard

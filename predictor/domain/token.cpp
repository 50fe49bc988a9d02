#include "predictor/domain/token.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::string_view kOpening = "ueguard:{";

struct Span {
  std::size_t start;
  std::size_t size;
};

// An opening with no closing brace before the next space or brace is someone else's text.
std::optional<Span> locate(std::string_view field) {
  for (std::size_t start = field.find(kOpening); start != std::string_view::npos;
       start = field.find(kOpening, start + 1)) {
    const std::size_t end = field.find_first_of("{} ", start + kOpening.size());
    if (end != std::string_view::npos && field[end] == '}') return Span{start, end + 1 - start};
  }
  return std::nullopt;
}

std::string escape(std::string_view value) {
  std::string escaped;
  for (const char c : value) {
    const bool plain = c > ' ' && c < '\x7f' && !contains("{},=%\"'`\\<>|&;$", {&c, 1});
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

std::string unescape(std::string_view value) {
  std::string plain;
  for (std::size_t i = 0; i < value.size(); ++i) {
    const auto byte = value[i] == '%' && i + 2 < value.size()
                          ? parse_integer<unsigned char>(value.substr(i + 1, 2), 16)
                          : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : value[i];
    if (byte) i += 2;
  }
  return plain;
}

template <class Entries>
auto entry_of(Entries& entries, std::string_view key) {
  return std::find_if(entries.begin(), entries.end(),
                      [&](const auto& entry) { return entry.first == key; });
}

}  // namespace

std::optional<Token> Token::find(std::string_view field) {
  const auto span = locate(field);
  if (!span) return std::nullopt;
  Token token;
  const auto body = field.substr(span->start + kOpening.size(), span->size - kOpening.size() - 1);
  for (const std::string_view entry : split(body, ',')) {
    const std::size_t equals = entry.find('=');
    token.entries_.emplace_back(entry.substr(0, equals), equals == std::string_view::npos
                                                             ? ""
                                                             : unescape(entry.substr(equals + 1)));
  }
  return token;
}

void Token::set(std::string_view key, std::string_view value) {
  const auto entry = entry_of(entries_, key);
  if (entry == entries_.end()) {
    entries_.emplace_back(key, value);
  } else {
    entry->second = value;
  }
}

void Token::erase(std::string_view key) {
  const auto entry = entry_of(entries_, key);
  if (entry != entries_.end()) entries_.erase(entry);
}

std::optional<std::string_view> Token::get(std::string_view key) const {
  const auto entry = entry_of(entries_, key);
  if (entry == entries_.end()) return std::nullopt;
  return entry->second;
}

std::string Token::text() const {
  std::string text(kOpening);
  for (const auto& [key, value] : entries_) {
    if (text.size() > kOpening.size()) text += ',';
    text += key;
    if (!value.empty()) text.append("=").append(escape(value));
  }
  return text += '}';
}

std::string with_token(std::string_view field, const Token& token) {
  std::string text(field);
  if (const auto span = locate(field)) return text.replace(span->start, span->size, token.text());
  return text + (text.empty() ? "" : " ") + token.text();
}

std::string without_token(std::string_view field) {
  std::string text(field);
  while (auto span = locate(text)) {
    const std::size_t end = span->start + span->size;
    if (span->start > 0 && text[span->start - 1] == ' ') {
      --span->start;
      ++span->size;
    } else if (span->start == 0 && end < text.size() && text[end] == ' ') {
      ++span->size;
    }
    text.erase(span->start, span->size);
  }
  return text;
}

}  // namespace ueguard

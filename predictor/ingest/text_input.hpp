// A file or standard input as lines of UTF-8, whether it is gzipped, has a BOM or is UTF-16.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "predictor/domain/time.hpp"

namespace ueguard {

// Every call throws an InputError if the input is unreadable, cut short or past a limit. Text lasts
// until the next call.
class TextInput {
 public:
  // "-" is standard input.
  explicit TextInput(const std::string& path);
  TextInput(const TextInput&) = delete;
  TextInput& operator=(const TextInput&) = delete;
  ~TextInput();

  // For messages.
  const std::string& name() const;

  // The start of what is left, without taking it.
  std::string_view peek();

  // The next whole lines, each with its newline; empty at the end.
  std::string_view next_lines();

  // The next line without its ending, and that line's number.
  std::optional<std::string_view> next_line();
  std::size_t line_number() const;

  // From 0 to 1.
  double share_read() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ueguard

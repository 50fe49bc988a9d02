// The exceptions that ueguard throws. Each is caught once, at a command, hook or engine cycle.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string_view>

namespace ueguard {

// A failure whose message says what went wrong, where, and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A wrong option or argument. Commands exit with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A fault in a file, as "FILE:LINE: CAUSE". Line 0 means the file as a whole.
class InputError : public Error {
 public:
  InputError(std::string_view file, std::size_t line, std::string_view cause);
};

// "WHAT: " and the text of errno.
Error system_failure(std::string_view what);

}  // namespace ueguard

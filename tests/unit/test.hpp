// Unit tests on Check. A test's folder is its suite: CK_RUN_SUITE=policy runs tests/unit/policy.
// CK_RUN_CASE=NAME runs one test.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

namespace ueguard::test {

struct Registration {
  Registration(const char* file, int line, const char* name, void (*body)());
};

[[noreturn]] void report_failure(const char* file, int line, const std::string& message);

template <class Value>
std::string show(const Value& value) {
  if constexpr (std::is_arithmetic_v<Value> || std::is_convertible_v<Value, std::string_view>) {
    return fmt::format("{}", value);
  } else {
    return "(another value)";
  }
}

template <class Got, class Expected>
void expect_equal(const Got& got, const Expected& expected, const char* text, const char* file,
                  int line) {
  if (got == expected) return;
  report_failure(file, line, fmt::format("{} is {}, not {}", text, show(got), show(expected)));
}

void expect_near(double got, double expected, double tolerance, const char* text, const char* file,
                 int line);
void expect_error(const std::function<void()>& action, std::string_view part, const char* file,
                  int line);

// A path in a folder that is removed after the test. With `content`, the file is written.
std::string scratch_path(std::string_view name);
std::string scratch_file(std::string_view name, std::string_view content);

// A path in the source tree.
std::string source_path(std::string_view name);

}  // namespace ueguard::test

#define TEST(name)                                                                           \
  static void name();                                                                        \
  static const ::ueguard::test::Registration name##_listed(__FILE__, __LINE__, #name, name); \
  static void name()

#define EXPECT(...) \
  ((__VA_ARGS__) ? void() : ::ueguard::test::report_failure(__FILE__, __LINE__, #__VA_ARGS__))
#define EXPECT_EQ(got, ...) \
  ::ueguard::test::expect_equal(got, __VA_ARGS__, #got, __FILE__, __LINE__)
#define EXPECT_NEAR(got, expected, tolerance) \
  ::ueguard::test::expect_near(got, expected, tolerance, #got, __FILE__, __LINE__)
// The statement throws, and the message holds `part`.
#define EXPECT_ERROR(statement, part) \
  ::ueguard::test::expect_error([&] { statement; }, part, __FILE__, __LINE__)

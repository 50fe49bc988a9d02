#include "tests/unit/test.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

// Last, because it defines `fail`.
#include <check.h>

namespace ueguard::test {
namespace {

namespace fs = std::filesystem;

constexpr double kTimeoutSeconds = 120;

struct Test {
  const char* file;
  int line;
  const char* name;
  void (*body)();
};

std::vector<Test>& tests() {
  static std::vector<Test> all;
  return all;
}

fs::path scratch_root;
fs::path scratch_folder;

START_TEST(run_test) {
  const Test& test = tests()[_i];
  scratch_folder = scratch_root / std::to_string(_i);
  _mark_point(test.file, test.line);
  try {
    test.body();
  } catch (const std::exception& error) {
    report_failure(test.file, test.line, fmt::format("threw: {}", error.what()));
  }
}
END_TEST

SRunner* make_runner() {
  SRunner* runner = srunner_create(nullptr);
  // Check keeps the pointers to the names.
  static std::map<std::string, Suite*> suites;
  for (int i = 0; i < static_cast<int>(tests().size()); ++i) {
    const Test& test = tests()[i];
    const auto [suite, is_new] =
        suites.emplace(fs::path(test.file).parent_path().filename(), nullptr);
    if (is_new) srunner_add_suite(runner, suite->second = suite_create(suite->first.c_str()));
    TCase* test_case = tcase_create(test.name);
    tcase_set_timeout(test_case, kTimeoutSeconds);
    tcase_add_loop_test(test_case, run_test, i, i + 1);
    suite_add_tcase(suite->second, test_case);
  }
  return runner;
}

int run_all() {
  std::string root = fs::temp_directory_path() / "ueguard-unit.XXXXXX";
  if (::mkdtemp(root.data()) == nullptr) throw system_failure(root);
  scratch_root = root;
  SRunner* runner = make_runner();
  srunner_run_all(runner, CK_ENV);
  // A mistyped CK_RUN_CASE runs nothing, which is no success.
  const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
  srunner_free(runner);
  fs::remove_all(scratch_root);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

Registration::Registration(const char* file, int line, const char* name, void (*body)()) {
  tests().push_back({file, line, name, body});
}

void report_failure(const char* file, int line, const std::string& message) {
  _ck_assert_failed(file, line, "", "%.2000s", message.c_str());
  std::abort();
}

void expect_near(double got, double expected, double tolerance, const char* text, const char* file,
                 int line) {
  if (std::abs(got - expected) <= tolerance) return;
  report_failure(file, line, fmt::format("{} is {}, not {} ± {}", text, got, expected, tolerance));
}

void expect_error(const std::function<void()>& action, std::string_view part, const char* file,
                  int line) {
  try {
    action();
  } catch (const Error& error) {
    if (contains(error.what(), part)) return;
    report_failure(file, line, fmt::format("\"{}\" lacks \"{}\"", error.what(), part));
  }
  report_failure(file, line, fmt::format("no error; expected \"{}\"", part));
}

std::string scratch_path(std::string_view name) {
  fs::create_directories(scratch_folder);
  return scratch_folder / name;
}

std::string scratch_file(std::string_view name, std::string_view content) {
  std::string path = scratch_path(name);
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

std::string source_path(std::string_view name) {
  // `make check` sets srcdir. By hand, the tests run from a build folder inside the source tree.
  const char* srcdir = std::getenv("srcdir");
  return (srcdir != nullptr ? srcdir : fs::canonical("/proc/self/exe").parent_path() / "..") / name;
}

}  // namespace ueguard::test

int main() try { return ueguard::test::run_all(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}

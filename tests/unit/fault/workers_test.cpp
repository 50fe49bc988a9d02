#include "predictor/fault/workers.hpp"

#include <unistd.h>

#include <array>
#include <string>

#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

// A campaign stores its outcomes then, and does not hold them until a long trial ends.
TEST(a_lull_is_told_while_a_worker_is_still_busy) {
  std::array<int, 2> gate{};
  EXPECT(::pipe(gate.data()) == 0);
  const auto work = [&](std::size_t, const Post& post) {
    post("a");
    char opened = 0;
    if (::read(gate[0], &opened, 1) == 1) post("b");
  };
  std::string seen;
  const auto lull = [&] {
    if (seen == "a" && ::write(gate[1], "x", 1) == 1) seen += "-";
  };
  run_workers(
      1, work, [&](std::string_view message) { seen += message; }, lull);
  EXPECT_EQ(seen, "a-b");
  for (const int end : gate) ::close(end);
}

}  // namespace
}  // namespace ueguard

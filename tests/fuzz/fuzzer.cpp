// libFuzzer's entry. UEGUARD_FUZZ names the target.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const target = std::getenv("UEGUARD_FUZZ");
  ueguard::test::check_input(target != nullptr ? target : "any",
                             {reinterpret_cast<const char*>(data), size});
  return 0;
}

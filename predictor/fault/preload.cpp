#include "predictor/fault/preload.hpp"

#include <cstdlib>
#include <filesystem>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// In the build folder, or where it is installed, even if that tree has been moved.
std::string find_preload_library() {
  namespace fs = std::filesystem;
  const fs::path name = "ueguard-preload.so", installed = UEGUARD_PKGLIBDIR;
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& folder :
       {here / ".libs", here / installed.lexically_relative(UEGUARD_BINDIR), installed}) {
    if (fs::exists(folder / name)) return (folder / name).lexically_normal();
  }
  throw Error((installed / name).string() + " is missing; install ueguard again");
}

std::string prepended(const std::string& variable, const std::string& first) {
  const char* others = std::getenv(variable.c_str());
  return variable + "=" + first + (others != nullptr ? std::string(":") + others : "");
}

}  // namespace

std::vector<std::string> preload_settings() {
  const std::string library = find_preload_library();
  if (library.find_first_of(": ") != std::string::npos) {
    throw Error(quote(library) + " cannot be preloaded, as its path has a space or a colon");
  }
  // AddressSanitizer would refuse to start, since its own library is no longer the first.
  return {prepended("LD_PRELOAD", library), prepended("ASAN_OPTIONS", "verify_asan_link_order=0")};
}

fault_arena parse_arena(std::string_view text) {
  // MA, the allocator of Global Arrays, with integers of 8 bytes.
  const auto parts = split(lowercase(text) == "nwchem" ? "16,48,56" : text, ',');
  const auto offset = [&](std::size_t i) {
    const auto value =
        parts.size() == 3 ? parse_integer<std::uint32_t>(trim(parts[i])) : std::nullopt;
    if (value && *value < FAULT_LARGEST_HEADER) return *value;
    throw UsageError(quote(text) + " is not nwchem, or three offsets below 256 such as 16,48,56");
  };
  const fault_arena arena{offset(0), offset(1), offset(2)};
  if (arena.data_at == arena.size_at) throw UsageError(quote(text) + " has an offset twice");
  return arena;
}

}  // namespace ueguard

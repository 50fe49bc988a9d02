// A module with an allocator of its own, whose blocks free() cannot take.
#include <cstdlib>
#include <new>

constexpr std::size_t kHeaderBytes = 16;
constexpr std::size_t kMostBytes = std::size_t{1} << 59;

void* operator new(std::size_t bytes) {
  if (bytes > kMostBytes) throw std::bad_alloc();
  char* header = static_cast<char*>(std::calloc(1, bytes + kHeaderBytes));
  return header + kHeaderBytes;
}
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  return operator new(bytes);
}
void operator delete(void* start) noexcept { std::free(static_cast<char*>(start) - kHeaderBytes); }
void operator delete(void* start, std::size_t) noexcept { operator delete(start); }

extern "C" const char* work() {
  delete new int;
  delete new (std::nothrow) int;
  delete[] new char[1 << 16];
  try {
    delete[] new char[2 * kMostBytes];
  } catch (const std::bad_alloc&) {
    return "worked";
  }
  return "had too much memory";
}

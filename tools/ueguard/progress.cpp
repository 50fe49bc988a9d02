#include "tools/ueguard/progress.hpp"

#include <unistd.h>

#include <cstdio>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::chrono::milliseconds kRedraw{250};

}  // namespace

Progress::Progress(std::string work)
    : work_(std::move(work)),
      on_terminal_(::isatty(STDERR_FILENO) == 1),
      next_(std::chrono::steady_clock::now() + kRedraw) {}

Progress::~Progress() {
  if (shown_) std::fputs("\r\033[K", stderr);
}

void Progress::show(double done) {
  if (!on_terminal_ || std::chrono::steady_clock::now() < next_) return;
  next_ = std::chrono::steady_clock::now() + kRedraw;
  shown_ = true;
  std::fprintf(stderr, "\r\033[K%s: %.0f%%", printable(work_).c_str(), 100 * done);
}

}  // namespace ueguard

// One line of progress for long work, shown only when standard error is a terminal.
#pragma once

#include <chrono>
#include <string>

namespace ueguard {

class Progress {
 public:
  explicit Progress(std::string work);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // `done` is from 0 to 1. Call it from one thread at a time.
  void show(double done);

 private:
  std::string work_;
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace ueguard

#include "predictor/learn/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace ueguard {

std::size_t available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex failing;
  std::size_t failed_turn = count;
  std::exception_ptr failure;
  const auto take_turns = [&] {
    for (std::size_t turn = next++; turn < count; turn = next++) {
      try {
        work(turn);
      } catch (...) {
        next = count;
        const std::lock_guard lock(failing);
        if (turn < failed_turn) failed_turn = turn, failure = std::current_exception();
      }
    }
  };

  const std::size_t wanted = std::min(count, threads == 0 ? available_cores() : threads);
  std::vector<std::thread> others;
  others.reserve(wanted);
  try {
    while (others.size() + 1 < wanted) others.emplace_back(take_turns);
  } catch (const std::system_error&) {
    // At the limit of threads, those that did start do all the work.
  }
  take_turns();
  for (std::thread& other : others) other.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ueguard

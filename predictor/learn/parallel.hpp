// A loop whose turns run on several threads.
#pragma once

#include <cstddef>
#include <functional>

namespace ueguard {

// The cores that this process may run on.
std::size_t available_cores();

// Calls `work` with 0 to count - 1, started in that order, on so many threads (0 for every core).
// The caller's is one of them, and none outlives the call, so it is safe to fork afterwards.
// If a turn throws, no more are started, and the exception of the earliest turn is thrown here.
void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work);

}  // namespace ueguard

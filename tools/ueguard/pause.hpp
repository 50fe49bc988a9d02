// What `pause` does, which `release` does first too.
#pragma once

#include <string>

namespace ueguard {

// Returns once no engine on `database` is acting any more.
void pause_and_wait(const std::string& database);

}  // namespace ueguard

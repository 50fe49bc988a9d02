// Whoever can write the engine's settings, store, model or sources can drain nodes with them.
#pragma once

#include <string>

namespace ueguard {

// Throws, saying what to change, if an ordinary user could write the file at `path` or put another
// in its place. Trusted are root, system accounts, this process's user and the owner of the folder
// of `database`. A file that does not exist passes if its folders do.
void require_trusted(const std::string& path, const std::string& database);

}  // namespace ueguard

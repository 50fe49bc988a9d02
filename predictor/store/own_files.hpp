// Keeps the store's files from being read as logs. A process that closes any descriptor of a file
// loses its locks on it, SQLite's too, and another could then damage the store.
#pragma once

#include <string>

namespace ueguard {

// Whether `path` is the store at `database`, or a file beside it that is locked with it.
bool is_file_of_store(const std::string& path, const std::string& database);

}  // namespace ueguard

// The user's own files that a program writes, and that its trials would therefore spoil.
#pragma once

#include <ctime>
#include <map>
#include <string>
#include <utility>

#include "predictor/fault/launcher.hpp"

namespace ueguard {

using ChangeTimes = std::map<std::string, std::pair<std::time_t, long>>;

// Of the files outside its own folder that a clean run had open for writing, and left behind.
ChangeTimes outside_files(const Run& run);

// Throws if the second run changed one. The first may fill a cache, and Fortran opens even its
// inputs for writing.
void require_unchanged(const ChangeTimes& after_first, const ChangeTimes& after_second);

}  // namespace ueguard

// Opens the store's file: its folder, its owner, and its tables at the current version.
#pragma once

#include <memory>
#include <string>

#include "predictor/store/sqlite.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

std::unique_ptr<Database> open_store(const std::string& path, Store::Access access);

}  // namespace ueguard

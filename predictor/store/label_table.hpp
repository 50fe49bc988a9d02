// The site's table from the kernel's DIMM labels to the board's slots: [sources] labels.
#pragma once

#include <string>
#include <vector>

#include "predictor/store/store.hpp"

namespace ueguard {

// A CSV file with the columns label, slot and, if it likes, nodes. Throws an InputError.
std::vector<LabelRule> read_label_table(const std::string& path);

}  // namespace ueguard

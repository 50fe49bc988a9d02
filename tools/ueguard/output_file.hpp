// The files that a user asks a command to write, such as a page or a model.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ueguard {

// Throws a UsageError if writing `output`, which `option` names, would overwrite one of `others`.
// An empty path names no file.
void refuse_to_overwrite(std::string_view option, const std::string& output,
                         const std::vector<std::string>& others);

// A plain file is replaced in one step. A link, a pipe or a device such as /dev/null is written to.
void write_output(const std::string& path, std::string_view content);

// For what not everyone may read: a file keeps its owner and mode, and a new one follows the umask.
void write_in_place(const std::string& path, std::string_view content);

}  // namespace ueguard

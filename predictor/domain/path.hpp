// The parts of a path.
#pragma once

#include <string>
#include <string_view>

namespace ueguard {

inline std::string file_name_of(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

// The path of `name` in the same folder. With no name, all of `path` that precedes its file name.
inline std::string sibling_of(std::string_view path, std::string_view name = "") {
  return std::string(path.substr(0, path.rfind('/') + 1)).append(name);
}

// As dirname(1) gives it.
inline std::string folder_of(std::string_view path) {
  std::string folder = sibling_of(path);
  if (folder.size() > 1) folder.pop_back();
  return folder.empty() ? "." : folder;
}

}  // namespace ueguard

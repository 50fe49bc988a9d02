#include "predictor/store/own_files.hpp"

#include <filesystem>

#include "predictor/domain/path.hpp"

namespace ueguard {

bool is_file_of_store(const std::string& path, const std::string& database) {
  const std::string name = file_name_of(path);
  for (const char* suffix : {"", "-wal", "-shm", ".lock"}) {
    std::error_code absent;
    if (name == file_name_of(database) + suffix) {
      return std::filesystem::equivalent(folder_of(path), folder_of(database), absent);
    }
  }
  return false;
}

}  // namespace ueguard

#include "predictor/fault/fault_watch.hpp"

#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "predictor/domain/error.hpp"
#include "predictor/fault/preload.hpp"
#include "predictor/fault/protocol.h"

namespace ueguard {
namespace {

std::uint64_t corrupted_kilobytes() {
  std::ifstream file("/proc/meminfo");
  std::uint64_t kilobytes = 0;
  for (std::string word; file >> word;) {
    if (word == "HardwareCorrupted:") file >> kilobytes;
  }
  return kilobytes;
}

double passed_share_of(const std::string& path) {
  std::error_code failure;
  if (std::filesystem::file_size(path, failure) > FAULT_LARGEST_MODEL) return 0;
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string bytes = text.str();
  fault_model model{};
  return fault_model_open(&model, bytes.data(), bytes.size()) == nullptr ? model.header.passed_share
                                                                         : 0;
}

// Listing the folder gets past what NFS remembers of a file's absence.
bool has_note(const std::filesystem::path& folder, std::string_view name) {
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    if (entry.path().filename() == name) return true;
  }
  return false;
}

}  // namespace

FaultWatch::FaultWatch(const std::string& model, const std::string& parent)
    : environment_{preload_setting(),
                   FAULT_MODEL_VARIABLE "=" + std::filesystem::absolute(model).string()},
      passed_share_(passed_share_of(model)),
      corrupted_kilobytes_(corrupted_kilobytes()) {
  std::string name = std::filesystem::absolute(parent) / ".ueguard-faults-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw system_failure(parent);
  folder_ = name;
  environment_.push_back(FAULT_NOTES_VARIABLE "=" + name);
}

FaultWatch::~FaultWatch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

bool FaultWatch::model_applies() const { return has_note(folder_, FAULT_MODEL_APPLIES_NOTE); }

bool FaultWatch::wants_recovery() const { return has_note(folder_, FAULT_RECOVERY_NOTE); }

bool FaultWatch::wants_recovery(int status) const {
  // A shell or a launcher reports the signal as an exit status.
  const bool died_of_bus_error =
      WIFSIGNALED(status) ? WTERMSIG(status) == SIGBUS : WEXITSTATUS(status) == 128 + SIGBUS;
  return wants_recovery() || (died_of_bus_error && corrupted_kilobytes() > corrupted_kilobytes_);
}

std::string FaultWatch::describe_recovery() const {
  std::string cause = "the command died of SIGBUS when the node lost a page";
  if (wants_recovery()) {
    cause.clear();
    std::getline(std::ifstream(folder_ / FAULT_RECOVERY_NOTE), cause);
  }
  return "a memory fault needs recovery" + (cause.empty() ? "" : ": " + cause);
}

}  // namespace ueguard

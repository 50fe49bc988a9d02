#include "predictor/fault/fault_watch.hpp"

#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <ctime>
#include <fstream>
#include <sstream>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/fault/preload.hpp"
#include "predictor/fault/process.h"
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

// All zeros if the model cannot be used.
fault_model_header header_of(const std::string& path) {
  std::error_code failure;
  if (std::filesystem::file_size(path, failure) > FAULT_LARGEST_MODEL) return {};
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string bytes = text.str();
  fault_model model{};
  if (fault_model_open(&model, bytes.data(), bytes.size()) != nullptr) return {};
  return model.header;
}

std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

double cpu_seconds_of(pid_t process) {
  clockid_t clock = 0;
  timespec used{};
  if (::clock_getcpuclockid(process, &clock) != 0 || ::clock_gettime(clock, &used) != 0)
    return HUGE_VAL;
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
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
    : environment_(preload_settings()),
      model_(header_of(model)),
      corrupted_kilobytes_(corrupted_kilobytes()) {
  std::string name = std::filesystem::absolute(parent) / ".ueguard-faults-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw system_failure(parent);
  folder_ = name;
  environment_.push_back(FAULT_MODEL_VARIABLE "=" + std::filesystem::absolute(model).string());
  environment_.push_back(FAULT_NOTES_VARIABLE "=" + name);
}

FaultWatch::~FaultWatch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

bool FaultWatch::model_applies() const { return has_note(folder_, FAULT_MODEL_APPLIES_NOTE); }

std::string FaultWatch::take_warning() {
  if (has_warned_ || !has_note(folder_, FAULT_WARNING_NOTE)) return "";
  std::string warning = first_line(folder_ / FAULT_WARNING_NOTE);
  has_warned_ = !warning.empty();
  return warning;
}

double FaultWatch::survival() const {
  if (!has_note(folder_, FAULT_PROCESS_NOTE)) return 0;
  const pid_t id = parse_integer<pid_t>(first_line(folder_ / FAULT_PROCESS_NOTE)).value_or(0);
  const std::string process = "/proc/" + std::to_string(id);
  // The id may be one of another node, or have been used again.
  std::ostringstream environment;
  environment << std::ifstream(process + "/environ").rdbuf();
  const bool is_covered = contains(environment.str(), folder_.native()) &&
                          !fault_may_be_pinned(process.c_str()) &&
                          (model_.program == 0 || cpu_seconds_of(id) <= model_.most_seconds);
  return is_covered ? model_.passed_share : 0;
}

bool FaultWatch::wants_recovery() const { return has_note(folder_, FAULT_RECOVERY_NOTE); }

bool FaultWatch::wants_recovery(int status) const {
  // A shell or a launcher reports the signal as an exit status.
  const bool died_of_bus_error =
      WIFSIGNALED(status) ? WTERMSIG(status) == SIGBUS : WEXITSTATUS(status) == 128 + SIGBUS;
  return wants_recovery() || (died_of_bus_error && corrupted_kilobytes() > corrupted_kilobytes_);
}

std::string FaultWatch::describe_recovery() const {
  const std::string cause = wants_recovery()
                                ? first_line(folder_ / FAULT_RECOVERY_NOTE)
                                : "the command died of SIGBUS when the node lost a page";
  return "a memory fault needs recovery" + (cause.empty() ? "" : ": " + cause);
}

}  // namespace ueguard

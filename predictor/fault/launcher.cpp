#include "predictor/fault/launcher.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <utility>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/fault/bytes.hpp"
#include "predictor/fault/workers.hpp"

namespace ueguard {
namespace {

constexpr timespec kLookInterval{0, 100'000'000};
constexpr std::streamoff kComplaintBytes = 400;
// So long has a launcher such as mpirun or srun to end its ranks on other nodes.
constexpr double kGraceSeconds = 3;

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double to_seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

// Waits a moment for a child to end. False if the worker is told to stop.
bool await_child() {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGCHLD);
  return ::sigtimedwait(&awaited, nullptr, &kLookInterval) != SIGTERM;
}

bool has_ended(pid_t child, Ending& ending) {
  rusage usage{};
  if (::wait4(child, &ending.status, WNOHANG, &usage) != child) return false;
  ending.cpu_seconds = to_seconds(usage.ru_utime) + to_seconds(usage.ru_stime);
  return true;
}

void ask_to_end(pid_t child, Ending& ending) {
  ::kill(child, SIGTERM);
  const double deadline = steady_seconds() + kGraceSeconds;
  while (!has_ended(child, ending) && steady_seconds() < deadline && await_child()) continue;
}

}  // namespace

Launcher::Launcher(const Program& program)
    : command_(program.command),
      folder_(std::filesystem::absolute(program.scratch_prefix + "XXXXXX")) {
  if (::mkdtemp(folder_.data()) == nullptr) throw system_failure(folder_);
  ::setenv(FAULT_FOLDER_VARIABLE, folder_.c_str(), 1);
}

Launcher::~Launcher() {
  end_descendants();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void Launcher::write_orders(fault_orders limits, const std::vector<fault_order>& orders) {
  for (const auto& [path, size] : std::exchange(bytes_read_, {})) ::unlink(path.c_str());
  limits.version = FAULT_PROTOCOL_VERSION;
  limits.count = static_cast<std::uint32_t>(orders.size());
  const std::string path = folder_ + "/" FAULT_ORDERS_FILE;
  // Some file systems write a truncated file to disk when it is closed.
  ::unlink(path.c_str());
  std::ofstream file(path, std::ios::binary);
  file << bytes_of(limits);
  for (const fault_order& order : orders) file << bytes_of(order);
  if (!file.flush()) throw system_failure(path);
}

int Launcher::spawn() const {
  std::vector<char*> words;
  words.reserve(command_.size() + 1);
  for (const std::string& word : command_) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  const std::string errors = folder_ + "/stderr";
  ::unlink(errors.c_str());
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  // The mask in new attributes is empty.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  errno = ::posix_spawnp(&child, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (child == 0) throw system_failure("cannot run " + quote(command_[0]));
  return child;
}

bool Launcher::read_news(ReportsByRank& reports) {
  constexpr std::string_view kPrefix = FAULT_RANK_PREFIX;
  bool any = false;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    if (!starts_with(name, kPrefix)) continue;
    auto& from_rank =
        reports[parse_integer<std::uint32_t>(name.substr(kPrefix.size())).value_or(0)];
    std::size_t& offset = bytes_read_[entry.path()];
    std::ifstream file(entry.path(), std::ios::binary);
    file.seekg(static_cast<std::streamoff>(offset));
    for (fault_report report{}; file.read(reinterpret_cast<char*>(&report), sizeof report);) {
      report.name[FAULT_NAME_SIZE - 1] = '\0';
      from_rank.push_back(report);
      offset += sizeof report;
      any = true;
    }
  }
  return any;
}

Run Launcher::run(fault_orders limits, const std::vector<fault_order>& orders,
                  const std::function<void(ReportsByRank&)>& follow) {
  write_orders(limits, orders);
  // A silence may hold the way to a trial's call, and then all of the trial.
  const double allowed = limits.most_seconds * (follow ? 2 : 1);
  const double start = steady_seconds();
  double last_news = start;
  Run run;
  const pid_t child = spawn();
  while (!run.ending.timed_out) {
    if (!await_child()) {
      ask_to_end(child, run.ending);
      throw Error("the campaign was stopped; run the command again to resume it");
    }
    if (has_ended(child, run.ending)) break;
    if (follow && read_news(run.reports)) {
      follow(run.reports);
      last_news = steady_seconds();
    }
    run.ending.timed_out = allowed > 0 && steady_seconds() - last_news > allowed;
  }
  run.ending.seconds = steady_seconds() - start;
  if (run.ending.timed_out) ask_to_end(child, run.ending);
  end_descendants();
  if (read_news(run.reports) && follow) follow(run.reports);
  return run;
}

std::string Launcher::describe(const Ending& ending) const {
  std::string how = fmt::format("exited with status {}", WEXITSTATUS(ending.status));
  if (WIFSIGNALED(ending.status)) how = fmt::format("died: {}", strsignal(WTERMSIG(ending.status)));
  if (ending.timed_out) how = "took too long";
  std::ifstream file(folder_ + "/stderr", std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - kComplaintBytes));
  std::string said;
  for (std::string word; file >> word;) said += " " + word;
  return fmt::format("{} {}{}{}", quote(command_[0]), how, said.empty() ? "" : ", saying:", said);
}

}  // namespace ueguard

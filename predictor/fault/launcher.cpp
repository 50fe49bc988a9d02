#include "predictor/fault/launcher.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <utility>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/fault/bytes.hpp"
#include "predictor/fault/preload.hpp"
#include "predictor/fault/start_folder.hpp"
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

// Waits a moment for a child to end. False if the worker is told to stop.
bool await_child() {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGCHLD);
  return ::sigtimedwait(&awaited, nullptr, &kLookInterval) != SIGTERM;
}

void ask_to_end(Child& child) {
  child.signal(SIGTERM);
  const double deadline = steady_seconds() + kGraceSeconds;
  while (!child.ended() && steady_seconds() < deadline && await_child()) continue;
}

// Tells a run that is stuck from one that a busy machine keeps waiting. One that spins meets its
// limit of CPU time instead.
class Patience {
 public:
  explicit Patience(double seconds) : seconds_(seconds) {}

  bool has_run_out() {
    const double waited = steady_seconds() - since_;
    if (seconds_ <= 0 || waited <= seconds_) return false;
    idle_looks_ = any_descendant_wants_cpu() ? 0 : idle_looks_ + 1;
    return idle_looks_ >= kIdleLooks || waited > kMostTimes * seconds_;
  }

 private:
  static constexpr int kIdleLooks = 3;
  // For a process that spins, and has no libueguard to limit it.
  static constexpr double kMostTimes = 100;

  double seconds_;
  double since_ = steady_seconds();
  int idle_looks_ = 0;
};

Descriptor create_log(const std::filesystem::path& path) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file) throw system_failure(path.string());
  return file;
}

}  // namespace

Launcher::Launcher(const Program& program) : program_(program) {
  std::string name = std::filesystem::absolute(program.campaign + ".work-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) throw system_failure(name);
  // The library compares it with the paths in /proc.
  folder_ = std::filesystem::canonical(name);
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
  limits.is_unmodified = program_.rules.has_value();
  limits.arena = program_.arena;
  const std::string path = folder_ / FAULT_ORDERS_FILE;
  // Some file systems write a truncated file to disk when it is closed.
  ::unlink(path.c_str());
  std::ofstream file(path, std::ios::binary);
  file << bytes_of(limits);
  for (const fault_order& order : orders) file << bytes_of(order);
  if (!file.flush()) throw system_failure(path);
}

// It holds the standard streams and, for an unmodified program, the folders "work" and "tmp".
void Launcher::prepare_run_folder() const {
  namespace fs = std::filesystem;
  const fs::path run = folder_ / FAULT_RUN_FOLDER, start = folder_ / "start";
  fs::remove_all(run);
  fs::remove_all(folder_ / FAULT_PARENT_FOLDER);
  fs::create_directory(run);
  if (!program_.rules) return;
  if (!fs::exists(start)) {
    // A result from an earlier run would pass for that of a trial that writes none.
    std::vector<std::string> left_out = program_.rules->files();
    left_out.push_back(program_.campaign);
    copy_working_folder(start, left_out);
  }
  fs::copy(start, run / "work", fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  fs::create_directory(run / "tmp");
}

Child Launcher::spawn() const {
  prepare_run_folder();
  const std::filesystem::path run = folder_ / FAULT_RUN_FOLDER;
  const Descriptor errors = create_log(run / "stderr");
  const Descriptor output = program_.rules ? create_log(run / "stdout") : Descriptor();
  ChildPlan plan;
  plan.command = program_.command;
  plan.environment = {FAULT_FOLDER_VARIABLE "=" + folder_.string()};
  plan.output = output.get();
  plan.errors = errors.get();
  if (program_.rules) {
    plan.folder = run / "work";
    for (const std::string& setting : preload_settings()) plan.environment.push_back(setting);
    plan.environment.insert(plan.environment.end(),
                            {"PWD=" + plan.folder, "TMPDIR=" + (run / "tmp").string()});
    for (std::string& word : plan.command) {
      if (starts_with(word, "../")) word = std::filesystem::absolute(word);
    }
  }
  return Child(plan);
}

void Launcher::add_results(const std::filesystem::path& run_folder, bool required,
                           std::vector<fault_report>& reports) const {
  if (!program_.rules) return;
  for (const NamedResult& result :
       program_.rules->read(run_folder / "stdout", run_folder / "work", required)) {
    fault_report& report = reports.emplace_back();
    report.news = FAULT_RESULT;
    result.name.copy(report.name, FAULT_NAME_SIZE - 1);
    report.result = {result.value, result.tolerance};
  }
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
      if (report.news == FAULT_FORKED) forked_ = report.process;
      if (report.news == FAULT_ENDED) {
        forked_.reset();
        const auto trial = folder_ / (FAULT_TRIAL_PREFIX + std::to_string(report.index));
        add_results(trial, false, from_rank);
        std::filesystem::remove_all(trial);
      }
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
  forked_.reset();
  Run run;
  Child child = spawn();
  const double start = steady_seconds();
  for (Patience patience(limits.most_seconds); !run.ending.timed_out;) {
    if (!await_child()) {
      ask_to_end(child);
      throw Error("the campaign was stopped; run the command again to resume it");
    }
    if (child.ended()) break;
    if (follow && read_news(run.reports)) {
      follow(run.reports);
      patience = Patience(limits.most_seconds);
    }
    if (!patience.has_run_out()) continue;
    run.ending.timed_out = !forked_ || !kill_descendant(*std::exchange(forked_, {}));
    patience = Patience(limits.most_seconds);
  }
  run.ending.seconds = steady_seconds() - start;
  if (run.ending.timed_out) ask_to_end(child);
  errno = child.start_error();
  if (errno != 0) throw system_failure("cannot run " + quote(program_.command[0]));
  run.ending.status = child.status();
  run.ending.cpu_seconds = child.cpu_seconds();
  end_descendants();
  if (read_news(run.reports) && follow) follow(run.reports);
  add_results(folder_ / FAULT_RUN_FOLDER, orders.empty() && run.ending.status == 0,
              run.reports[limits.rank]);
  return run;
}

std::string Launcher::describe(const Ending& ending) const {
  std::string how = fmt::format("exited with status {}", WEXITSTATUS(ending.status));
  if (WIFSIGNALED(ending.status)) how = fmt::format("died: {}", strsignal(WTERMSIG(ending.status)));
  if (ending.timed_out) how = "took too long";
  std::ifstream file(folder_ / FAULT_RUN_FOLDER / "stderr", std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - kComplaintBytes));
  std::string said;
  for (std::string word; file >> word;) said += " " + word;
  return fmt::format("{} {}{}{}", quote(program_.command[0]), how,
                     said.empty() ? "" : ", saying:", said);
}

}  // namespace ueguard

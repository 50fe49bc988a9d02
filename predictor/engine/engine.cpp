#include "predictor/engine/engine.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <memory>
#include <thread>

#include "predictor/domain/trust.hpp"
#include "predictor/store/salvage.hpp"

namespace ueguard {
namespace {

constexpr Seconds kLongestWait{1};
constexpr Seconds kLongestBackOff{30};
// How long the engine may take to stop once slurmctld has gone.
constexpr Seconds kGrace{2};

volatile std::sig_atomic_t stop_requested = 0;

// The main thread may be deep in a call to a controller that is no longer there.
void exit_with_lifeline() {
  pollfd lifeline{STDIN_FILENO, POLLRDHUP, 0};
  while (::poll(&lifeline, 1, -1) <= 0) continue;
  ::kill(::getpid(), SIGTERM);
  std::this_thread::sleep_for(kGrace);
  ::_exit(0);
}

class Engine {
 public:
  Engine(const EngineOptions& options, Cluster& cluster)
      : options_(options), cluster_(cluster), log_(options.supervised), children_(log_) {}

  void run() {
    // Whoever runs it by hand is there to be told at once.
    if (!options_.supervised) follow_settings();
    while (stop_requested == 0) {
      const Duration wait = guarded_turn();
      children_.reap();
      speak();
      pollfd sources{session_ ? session_->wake_descriptor() : -1, POLLIN, 0};
      ::poll(&sources, 1, std::chrono::ceil<std::chrono::milliseconds>(wait).count());
    }
    if (session_) session_->save();
  }

 private:
  void follow_settings() {
    const std::string text = read_settings_file(options_.settings_path).value_or("");
    if (text != settings_text_) {
      if (session_) session_->save();
      session_.reset();
      settings_text_ = text;
      retry_at_ = {};
    }
    if (session_ && session_->store_was_replaced()) {
      log_.error(database_ + " was removed or replaced; opening it anew");
      session_.reset();
    }
    if (!session_ && Session::Clock::now() >= retry_at_) start_session(text);
  }

  void start_session(const std::string& text) {
    Settings settings = parse_settings(text, options_.settings_path);
    if (!options_.database.empty()) settings.store.database = options_.database;
    if (options_.supervised) require_trusted(options_.settings_path, "");
    for (const std::string& path : {settings.store.database, settings.sources.labels,
                                    settings.drain.program, settings.drain.check}) {
      if (!path.empty()) require_trusted(path, settings.store.database);
    }
    // Closing any descriptor of the lock file lets go of it, so the old one goes first.
    hold_ = Descriptor();
    database_ = settings.store.database;
    hold_ = hold_store(database_);
    session_ = std::make_unique<Session>(options_, settings, cluster_, log_, children_);
    const EngineState state = session_->state();
    log_.info(options_.supervised
                  ? fmt::format("engine started on {}: checkpoint {}, steer {}, drain {}{}",
                                database_, name_of(settings.checkpoint.mode),
                                name_of(settings.steer.mode), name_of(settings.drain.mode),
                                session_->paused() ? "; paused" : "")
                  : fmt::format("observing into {}; nothing is changed in Slurm", database_));
    log_.state(state);
  }

  Duration guarded_turn() {
    try {
      try {
        follow_settings();
        if (!session_) return kLongestWait;
        const Duration wait = session_->turn();
        log_.set_problems("engine", {});
        back_off_ = 0s;
        return std::min<Duration>(wait, kLongestWait);
      } catch (const CorruptStore& error) {
        session_.reset();
        log_.error(
            fmt::format("{}; it is set aside as {}, and a new store has what could be read of it",
                        error.what(), set_aside_and_salvage(database_)));
      }
    } catch (const std::exception& error) {
      session_.reset();
      log_.set_problems("engine", {error.what() + std::string("; no action is taken meanwhile")});
    }
    retry_at_ = Session::Clock::now() + back_off_;
    back_off_ = std::clamp(2 * back_off_, 1s, kLongestBackOff);
    return kLongestWait;
  }

  // Tells the plugin and the commands how things stand: at each change, and as a sign of life.
  void speak() {
    const auto now = Session::Clock::now();
    const EngineState state = session_ ? session_->state() : EngineState();
    std::string line = format_state(state);
    if (line != said_state_ || now - said_at_ >= kHeartbeat - kLongestWait) {
      log_.state(state);
      said_state_ = std::move(line);
      said_at_ = now;
    }
    const EngineReport report{::getpid(),
                              current_time(),
                              options_.supervised,
                              session_ && session_->standby(),
                              !session_ || session_->paused(),
                              log_.problems()};
    const bool same = report.problems == report_.problems && report.paused == report_.paused &&
                      report.standby == report_.standby && database_ == reported_database_ &&
                      std::chrono::abs(report.time - report_.time) < kReportInterval;
    if (same || !hold_) return;
    report_ = report;
    reported_database_ = database_;
    try {
      write_report(database_, report);
      log_.set_problems("report", {});
    } catch (const Error& error) {
      log_.set_problems("report", {error.what()});
    }
  }

  const EngineOptions& options_;
  Cluster& cluster_;
  EngineLog log_;
  Children children_;
  std::optional<std::string> settings_text_;
  std::string database_;
  Descriptor hold_;
  std::unique_ptr<Session> session_;
  Session::Clock::time_point retry_at_;
  Seconds back_off_{};
  std::string said_state_;
  Session::Clock::time_point said_at_;
  EngineReport report_;
  std::string reported_database_;
};

}  // namespace

void run_engine(const EngineOptions& options, Cluster& cluster) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  for (const int signal : {SIGTERM, SIGINT}) std::signal(signal, [](int) { stop_requested = 1; });
  if (options.supervised) std::thread(exit_with_lifeline).detach();
  Engine(options, cluster).run();
}

}  // namespace ueguard

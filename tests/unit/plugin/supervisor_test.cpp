// The engines here are shell scripts that misbehave in ways the real one cannot be made to.
#include "plugin/job_submit/supervisor.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>

#include "predictor/domain/text.hpp"
#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

class Supervised {
 public:
  explicit Supervised(const std::string& script, Supervisor::Wait longest_silence = 1min) {
    std::string path = test::scratch_file("engine", "#!/bin/sh\n" + script);
    chmod(path.c_str(), S_IRWXU);
    supervisor.emplace(Supervisor::Plan{
        [path] { return path; }, [this](const std::string& line) { add("I " + line); },
        [this](const std::string& line) { add("E " + line); }, longest_silence, 10ms, 10s});
  }
  ~Supervised() { supervisor.reset(); }

  // The log, once it holds `part`.
  std::string await(std::string_view part) {
    std::unique_lock lock(mutex_);
    EXPECT(grown_.wait_for(lock, 20s, [&] { return contains(log_, part); }));
    return log_;
  }

  pid_t first_pid() {
    constexpr std::string_view kBefore = "as process ";
    const std::string log = await(kBefore);
    return std::stoi(log.substr(log.find(kBefore) + kBefore.size()));
  }

  std::optional<Supervisor> supervisor;

 private:
  void add(const std::string& line) {
    const std::lock_guard lock(mutex_);
    log_ += line + "\n";
    grown_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable grown_;
  std::string log_;
};

const std::string kSteers = "echo 'state: ueguard:{steer=act,obstacle=none}'; echo 'info: up'; ";

TEST(lines_are_forwarded_whole_and_harmless) {
  Supervised engine(R"sh(printf 'info: %s\nhal' "$*"; printf 'f\033\nueguard: last'; exit 3)sh");
  EXPECT(contains(engine.await("status 3"), "I run --lifeline\nE half?\nE last\nE the engine"));
}

TEST(the_engine_gets_none_of_the_controllers_descriptors) {
  EXPECT(dup2(STDIN_FILENO, 8) == 8 && dup2(STDIN_FILENO, 700) == 700);
  Supervised engine("cd /proc/$$/fd; for fd in 1 8 700; do [ -e $fd ] && echo $fd; done; exit 3");
  EXPECT(contains(engine.await("status 3"), "E 1\nE the engine"));
}

TEST(the_wait_before_a_restart_doubles) {
  Supervised engine("exit 1");
  const std::string log = engine.await("again in 80ms");
  EXPECT(contains(log, "again in 10ms") && contains(log, "again in 40ms"));
}

TEST(a_silent_engine_is_killed_and_replaced) {
  Supervised engine("exec sleep 60", 50ms);
  engine.await("was silent for 50ms and has been killed; trying again in 20ms");
  EXPECT(kill(engine.first_pid(), 0) != 0);
}

TEST(a_dead_engine_is_missed_though_its_child_holds_the_socket) {
  Supervised engine("exec 3<&0; cat <&3 & exit 4");
  engine.await("exited with status 4");
}

TEST(the_state_lasts_as_long_as_the_engine) {
  Supervised engine("mkdir \"$0.ran\" 2>&- || exec cat; " + kSteers + "exec cat");
  engine.await("I up");
  EXPECT(engine.supervisor->state().value_or(EngineState()).site.obstacle == SiteObstacle::none);
  kill(engine.first_pid(), SIGTERM);
  engine.await("died of signal 15");
  EXPECT(!engine.supervisor->state());
}

TEST(stopping_ends_an_engine_that_will_not_leave) {
  Supervised engine("echo 'info: up'; exec sleep 60");
  engine.await("I up");
  engine.supervisor.reset();
  EXPECT(kill(engine.first_pid(), 0) != 0);
}

}  // namespace
}  // namespace ueguard

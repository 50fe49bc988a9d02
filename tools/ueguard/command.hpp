// How a command declares itself and its options. CLI11 does the parsing, in command.cpp alone,
// because its header is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/domain/time.hpp"

namespace CLI {
class App;
}

namespace ueguard {

// A `name` such as "--seed N" gives the option and its value's name in the help. A name with no
// dashes, such as "FILE", is a positional argument.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  // `take` gets each value, and throws a UsageError if it is wrong.
  using Take = std::function<void(const std::string&)>;
  enum Count { kAtMostOne, kOne, kAny, kAtLeastOne };
  void add(std::string_view name, Take take, std::string_view help, Count count = kAtMostOne);

  void add(std::string_view name, std::string& value, std::string_view help,
           Count count = kAtMostOne);
  void add(std::string_view name, std::vector<std::string>& values, std::string_view help,
           Count count = kAny);
  void add(std::string_view name, Duration& value, std::string_view help);
  void add(std::string_view name, std::uint64_t& value, std::string_view help,
           std::uint64_t least = 0, std::uint64_t most = UINT64_MAX);
  void flag(std::string_view name, bool& value, std::string_view help);
  // The last argument: another program's command line, word for word.
  void command_line(std::vector<std::string>& words, std::string_view help);

 private:
  CLI::App& app_;
};

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& options) = 0;
  virtual ExitStatus run() = 0;
};

// The headings of `ueguard --help`, in order.
enum class Group { cluster, history, model, job, application };

void add_command(Group group, const char* name, const char* summary, Command& command);

// Each command's file holds one of these: const Registered<Import> kImport(group, name, summary);
template <class Concrete>
struct Registered {
  Registered(Group group, const char* name, const char* summary) {
    static Concrete command;
    add_command(group, name, summary, command);
  }
};

// Parses the command line and runs the command that it names. Reports any failure. A program that
// lacks some commands says in `others` where they are.
int run_command_line(int argc, char** argv, std::string_view others = "");

// "ueguard: MESSAGE" on standard error.
void complain(std::string_view message);

}  // namespace ueguard

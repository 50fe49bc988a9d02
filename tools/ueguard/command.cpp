#include "tools/ueguard/command.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <tuple>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

struct Registration {
  Group group;
  std::string_view name;
  const char* summary;
  Command* command;
};

std::vector<Registration>& registrations() {
  static std::vector<Registration> all;
  return all;
}

std::vector<std::string>& arguments() {
  static std::vector<std::string> all;
  return all;
}

constexpr std::array<const char*, 5> kGroupHeadings{"The cluster", "Error history", "Models",
                                                    "Jobs", "Applications"};

// `words` are those after the program's name. A command's name has one or two.
void refuse_unknown_command(const std::vector<std::string>& words, std::string_view others) {
  std::string typed;
  for (std::size_t i = 0; i < words.size() && !starts_with(words[i], "-"); ++i) {
    std::vector<std::string_view> names;
    for (const Registration& entry : registrations()) {
      if (starts_with(entry.name, typed) && split(entry.name, ' ').size() > i)
        names.push_back(split(entry.name, ' ')[i]);
    }
    if (names.empty()) return;
    if (std::count(names.begin(), names.end(), words[i]) == 0) {
      const std::string hint = did_you_mean(words[i], names);
      throw UsageError(fmt::format("unknown command {}{}{}{}", quote(typed + words[i]),
                                   others.empty() ? "" : ". ", others,
                                   hint.empty() ? "; see ueguard " + typed + "--help" : hint));
    }
    typed += words[i] + ' ';
  }
}

// "fault inject" becomes a subcommand of "fault".
CLI::App* add_subcommand(CLI::App& app, const Registration& entry) {
  const char* heading = kGroupHeadings.at(static_cast<std::size_t>(entry.group));
  const auto words = split(entry.name, ' ');
  const std::string first(words.front());
  if (words.size() == 1) return app.add_subcommand(first, entry.summary)->group(heading);
  const auto known = app.get_subcommands([&](CLI::App* other) { return other->check_name(first); });
  CLI::App* parent = known.empty() ? app.add_subcommand(first)->group(heading) : known.front();
  parent->require_subcommand(1);
  parent->description(parent->get_description() + (known.empty() ? "" : "; ") + entry.summary);
  return parent->add_subcommand(std::string(words.back()), entry.summary)->group("Commands");
}

int parse_and_run(int argc, char** argv, std::string_view others) {
  CLI::App app("Guards Slurm jobs against uncorrected memory errors.", "ueguard");
  app.set_version_flag("--version", PACKAGE_STRING);
  app.require_subcommand(1);
  auto& all = registrations();
  std::sort(all.begin(), all.end(), [](const Registration& a, const Registration& b) {
    return std::tie(a.group, a.name) < std::tie(b.group, b.name);
  });
  Command* chosen = nullptr;
  for (const Registration& entry : all) {
    CLI::App* subcommand = add_subcommand(app, entry);
    subcommand->callback([&chosen, &entry] { chosen = entry.command; });
    // Declaring every command's options would delay each job that runs under protect.
    if (std::find(argv, argv + argc, split(entry.name, ' ').front()) == argv + argc) continue;
    Options options(*subcommand);
    entry.command->declare(options);
  }
  // After the subcommands, which would inherit it.
  if (!others.empty()) app.footer(std::string(others) + '.');
  if (argc < 2) {
    fmt::print(stderr, "{}", app.help());
    return kWrongUsage;
  }
  refuse_unknown_command({argv + 1, argv + argc}, others);
  arguments().assign(argv, argv + argc);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw UsageError(fmt::format("{}; see ueguard {} --help", error.what(), argv[1]));
  }
  const int status = chosen->run();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw system_failure("standard output");
  return status;
}

}  // namespace

void Options::add(std::string_view name, Take take, std::string_view help, Count count) {
  const std::size_t space = name.find(' ');
  const std::string option(name.substr(0, space));
  const auto take_all = [option, take = std::move(take)](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) take(value);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", option, error.what()));
    }
    return true;
  };
  CLI::Option* added = app_.add_option(option, take_all, std::string(help));
  added->type_name(space == std::string_view::npos ? "" : std::string(name.substr(space + 1)));
  added->required(count == kOne || count == kAtLeastOne);
  if (count == kAtMostOne || count == kOne) return;
  added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (!starts_with(option, "-")) added->expected(1, -1)->allow_extra_args();
}

void Options::add(std::string_view name, std::string& value, std::string_view help, Count count) {
  const Take take = [&value](const std::string& text) { value = text; };
  add(name, take, help, count);
}

void Options::add(std::string_view name, std::vector<std::string>& values, std::string_view help,
                  Count count) {
  const Take take = [&values](const std::string& text) { values.push_back(text); };
  add(name, take, help, count);
}

void Options::add(std::string_view name, Duration& value, std::string_view help) {
  const Take take = [&value](const std::string& text) { value = require_duration(text); };
  add(name, take, help);
}

void Options::add(std::string_view name, std::uint64_t& value, std::string_view help,
                  std::uint64_t least, std::uint64_t most) {
  const Take take = [&value, least, most](const std::string& text) {
    const auto number = parse_integer<std::uint64_t>(text);
    if (!number || *number < least || *number > most) {
      throw UsageError(fmt::format("{} is not a whole number from {}{}", quote(text), least,
                                   most == UINT64_MAX ? "" : fmt::format(" to {}", most)));
    }
    value = *number;
  };
  add(name, take, help);
}

void Options::flag(std::string_view name, bool& value, std::string_view help) {
  app_.add_flag_callback(
      std::string(name), [&value] { value = true; }, std::string(help));
}

void Options::command_line(std::vector<std::string>& words, std::string_view help) {
  // CLI11 splits a word such as "[a,b]", so the words are taken from the arguments themselves.
  const auto take = [&words](const CLI::results_t& parsed) {
    const auto dashes = std::find(arguments().begin(), arguments().end(), "--");
    words = dashes == arguments().end() ? parsed : std::vector(dashes + 1, arguments().end());
    if (words.empty() || words.front() != parsed.front()) {
      throw UsageError("put -- between the options and the command");
    }
    return true;
  };
  app_.add_option("COMMAND", take, std::string(help))
      ->type_name("")
      ->required()
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->expected(1, -1)
      ->allow_extra_args();
}

void add_command(Group group, const char* name, const char* summary, Command& command) {
  registrations().push_back({group, name, summary, &command});
}

int run_command_line(int argc, char** argv, std::string_view others) {
  // A write past the file size limit then fails as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return parse_and_run(argc, argv, others);
  } catch (const UsageError& error) {
    complain(error.what());
    return kWrongUsage;
  } catch (const std::exception& error) {
    complain(error.what());
    return kFailed;
  }
}

void complain(std::string_view message) {
  std::fputs(fmt::format("ueguard: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace ueguard

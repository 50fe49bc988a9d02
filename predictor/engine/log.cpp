#include "predictor/engine/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kMostProblemsATopic = 20;

void write_line(std::string_view prefix, std::string_view text) {
  std::fputs(fmt::format("{}{}\n", prefix, printable(text)).c_str(), stderr);
}

}  // namespace

void EngineLog::info(std::string_view text) const {
  write_line(supervised_ ? std::string(kInfoPrefix) : format_local_time(current_time()) + " ",
             text);
}

void EngineLog::error(std::string_view text) const {
  write_line(supervised_ ? "" : format_local_time(current_time()) + " error: ", text);
}

void EngineLog::state(const EngineState& state) const {
  if (supervised_) write_line("", format_state(state));
}

void EngineLog::set_problems(const std::string& topic, std::vector<std::string> problems) {
  if (problems.size() > kMostProblemsATopic) {
    problems.resize(kMostProblemsATopic);
    problems.push_back("there are more problems with the " + topic);
  }
  std::vector<std::string>& known = problems_[topic];
  for (const std::string& problem : problems) {
    if (std::count(known.begin(), known.end(), problem) == 0) error(problem);
  }
  if (problems.empty() && !known.empty()) info("no more problems with the " + topic);
  known = std::move(problems);
}

std::vector<std::string> EngineLog::problems() const {
  std::vector<std::string> all;
  for (const auto& [topic, problems] : problems_) {
    all.insert(all.end(), problems.begin(), problems.end());
  }
  return all;
}

}  // namespace ueguard

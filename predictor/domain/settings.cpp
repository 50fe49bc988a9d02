#include "predictor/domain/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

using Text = std::string_view;

constexpr std::array<Text, 3> kModeNames{"act", "observe", "off"};

template <class Value>
Value require(std::optional<Value> value, Text text, Text expected) {
  if (!value) throw UsageError(fmt::format("{} is not {}", quote(text), expected));
  return *value;
}

Mode mode(Text text) { return require(parse_mode(text), text, "act, observe or off"); }

std::string path(Text text) {
  if (!starts_with(text, "/")) throw UsageError(quote(text) + " is not an absolute path");
  return std::string(text);
}

std::string path_or_none(Text text) { return text.empty() ? std::string() : path(text); }

std::size_t whole_number(Text text) {
  return require(parse_integer<std::uint32_t>(text), text, "a whole number");
}

double positive_number(Text text) {
  const double number = parse_number(text).value_or(0);
  if (number > 0 && number <= 1e9) return number;
  throw UsageError(quote(text) + " is not a number above 0, up to 1e9");
}

template <int LeastMilliseconds>
Duration at_least(Text text) {
  constexpr std::chrono::milliseconds kLeast(LeastMilliseconds);
  const Duration duration = require_duration(text);
  if (duration >= kLeast) return duration;
  throw UsageError(fmt::format("{} is less than {}", quote(text), format_duration(kLeast)));
}

NodeHours planned_work(Text text) {
  const double number = parse_number(trim(text.substr(0, text.rfind("nh")))).value_or(-1);
  if (number >= 0) return {number};
  throw UsageError(quote(text) + " is not a number of node-hours, or never");
}

template <class Value>
std::optional<Value> or_never(Value (*parse)(Text), Text text) {
  if (lowercase(text) == "never") return std::nullopt;
  return parse(text);
}

NodeLimit node_limit(Text text) {
  constexpr Text kExpected = "a number of nodes, or a share up to 100%";
  if (ends_with(text, "%")) return {require(parse_share(text), text, kExpected), true};
  return {static_cast<double>(require(parse_integer<std::uint32_t>(text), text, kExpected)), false};
}

Waivers waivers(Text text) {
  Waivers waived;
  for (const Text item : split(text, ',')) {
    const std::string rule = lowercase(trim(item));
    if (rule == "topology") {
      waived.topology = true;
    } else if (rule == "preemption") {
      waived.preemption = true;
    } else if (rule == "power_saving") {
      waived.power_saving = true;
    } else if (rule == "plugin_order") {
      waived.plugin_order = true;
    } else if (!rule.empty()) {
      throw UsageError(
          quote(trim(item)) +
          " is not topology, preemption, power_saving or plugin_order; put commas between them");
    }
  }
  return waived;
}

double time_share(Text text) {
  const double share = parse_share(text).value_or(0);
  if (share >= 0.001) return share;
  throw UsageError(quote(text) + " is not a share from 0.1% to 100%");
}

void set_job_default(JobDefaults& defaults, Text section, Text key, Text text) {
  const auto set_once = [&](auto& field, auto value) {
    if (field)
      throw UsageError(fmt::format("{} is set twice in [{}]; keep one", quote(key), section));
    field = value;
  };
  if (key == "default_cost") return set_once(defaults.cost, at_least<1>(text));
  if (key == "steer_above") {
    return set_once(defaults.steer_above,
                    or_never(planned_work, text).value_or(NodeHours{INFINITY}));
  }
  throw UsageError(fmt::format("unknown key {} in [{}]; it takes default_cost and steer_above",
                               quote(key), printable(section)));
}

void set_interval(Settings& settings, Text text) {
  settings.engine.automatic = lowercase(text) == "auto";
  settings.engine.interval = settings.engine.automatic ? 1min : at_least<100>(text);
}

struct Key {
  Text section;
  Text name;
  Text default_text;
  void (*set)(Settings&, Text);
  bool repeats = false;
};

// clang-format off
#define UEGUARD_SET(field, value) [](Settings& s, Text t) { s.field = value; }
constexpr Key kKeys[] = {
  {"store", "database", "/var/lib/ueguard/ueguard.db", UEGUARD_SET(store.database, path(t))},
  {"store", "keep_detail", "never", UEGUARD_SET(store.keep_detail, or_never(at_least<86'400'000>, t))},
  {"sources", "path", "/var/log/ueguard/*.log",
   [](Settings& s, Text t) { s.sources.paths.push_back(path(t)); }, true},
  {"sources", "timezone", "", UEGUARD_SET(sources.timezone, t)},
  {"sources", "labels", "", UEGUARD_SET(sources.labels, path_or_none(t))},
  {"sources", "names", "", UEGUARD_SET(sources.names, path_or_none(t))},
  {"sources", "stale_after", "2h", UEGUARD_SET(sources.stale_after, at_least<1000>(t))},
  {"xid", "ignore", "", [](Settings& s, Text t) { s.xid.set_kind(std::nullopt, t); }},
  {"xid", "warning", XidTable::kWarnings, [](Settings& s, Text t) { s.xid.set_kind(Kind::ue_warning, t); }},
  {"xid", "ue", XidTable::kUes, [](Settings& s, Text t) { s.xid.set_kind(Kind::ue, t); }},
  {"xid", "failure", XidTable::kFailures, [](Settings& s, Text t) { s.xid.set_kind(Kind::failure, t); }},
  {"xid", "drain", XidTable::kDrains, [](Settings& s, Text t) { s.xid.set_drains(t); }},
  {"model", "starter", "", UEGUARD_SET(model.starter, path_or_none(t))},
  {"model", "retrain", "7d", UEGUARD_SET(model.retrain, or_never(at_least<1000>, t))},
  {"checkpoint", "mode", "act", UEGUARD_SET(checkpoint.mode, mode(t))},
  {"checkpoint", "default_cost", "2min", UEGUARD_SET(checkpoint.default_cost, at_least<1>(t))},
  {"checkpoint", "min_interval", "10min", UEGUARD_SET(checkpoint.min_interval, at_least<0>(t))},
  {"checkpoint", "max_nodes", "2048", UEGUARD_SET(checkpoint.max_nodes, node_limit(t))},
  {"checkpoint", "max_share", "20%", UEGUARD_SET(checkpoint.max_share, time_share(t))},
  {"steer", "mode", "act", UEGUARD_SET(steer.mode, mode(t))},
  {"steer", "above", "never", UEGUARD_SET(steer.above, or_never(planned_work, t))},
  {"steer", "waive", "", UEGUARD_SET(steer.waive, waivers(t))},
  {"drain", "mode", "observe", UEGUARD_SET(drain.mode, mode(t))},
  {"drain", "max_nodes", "1%", UEGUARD_SET(drain.max_nodes, node_limit(t))},
  {"drain", "max_per_partition", "50%", UEGUARD_SET(drain.max_per_partition, node_limit(t))},
  {"drain", "max_per_hour", "4", UEGUARD_SET(drain.max_per_hour, whole_number(t))},
  {"drain", "breaker", "1%", UEGUARD_SET(drain.breaker, node_limit(t))},
  {"drain", "program", "", UEGUARD_SET(drain.program, path_or_none(t))},
  {"drain", "check", "", UEGUARD_SET(drain.check, path_or_none(t))},
  {"drain", "check_timeout", "5min", UEGUARD_SET(drain.check_timeout, at_least<1000>(t))},
  {"policy", "time_scale", "1", UEGUARD_SET(policy.time_scale, positive_number(t))},
  {"engine", "interval", "auto", set_interval},
  {"metrics", "file", "", UEGUARD_SET(metrics.file, path_or_none(t))},
};
#undef UEGUARD_SET
// clang-format on

UsageError unknown_key(Text section, Text name) {
  std::vector<Text> sections;
  std::vector<Text> names;
  std::string home;
  for (const Key& key : kKeys) {
    sections.push_back(key.section);
    if (key.section == section) names.push_back(key.name);
    if (key.name == name && home.empty()) home = fmt::format("; put it under [{}]", key.section);
  }
  if (section.empty()) return UsageError(quote(name) + " stands before any [section]" + home);
  std::string hint = names.empty() ? did_you_mean(section, sections) : did_you_mean(name, names);
  if (hint.empty()) hint = home.empty() ? "; see ueguard.conf(5)" : home;
  if (names.empty()) return UsageError("unknown section [" + printable(section) + "]" + hint);
  return UsageError(fmt::format("unknown key {} in [{}]{}", quote(name), section, hint));
}

}  // namespace

std::string_view name_of(Mode mode) { return kModeNames.at(static_cast<std::size_t>(mode)); }

std::optional<Mode> parse_mode(std::string_view name) { return parse_name<Mode>(kModeNames, name); }

std::size_t NodeLimit::of(std::size_t nodes) const {
  // 7% of 100 is 7.000000000000001.
  return static_cast<std::size_t>(is_share ? std::ceil(amount * nodes - 1e-9) : amount);
}

JobDefaults defaults_for(const JobDefaultSections& sections, std::string_view partition,
                         std::string_view qos) {
  JobDefaults chosen;
  if (sections.empty()) return chosen;
  for (const std::string& name : {"qos " + lowercase(qos), "partition " + lowercase(partition)}) {
    const auto section = sections.find(name);
    if (section == sections.end()) continue;
    if (!chosen.cost) chosen.cost = section->second.cost;
    if (!chosen.steer_above) chosen.steer_above = section->second.steer_above;
  }
  return chosen;
}

Settings::Settings() {
  for (const Key& key : kKeys) {
    key.set(*this, key.default_text);
    entries.push_back({key.section, key.name, std::string(key.default_text)});
  }
}

void Settings::set(std::string_view section, std::string_view key, std::string_view text) {
  const Text kind = section.substr(0, section.find_first_of(" \t"));
  if (kind == "partition" || kind == "qos") {
    const Text name = trim(section.substr(kind.size()));
    if (name.empty() || name.find_first_of(" \t,\"'") != Text::npos) {
      throw UsageError(fmt::format("write one name, as in [{} NAME]", kind));
    }
    return set_job_default(job_defaults[fmt::format("{} {}", kind, name)], section, key, text);
  }
  const auto entry = std::find_if(entries.begin(), entries.end(), [&](const Entry& candidate) {
    return candidate.section == section && candidate.key == key;
  });
  if (entry == entries.end()) throw unknown_key(section, key);
  const Key& declared = kKeys[entry - entries.begin()];
  if (entry->given && !declared.repeats) {
    throw UsageError(fmt::format("{} is set twice in [{}]; keep one", quote(key), section));
  }
  if (declared.repeats && !entry->given) sources.paths.clear();
  try {
    declared.set(*this, text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{} in [{}]: {}", key, section, error.what()));
  }
  entry->text = (entry->given ? entry->text + " " : "") + std::string(text);
  entry->given = true;
}

}  // namespace ueguard

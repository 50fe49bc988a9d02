// The site's settings, ueguard.conf. settings.cpp declares each key and its default once.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/domain/time.hpp"
#include "predictor/domain/units.hpp"
#include "predictor/domain/xids.hpp"

namespace ueguard {

enum class Mode { act, observe, off };

std::string_view name_of(Mode mode);
std::optional<Mode> parse_mode(std::string_view name);

// A number of nodes, or a share of them, which is rounded up.
struct NodeLimit {
  double amount = 0;
  bool is_share = false;

  std::size_t of(std::size_t nodes) const;
};

// The rules against steering that a site has set aside.
struct Waivers {
  bool topology = false;
  bool preemption = false;
  bool power_saving = false;
  bool plugin_order = false;
};

// What a [partition NAME] or [qos NAME] section sets in the place of the site's default.
struct JobDefaults {
  std::optional<Duration> cost;
  // Infinite for `never`.
  std::optional<NodeHours> steer_above;
};

// By "partition NAME" or "qos NAME", in lowercase.
using JobDefaultSections = std::map<std::string, JobDefaults>;

// The QOS's values count before the partition's.
JobDefaults defaults_for(const JobDefaultSections& sections, std::string_view partition,
                         std::string_view qos);

struct Settings {
  // The defaults.
  Settings();

  // Sets one key from its text. Throws a UsageError with the reason.
  void set(std::string_view section, std::string_view key, std::string_view text);

  struct {
    std::string database;
    std::optional<Duration> keep_detail;  // never: for ever
  } store;
  struct {
    std::vector<std::string> paths;
    std::string timezone;  // empty: the controller's
    std::string labels;    // the site's table from kernel labels to slots; empty: none
    std::string names;     // the site's table of other names for nodes; empty: none
    Duration stale_after{};
  } sources;
  XidTable xid;
  struct {
    std::string starter;              // empty: the installed one
    std::optional<Duration> retrain;  // never: only by `ueguard train`
  } model;
  struct {
    Mode mode{};
    Duration default_cost{};
    Duration min_interval{};
    NodeLimit max_nodes;
    double max_share = 0;
  } checkpoint;
  JobDefaultSections job_defaults;
  struct {
    Mode mode{};
    std::optional<NodeHours> above;
    Waivers waive;
  } steer;
  struct {
    Mode mode{};
    NodeLimit max_nodes;
    NodeLimit max_per_partition;
    std::size_t max_per_hour = 0;
    NodeLimit breaker;
    std::string program;
    std::string check;
    Duration check_timeout{};
  } drain;
  struct {
    double time_scale = 0;
  } policy;
  struct {
    Duration interval{};
    // The interval was not given, and shrinks with time_scale and min_interval.
    bool automatic = false;
  } engine;
  struct {
    std::string file;
  } metrics;

  // Every key as it was written or by default, in the order of its declaration.
  struct Entry {
    std::string_view section;
    std::string_view key;
    std::string text;
    bool given = false;
  };
  std::vector<Entry> entries;
};

// $SLURM_CONF, or where Slurm's packages keep it.
std::string slurm_conf_path();

// $UEGUARD_CONF, or ueguard.conf beside slurm.conf.
std::string default_settings_path();

// Gives `take` each key of an INI file, with the section and the key in lowercase. What it throws
// becomes an InputError that names the line.
using TakeKey =
    std::function<void(std::string_view section, std::string_view key, std::string_view value)>;
void parse_ini(std::string_view text, const std::string& file_name, const TakeKey& take);

// Throws an InputError that names the line and the cause.
Settings parse_settings(std::string_view text, const std::string& file_name);

// The text of the file at `path`, or nothing if there is no such file. Throws if it is unreadable.
std::optional<std::string> read_settings_file(const std::string& path);

// A missing file gives the defaults.
Settings load_settings(const std::string& path);

}  // namespace ueguard

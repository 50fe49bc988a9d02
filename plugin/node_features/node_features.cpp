// node_features/ueguard: makes ue_ok and ue_risk soft, and shows ueguard's settings.
//
// Slurm treats a feature that a plugin calls changeable as a wish: it takes the nodes where the
// feature is active first, and then those where it is only available. It would reboot the latter if
// the plugin claimed them, which this one never does.
//
// The hooks are those of every supported Slurm together. Later versions only append arguments, so
// a hook declares no more of them than it reads.
#include <fmt/core.h>

#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "plugin/host/host.hpp"
#include "plugin/node_features/lists.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/lifeline.hpp"
#include "predictor/domain/settings.hpp"
#include "predictor/domain/text.hpp"

UEGUARD_PLUGIN("ueguard node features plugin", "node_features/ueguard")

namespace ueguard {
namespace {

// Slurm's private config_key_pair_t and config_plugin_params_t.
struct ConfigPair {
  char* name;
  char* value;
};

struct ConfigSection {
  char* name;
  decltype(slurm_list_create(nullptr)) pairs;
};

// Another plugin may claim a node, and would then reboot it to make ue_ok active.
bool sole_plugin = false;

// Whether an update has taken ue_ok from a node. Until it is back, Slurm may reject a steered job.
std::atomic<bool> some_node_is_bare = false;

// Slurm holds its lock on the nodes here.
void note_features(int node, std::string_view given, std::string_view available) {
  static auto& bare = *new std::set<int>;
  if (lists_feature(given, kOkFeature) || lists_feature(available, kOkFeature)) {
    bare.erase(node);
  } else {
    bare.insert(node);
  }
  some_node_is_bare = !bare.empty();
}

void show(ConfigSection& section, const std::string& name, std::string_view value) {
  const std::string text = printable(value);
  auto* pair = static_cast<ConfigPair*>(
      slurm_xcalloc(1, sizeof(ConfigPair), true, false, __FILE__, __LINE__, __func__));
  *pair = {slurm_copy(name), slurm_xstrdup(text.c_str())};
  slurm_list_append(section.pairs, pair);
}

// slurmctld holds locks here, and any user can ask, so a hung file system must not hold it up. One
// thread reads; while that is stuck, no call waits. Slurm makes one call at a time.
Settings load_settings_in_time(const std::string& path) {
  static auto& reading = *new std::future<Settings>;
  if (!reading.valid() || reading.wait_for(0s) == std::future_status::ready) {
    std::packaged_task<Settings()> read([path] { return load_settings(path); });
    reading = read.get_future();
    std::thread(std::move(read)).detach();
    if (reading.wait_for(250ms) == std::future_status::ready) return reading.get();
  }
  throw Error("the file is slow to read; try again");
}

void show_settings(ConfigSection& section) {
  const std::string path = default_settings_path();
  section.name = slurm_xstrdup(plugin_type);
  show(section, "SoftFeatures", sole_plugin ? "yes" : "no");
  show(section, "SettingsFile", path);
  try {
    const Settings settings = load_settings_in_time(path);
    for (const Settings::Entry& entry : settings.entries) {
      show(section, fmt::format("{}.{}", entry.section, entry.key), entry.text);
    }
  } catch (const std::exception& error) {
    show(section, "SettingsError", error.what());
  }
}

// With no plugin, setting a node's available features also makes them active. With one, Slurm
// leaves the active list alone, and refuses the update because that list holds ue_ok.
void complete_update(update_node_msg_t& update) {
  if (update.features == nullptr || update.features_act != nullptr) return;
  const std::string available = with_own_features(update.features);
  if (sole_plugin) update.features_act = slurm_xstrdup(without_own_features(available).c_str());
  assign(update.features, available);
}

}  // namespace
}  // namespace ueguard

using ueguard::guarded;
using ueguard::sole_plugin;
using ueguard::view_of;

extern "C" {

int init() {
  sole_plugin = !ueguard::contains(view_of(slurm_conf.node_features_plugins), ",");
  return SLURM_SUCCESS;
}

int fini() { return SLURM_SUCCESS; }

// Slurm asks about one feature. job_submit/ueguard asks about both, to learn whether it may steer.
bool node_features_p_changeable_feature(const char* feature) {
  if (view_of(feature) == ueguard::kBothFeatures) return sole_plugin && !ueguard::some_node_is_bare;
  return sole_plugin && ueguard::is_own_feature(view_of(feature));
}

// In slurmd. Which feature is active is the engine's to say, so no current mode is reported.
void node_features_p_node_state(char** available, char** /*current*/) {
  if (!sole_plugin) return;
  guarded([&] { ueguard::assign(*available, ueguard::with_own_features(view_of(*available))); });
}

bool node_features_p_node_update_valid(void* /*node*/, update_node_msg_t* update) {
  guarded([&] { ueguard::complete_update(*update); });
  return true;
}

char* node_features_p_node_xlate(const char* given, const char* present, const char* available,
                                 int node) {
  char* merged = nullptr;
  guarded([&] {
    ueguard::note_features(node, view_of(given), view_of(available));
    merged = ueguard::slurm_copy(
        ueguard::merge_features(view_of(given), view_of(present), view_of(available), sole_plugin));
  });
  return merged;
}

char* node_features_p_node_xlate2(const char* given) { return slurm_xstrdup(given); }

void node_features_p_get_config(ueguard::ConfigSection* section) {
  guarded([&] { ueguard::show_settings(*section); });
}

// Any user may ask for a feature that is not active, and no node is ever booted for it.
bool node_features_p_user_update() { return true; }
void* node_features_p_get_node_bitmap() { return nullptr; }
char* node_features_p_job_xlate() { return nullptr; }
bool node_features_p_job_features_need_reboot() { return false; }
bool node_features_p_node_power() { return false; }
int node_features_p_overlap() { return 0; }
std::uint32_t node_features_p_boot_time() { return 0; }
std::uint32_t node_features_p_reboot_weight() { return INFINITE - 1; }

int node_features_p_get_node() { return SLURM_SUCCESS; }
int node_features_p_job_valid() { return SLURM_SUCCESS; }
int node_features_p_node_set() { return SLURM_SUCCESS; }
int node_features_p_node_update() { return SLURM_SUCCESS; }
int node_features_p_reconfig() { return SLURM_SUCCESS; }
void node_features_p_step_config() {}
}

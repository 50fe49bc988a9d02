#include "predictor/engine/saved_state.hpp"

#include <nlohmann/json.hpp>
#include <tuple>

#include "predictor/domain/text.hpp"
#include "predictor/engine/saved_state_1.hpp"

namespace nlohmann {

template <class Value>
struct adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

template <>
struct adl_serializer<ueguard::Time> {
  static void to_json(json& out, ueguard::Time time) { out = ueguard::to_epoch(time); }
  static void from_json(const json& in, ueguard::Time& time) { time = ueguard::from_epoch(in); }
};

template <>
struct adl_serializer<ueguard::Duration> {
  static void to_json(json& out, ueguard::Duration time) { out = time.count(); }
  static void from_json(const json& in, ueguard::Duration& time) {
    time = ueguard::Duration(in.get<double>());
  }
};

}  // namespace nlohmann

namespace ueguard {

// A Value, with the names of its saved fields and a tuple of them. The JSON library has a macro for
// this only since 3.11.
template <class Value>
struct SavedFields;

template <class Value, class Visit>
void for_each_saved_field(SavedFields<Value>& value, Visit visit) {
  static const auto kNames = split(SavedFields<Value>::kFieldNames, ',');
  auto name = kNames.begin();
  std::apply([&](auto&... field) { (visit(std::string(trim(*name++)), field), ...); },
             value.fields());
}

template <class Value>
void write_saved_fields(nlohmann::json& out, const Value& value) {
  SavedFields<Value> saved{value};
  for_each_saved_field(saved, [&](const std::string& name, auto& field) { out[name] = field; });
}

// A field that is missing gets its default, so a later version may add some.
template <class Value>
Value read_saved_fields(const nlohmann::json& in) {
  SavedFields<Value> saved{};
  const auto& object = in.get_ref<const nlohmann::json::object_t&>();
  for_each_saved_field(saved, [&](const std::string& name, auto& field) {
    if (const auto found = object.find(name); found != object.end()) found->second.get_to(field);
  });
  return saved;
}

#define UEGUARD_JSON(Value, ...)                                                      \
  template <>                                                                         \
  struct SavedFields<Value> : Value {                                                 \
    static constexpr std::string_view kFieldNames = #__VA_ARGS__;                     \
    auto fields() { return std::tie(__VA_ARGS__); }                                   \
  };                                                                                  \
  void to_json(nlohmann::json& out, const Value& in) { write_saved_fields(out, in); } \
  void from_json(const nlohmann::json& in, Value& out) { out = read_saved_fields<Value>(in); }

UEGUARD_JSON(Probability, value)
UEGUARD_JSON(Retry, failures, at)
UEGUARD_JSON(Action, type, reason, obstacle)
UEGUARD_JSON(Answer, until, evidence)
UEGUARD_JSON(GradeMemory, grade, since, evidence, recovers)
UEGUARD_JSON(OtherFault, kind, time, addition)
UEGUARD_JSON(DrainMemory, since, after_ue, threshold, seen, last_ue, was_down, reboot_asked, undone,
             reason_seen, other_fault, check_failure, check_retry, evidence_seen)
UEGUARD_JSON(NodeMemory, grade, drain, ues_answered, risk_answered, open_ue, seen_ahead, boot,
             bad_since, in_burst, noted, last_action, retry)
UEGUARD_JSON(JobMemory, last_report, measured_cost, requeues, run, request, asked, saved,
             unanswered, asked_to_leave, would_ask, retry)
UEGUARD_JSON(SavedJob, memory, launched)
UEGUARD_JSON(Stake::Day, number, capacity, exposure_sum)
UEGUARD_JSON(Stake, days)
UEGUARD_JSON(FleetMemory, drains)
UEGUARD_JSON(SavedToken, text, user, submitted, restarts)
UEGUARD_JSON(LogReading, inode, offset, failed_epilogs)
UEGUARD_JSON(HeldJob, number, start, node_count)
UEGUARD_JSON(HeldJobs, jobs, changed, settled)
UEGUARD_JSON(SavedState, nodes, jobs, stakes, fleet, controller_log, held_jobs, tokens, totals)
#undef UEGUARD_JSON

namespace {

constexpr std::string_view kStateBlob = "engine/state";

}  // namespace

SavedState load_state(const Store& store, std::string* problem) {
  const auto text = store.blob(kStateBlob);
  if (!text) return load_format_1_state(store);
  try {
    return nlohmann::json::parse(*text).get<SavedState>();
  } catch (const nlohmann::json::exception& error) {
    if (problem != nullptr) {
      *problem =
          std::string("the engine's saved state is damaged, and starts anew: ") + error.what();
    }
    return {};
  }
}

void save_state(const SavedState& state, Store& store) {
  const auto lenient = nlohmann::json::error_handler_t::replace;
  store.put_blob(kStateBlob, nlohmann::json(state).dump(-1, ' ', false, lenient));
}

}  // namespace ueguard

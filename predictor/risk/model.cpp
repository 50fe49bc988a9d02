#include "predictor/risk/model.hpp"

#include <dlib/base64.h>
#include <fmt/core.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "predictor/domain/text.hpp"
#include "predictor/features/row.hpp"

namespace ueguard {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int kModelVersion = 2;
constexpr std::string_view kModelOpening = R"({"format":"ueguard model","version":)";
constexpr std::uintmax_t kLargestModelFile = 256 << 20;

// The file's first line, which vouches for the `rest`.
std::string model_header(std::string_view rest) {
  return fmt::format("{}{},\"bytes\":{},\"crc32\":\"{:08x}\",\n", kModelOpening, kModelVersion,
                     rest.size(),
                     ::crc32_z(0, reinterpret_cast<const Bytef*>(rest.data()), rest.size()));
}

void check_model_header(std::string_view bytes) {
  if (bytes.empty()) throw Error("it is empty");
  if (!starts_with(kModelOpening, bytes.substr(0, kModelOpening.size()))) {
    throw Error("it is not a ueguard model");
  }
  const std::size_t end = bytes.find('\n');
  if (end == std::string_view::npos) throw Error("it is truncated");
  const std::string_view rest = bytes.substr(end + 1);
  const Json header = Json::parse(fmt::format("{}\"\":0}}", bytes.substr(0, end)));
  if (const int version = header.at("version"); version != kModelVersion) {
    throw Error(fmt::format("it has format {}, and this release reads formats up to {}", version,
                            kModelVersion));
  }
  if (const std::size_t length = header.at("bytes"); rest.size() < length) {
    throw Error(fmt::format("it is truncated, to {} of {} bytes", rest.size(), length));
  }
  if (!starts_with(bytes, model_header(rest))) {
    throw Error("it is damaged: the checksum does not match");
  }
}

Time time_in(const Json& number) {
  const std::int64_t seconds = number;
  if (seconds < 0 || seconds > std::int64_t{1} << 40) throw Error("it holds an impossible time");
  return from_epoch(seconds);
}

Json feature_list() {
  Json names = Json::array();
  for (const FeatureName& feature : feature_names()) names.push_back(feature.name);
  return names;
}

Json describe_forest(const Forest& forest) {
  std::istringstream bytes(forest.save());
  std::ostringstream text;
  dlib::base64().encode(bytes, text);
  return {{"features", feature_list()}, {"base64", text.str()}};
}

Forest forest_in(const Json& described) {
  std::istringstream text(described.at("base64").get<std::string>());
  std::ostringstream bytes;
  dlib::base64().decode(text, bytes);
  Forest forest = Forest::load(bytes.str());
  if (described.at("features") != feature_list() || forest.width() != feature::kCount) {
    throw Error("its forest reads other features than this release gives");
  }
  return forest;
}

Json describe_counts(const HazardCounts& counts) {
  Json classes = Json::array();
  for (const auto& [risk, tally] : counts.experience) {
    classes.push_back({{"event_age", risk.event_age},
                       {"score_bin", risk.score_bin},
                       {"ue_age", risk.ue_age},
                       {"record", risk.record},
                       {"first_day", risk.first_day},
                       {"ues", tally.ues},
                       {"node_hours", tally.hours}});
  }
  Json recent = Json::array();
  for (const Tally span : counts.recent.spans) recent.push_back({span.ues, span.hours});
  return {{"from", to_epoch(counts.from)},
          {"recent", recent},
          {"trend_log_odds", counts.recent.log_odds},
          {"until", to_epoch(counts.until)},
          {"nodes", counts.nodes},
          {"classes", classes}};
}

HazardCounts counts_in(const Json& described) {
  HazardCounts counts{
      time_in(described.at("from")), time_in(described.at("until")), described.at("nodes"), {}};
  if (counts.until < counts.from) throw Error("its counts end before they begin");
  for (const Json& row : described.at("classes")) {
    const std::size_t event_age = row.at("event_age");
    const std::size_t score_bin = row.at("score_bin");
    const std::size_t ue_age = row.at("ue_age");
    const std::size_t record = row.value("record", std::size_t{0});
    const Tally tally{row.at("ues"), row.at("node_hours")};
    if (event_age > kAges || score_bin >= kScoreBins || ue_age > kAges || record >= kRecords ||
        tally.ues < 0 || tally.hours < 0) {
      throw Error("it holds an impossible class of risk");
    }
    counts.experience[{row.at("event_age"), row.at("score_bin"), row.at("ue_age"),
                       static_cast<std::uint8_t>(record), row.value("first_day", false)}] = tally;
  }
  for (std::size_t i = 0; described.contains("recent") && i < counts.recent.spans.size(); ++i) {
    const Json& span = described.at("recent").at(i);
    const Tally tally = counts.recent.spans[i] = {span.at(0), span.at(1)};
    if (tally.ues < 0 || tally.hours < 0) throw Error("it holds an impossible recent rate");
  }
  counts.recent.log_odds = described.value("trend_log_odds", 0.0);
  return counts;
}

// Calls `field` with the name and place of each of the training notes.
template <class Notes, class Field>
void for_each_note(Notes& notes, Field field) {
  field("nodes", notes.nodes);
  field("events", notes.events);
  field("ues", notes.ues);
  field("announced_ues", notes.announced_ues);
  field("held_out_ues", notes.held_out_ues);
  field("depth", notes.depth);
  field("smallest_split", notes.smallest_split);
  field("auc", notes.auc);
  field("skill", notes.skill);
}

Json describe_training(const Provenance& notes) {
  Json described{{"from", to_epoch(notes.from)},
                 {"to", to_epoch(notes.to)},
                 {"learned_until", to_epoch(notes.learned_until)}};
  for_each_note(notes, [&](const char* name, auto value) { described[name] = value; });
  if (notes.gain) described["gain"] = *notes.gain;
  return described;
}

Provenance training_in(const Json& described) {
  Provenance notes;
  notes.from = time_in(described.at("from"));
  notes.to = time_in(described.at("to"));
  notes.learned_until = time_in(described.at("learned_until"));
  for_each_note(notes, [&](const char* name, auto& value) { described.at(name).get_to(value); });
  if (described.contains("gain")) notes.gain = described.at("gain").get<double>();
  return notes;
}

Model cause_in(const Json& cause) {
  Model model{forest_in(cause.at("forest")),
              HazardModel(counts_in(cause.at("counts"))),
              training_in(cause.at("training")),
              {}};
  for (const Json& time : cause.at("ue_times")) model.ue_times.push_back(time_in(time));
  return model;
}

Json describe_cause(const Model& model) {
  Json cause{{"training", describe_training(model.provenance)},
             {"ue_times", Json::array()},
             {"counts", describe_counts(model.calibration.counts())},
             {"forest", describe_forest(model.forest)}};
  for (const Time time : model.ue_times) cause["ue_times"].push_back(to_epoch(time));
  return cause;
}

}  // namespace

std::string ModelFile::save() const {
  Json causes;
  if (dram) causes["dram"] = describe_cause(*dram);
  if (gpu) causes["gpu"] = describe_cause(*gpu);
  const std::string rest = fmt::format("\"causes\":{}}}\n", causes.dump());
  return model_header(rest) + rest;
}

// Causes and keys that it does not know are passed over, so a release can add them.
ModelFile ModelFile::load(std::string_view bytes) {
  if (std::optional<Model> model = read_format_1_model(bytes)) return {std::move(model)};
  try {
    check_model_header(bytes);
    const Json causes = std::move(Json::parse(bytes).at("causes"));
    ModelFile file;
    if (causes.contains("gpu")) file.gpu = cause_in(causes.at("gpu"));
    if (causes.contains("dram") || !file.gpu) file.dram = cause_in(causes.at("dram"));
    return file;
  } catch (const Json::exception& error) {
    throw Error(fmt::format("it is damaged: {}", printable(error.what())));
  } catch (const dlib::base64::decode_error&) {
    throw Error("it is damaged: its forest is not in base64");
  }
}

std::string read_model_file(const std::string& path) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(path, failure);
  if (failure) throw InputError(path, 0, failure.message());
  if (size > kLargestModelFile) throw InputError(path, 0, "it is over 256 MiB, so it is no model");
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), size)) throw system_failure(path);
  return bytes;
}

std::string default_starter_path() {
  const fs::path name = "starter.model";
  const fs::path data = UEGUARD_DATADIR;
  std::error_code ignored;
  const fs::path here = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& folder : {here, here / data.lexically_relative(UEGUARD_BINDIR)}) {
    if (fs::exists(folder / name, ignored)) return (folder / name).lexically_normal();
  }
  return data / name;
}

}  // namespace ueguard

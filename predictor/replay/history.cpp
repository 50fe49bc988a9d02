#include "predictor/replay/history.hpp"

#include <malloc.h>

#include <algorithm>
#include <unordered_map>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/features/inventory.hpp"
#include "predictor/risk/deaths.hpp"
#include "predictor/risk/outcomes.hpp"
#include "predictor/text/csv_table.hpp"

namespace ueguard {
namespace {

struct Labelled {
  Evidence evidence;
  Label label = Label::none;
};

double require_share(std::string_view cell, std::string_view column) {
  // A spreadsheet may write a decimal comma, which is unambiguous below 1.
  std::string text(cell);
  std::replace(text.begin(), text.end(), ',', '.');
  const auto share = parse_share(text);
  if (!share)
    throw Error(std::string(column) + " is " + quote(cell) + ", not a number from 0 to 1");
  return *share;
}

Label parse_label(std::string_view cell) {
  if (cell.empty()) return Label::none;
  const std::string word = lowercase(cell);
  const bool positive = word == "true" || (word != "false" && require_share(cell, "y_true") > 0);
  return positive ? Label::positive : Label::negative;
}

class PredictionReader {
 public:
  explicit PredictionReader(const Zone& zone) : zone_(zone) {}

  void read(const std::string& path, Evidence::Type type) {
    TextInput input(path);
    std::vector<std::string> needed{"date_time", "id_blade"};
    if (type == Evidence::Type::score) needed.emplace_back("y_prob_1");
    const CsvHeader header = require_csv_header(input, needed);
    const auto time = header.find("date_time"), node = header.find("id_blade");
    const auto dimm = header.find("dimm_id"), score = header.find("y_prob_1");
    const auto label = header.find("y_true");
    read_csv_rows(input, header, [&](const CsvRow& row) {
      try {
        const SlotId slot = slot_of(row[node], row[dimm]);
        rows.push_back({{require_time(row[time], zone_), fleet.slots[slot].node, slot, type}});
        if (type != Evidence::Type::score) return;
        rows.back().evidence.score = require_share(row[score], "y_prob_1");
        rows.back().label = parse_label(row[label]);
      } catch (const Error& error) {
        throw InputError(input.name(), row.line, error.what());
      }
    });
    if (rows.empty()) throw InputError(input.name(), 0, "holds no predictions");
  }

  Fleet fleet;
  std::vector<Labelled> rows;

 private:
  SlotId slot_of(std::string_view node, std::string_view dimm) {
    if (node.empty()) throw Error("id_blade is empty");
    const auto [known_node, new_node] = nodes_.try_emplace(lowercase(node), fleet.nodes.size());
    if (new_node) fleet.nodes.emplace_back(node);
    const auto [slot, new_slot] =
        slots_.try_emplace(known_node->first + '\n' + lowercase(dimm), fleet.slots.size());
    if (new_slot) fleet.slots.push_back({known_node->second, std::string(dimm), {}});
    return slot->second;
  }

  const Zone& zone_;
  std::unordered_map<std::string, NodeId> nodes_;
  std::unordered_map<std::string, SlotId> slots_;
};

// Finds the UEs that count, and the labels that the file left out.
void add_outcomes(Walk& walk, Seconds window) {
  std::vector<Event> ues;
  for (const Evidence& ue : walk.evidence) {
    if (ue.type == Evidence::Type::ue) ues.push_back({ue.time, ue.node, ue.slot, Kind::ue, 1, {}});
  }
  WalkOptions options;
  options.window = window;
  const Inventory inventory(walk.fleet);
  // The files do not say when the log ended, so no window outlasts it.
  const Outcomes outcomes(ues, inventory, Time::max(), options);
  walk.ues = outcomes.counted();
  for (std::size_t i = 0; i < walk.evidence.size(); ++i) {
    const Evidence& evidence = walk.evidence[i];
    if (evidence.type != Evidence::Type::score || walk.labels[i] != Label::none) continue;
    walk.labels[i] = outcomes.after(evidence.time, evidence.slot).label;
  }
}

// Only in the memory whose UEs count, or draining on storms would pay for nothing.
std::vector<DrainChange> storms_in(const Store& store, const Walk& walk, const std::string& maker) {
  const Inventory inventory(walk.fleet);
  StormFinder storms;
  store.scan(walk.span, [&](const Event& event) {
    if (event.kind != Kind::ce || inventory.slot(event.slot).gpu) return;
    if (!maker.empty() && !inventory.made_by(event.slot, event.time, maker)) return;
    storms.add(event.time, event.node, event.count);
  });
  return storms.finish();
}

// `labels` are those of `more`, or empty.
void merge_evidence(Walk& walk, const std::vector<Evidence>& more,
                    const std::vector<Label>& labels) {
  std::size_t own = walk.evidence.size();
  walk.evidence.resize(own + more.size());
  walk.labels.resize(own + more.size());
  for (std::size_t left = more.size(); left > 0;) {
    const std::size_t place = own + left - 1;
    if (own > 0 && walk.evidence[own - 1].time > more[left - 1].time) {
      walk.evidence[place] = walk.evidence[--own];
      walk.labels[place] = walk.labels[own];
    } else {
      walk.evidence[place] = more[--left];
      walk.labels[place] = labels.empty() ? Label::none : labels[left];
    }
  }
}

void add_gpus(History& history, const Store& store, WalkOptions options) {
  options.memory = CauseKind::gpu;
  options.starter = nullptr;
  const Walk gpus = walk_forward(store, options);
  Walk& walk = history.walk;
  merge_evidence(walk, gpus.evidence, gpus.labels);
  const auto first = walk.ues.insert(walk.ues.end(), gpus.ues.begin(), gpus.ues.end());
  std::inplace_merge(walk.ues.begin(), first, walk.ues.end(),
                     [](const CountedUe& a, const CountedUe& b) { return a.time < b.time; });
  if (!walk.auc) walk.auc = gpus.auc;
  history.own_gpu_model_from = gpus.own_model_from;
  store.scan_gpu_faults(walk.span,
                        [&](const Event& fault) { history.gpu_faults.push_back(fault); });
}

void add_other_causes(History& history, const Store& store, const WalkOptions& options) {
  Walk& walk = history.walk;
  const KnownCluster cluster = KnownCluster::read(store);
  const std::vector<Event> reports = read_reports(store, walk.span);
  history.census = cluster.census;
  history.watches = watches_of(store, walk.fleet, cluster, reports, walk.span, walk.span.to);
  const std::vector<Slot>& slots = walk.fleet.slots;
  if (std::any_of(slots.begin(), slots.end(), [](const Slot& slot) { return slot.gpu; })) {
    add_gpus(history, store, options);
  }
  merge_evidence(walk, deaths_in(reports, cluster.census_or(walk.fleet).size()), {});
}

}  // namespace

void StormFinder::add(Time time, NodeId node, std::uint32_t ces) {
  if (node >= nodes_.size()) nodes_.resize(std::size_t{node} + 1);
  Recent& recent = nodes_[node];
  recent.ces.emplace_back(time, ces);
  recent.total += ces;
  while (recent.total - recent.ces.front().second >= kStormCes) {
    recent.total -= recent.ces.front().second;
    recent.ces.erase(recent.ces.begin());
  }
  const Time end = recent.ces.front().first + Days(1);
  if (recent.total < kStormCes || end <= time) return;
  if (recent.storm_end < time) {
    if (recent.storm_end != Time::min()) changes_.push_back({recent.storm_end, node, false});
    changes_.push_back({time, node, true});
  }
  recent.storm_end = end;
}

std::vector<DrainChange> StormFinder::finish() {
  for (NodeId node = 0; node < nodes_.size(); ++node) {
    const Time end = nodes_[node].storm_end;
    if (end != Time::min()) changes_.push_back({end, node, false});
  }
  std::stable_sort(changes_.begin(), changes_.end(),
                   [](const DrainChange& a, const DrainChange& b) { return a.time < b.time; });
  return std::move(changes_);
}

History history_of(const Store& store, WalkOptions options, const std::optional<Model>& starter) {
  History history;
  if (starter) {
    options.starter = &starter->forest;
    history.starter_prior = starter->calibration;
  }
  store.reading([&] {
    history.walk = walk_forward(store, options);
    history.storms = storms_in(store, history.walk, options.maker);
    if (options.maker.empty()) add_other_causes(history, store, options);
  });
  // The walk's examples and features lay in small blocks, which the replay's arrays cannot reuse.
  ::malloc_trim(0);
  return history;
}

History read_predictions(const std::string& scores_path, const std::string& ues_path,
                         const Zone& zone, Seconds window) {
  PredictionReader reader(zone);
  reader.read(scores_path, Evidence::Type::score);
  reader.read(ues_path, Evidence::Type::ue);
  std::stable_sort(
      reader.rows.begin(), reader.rows.end(),
      [](const Labelled& a, const Labelled& b) { return a.evidence.time < b.evidence.time; });
  Walk walk;
  walk.fleet = std::move(reader.fleet);
  walk.span = {reader.rows.front().evidence.time, reader.rows.back().evidence.time + 1s};
  walk.own_model_from = walk.span.from;
  StormFinder storms;
  for (const auto& [evidence, label] : reader.rows) {
    walk.evidence.push_back(evidence);
    walk.labels.push_back(label);
    if (evidence.type == Evidence::Type::score) {
      storms.add(evidence.time, evidence.node, 1);
      if (!walk.first_model) walk.first_model = evidence.time;
    }
  }
  add_outcomes(walk, window);
  return {std::move(walk), storms.finish(), true};
}

}  // namespace ueguard

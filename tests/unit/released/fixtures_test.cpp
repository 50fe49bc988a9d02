// What the first format stored must read the same in every later version. The files in
// tests/fixtures and the values here never change; a new format adds its own.
#include <fmt/core.h>
#include <zlib.h>

#include <filesystem>
#include <vector>

#include "predictor/engine/saved_state.hpp"
#include "predictor/risk/catalog.hpp"
#include "predictor/risk/live_risk.hpp"
#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

// When the engine that wrote the store had stopped.
const Time kStopped = from_epoch(1798896000);

// Opening may migrate a store, so each test has a copy.
Store first_store() {
  const std::string copy = test::scratch_path("ueguard.db");
  std::filesystem::copy_file(test::source_path("tests/fixtures/format-1.db"), copy);
  // The source tree may be read-only.
  std::filesystem::permissions(copy, std::filesystem::perms::owner_all);
  return {copy, Store::Access::write};
}

// Their number, and a checksum that does not depend on their order.
class Lines {
 public:
  template <class... Fields>
  void add(const Fields&... fields) {
    const std::string line = ((text_of(fields) + "|") + ...);
    sum_ += crc32(0, reinterpret_cast<const Bytef*>(line.data()), line.size());
    ++count_;
  }
  std::string digest() const { return fmt::format("{} {:x}", count_, sum_); }

 private:
  template <class Field>
  static std::string text_of(const Field& field) {
    if constexpr (std::is_floating_point_v<Field>) {
      // fmt 6 would add ".0".
      if (field == std::floor(field)) return fmt::format("{:.0f}", field);
    }
    return fmt::format("{}", field);
  }

  std::size_t count_ = 0;
  std::uint64_t sum_ = 0;
};

std::int64_t epoch_or_0(std::optional<Time> time) { return time ? to_epoch(*time) : 0; }

// The scores of rows whose features run through several orders of magnitude.
std::string scores_of(const Forest& forest) {
  Lines scores;
  std::vector<float> row(forest.width());
  for (std::size_t i = 0; i < 500; ++i) {
    for (std::size_t feature = 0; feature < row.size(); ++feature) {
      row[feature] = static_cast<float>((1U << (i * (feature + 1) % 503 % (1 + i % 20))) - 1);
    }
    scores.add(i, fmt::format("{:.6f}", forest.score(row.data())));
  }
  return scores.digest();
}

Model dram_in(const std::string& bytes) {
  std::optional<Model> model = ModelFile::load(bytes).dram;
  if (!model) throw Error("the file has no model for DRAM");
  return std::move(*model);
}

void expect_first_model(const Model& model) {
  EXPECT_EQ(scores_of(model.forest), "500 f24aa769d2");
  const Provenance& trained = model.provenance;
  EXPECT_EQ(
      fmt::format("{} nodes, {} events, {} UEs, AUC {:.4f}, {:.3e}", trained.nodes, trained.events,
                  model.ue_times.size(), trained.auc, model.calibration.fleet_rate().value),
      "80 nodes, 5557 events, 25 UEs, AUC 0.5359, 8.739e-05");
}

TEST(the_first_format_keeps_every_event) {
  const Store store = first_store();
  const Fleet fleet = store.fleet();
  Lines events;
  store.scan({}, [&](const Event& event) {
    const Location& at = event.location;
    events.add(to_epoch(event.time), fleet.nodes[event.node], fleet.slots[event.slot].label,
               name_of(event.kind), event.count, at.rank.value(), at.bank.value(), at.row.value(),
               at.column.value());
  });
  EXPECT_EQ(events.digest(), "5517 ac0df7dbcf0");
}

TEST(the_first_format_keeps_the_inventory) {
  const Fleet fleet = first_store().fleet();
  Lines modules;
  for (const Installation& installed : fleet.installations) {
    const Slot& slot = fleet.slots[installed.slot];
    const Module& module = installed.module;
    modules.add(to_epoch(installed.time), fleet.nodes[slot.node], slot.label, installed.replacement,
                module.maker, module.part, module.serial, module.size_mib.value_or(0),
                module.ranks.value_or(0), module.chip_gbit.value_or(0),
                module.data_width.value_or(0));
  }
  EXPECT_EQ(modules.digest(), "670 1440d20825f");
}

TEST(the_first_format_keeps_the_audit_trail) {
  Lines decisions;
  for (const Decision& made : first_store().decisions(Time(), "", "", 100)) {
    decisions.add(to_epoch(made.time), made.action, made.node, made.job, made.dimm,
                  made.risk.value_or(-1), made.threshold.value_or(-1), made.exposure.value_or(-1),
                  made.model, made.reason);
  }
  EXPECT_EQ(decisions.digest(), "3 21cfe3b85");
}

TEST(the_first_format_keeps_what_the_engine_remembered) {
  const Store store = first_store();
  const SavedState saved = load_state(store);
  Lines state;
  for (const auto& [node, memory] : saved.nodes) {
    state.add(node, epoch_or_0(memory.ues_answered.until), epoch_or_0(memory.ues_answered.evidence),
              epoch_or_0(memory.bad_since));
  }
  for (const auto& [action, total] : saved.totals) state.add(action, total);
  for (const auto& [partition, stake] : saved.stakes) {
    state.add(partition, fmt::format("{:.6e}", stake.mean(kStopped).value));
  }
  for (const FollowedFile& file : store.followed_files()) {
    state.add(file.path, file.offset, file.fingerprint);
  }
  EXPECT_EQ(state.digest(), "5 2c400579b");
}

TEST(the_first_format_serves_its_trained_model) {
  Store store = first_store();
  const LiveRisk risk(store, {}, kStopped);
  EXPECT(risk.problems().empty() && risk.model_is_trained());
  EXPECT_EQ(risk.model_name(), "2027-01-02.1");
  const NamedModel served = load_serving_model(store, {});
  EXPECT(served.model.has_value());
  if (served.model) expect_first_model(*served.model);
}

TEST(the_first_format_keeps_its_notes_on_models) {
  const Catalog catalog = Catalog::read(first_store());
  const ModelRow& row = catalog.entries().at(0);
  EXPECT_EQ(fmt::format("{} {} {} {} {:.4f} {}", catalog.serving(), row.nodes, row.events, row.ues,
                        row.auc.value_or(0), row.skill),
            "2027-01-02.1 80 5557 25 0.5359 false");
}

TEST(a_model_of_the_first_format_loses_nothing_in_the_second) {
  const std::string first = read_model_file(test::source_path("tests/fixtures/format-1.model"));
  expect_first_model(dram_in(ModelFile::load(first).save()));
}

TEST(a_model_file_of_the_second_format_gives_the_same_scores) {
  const Model model = dram_in(read_model_file(test::source_path("tests/fixtures/format-2.model")));
  EXPECT_EQ(
      fmt::format("{}, {} events, {} UEs, {:.3e}", scores_of(model.forest), model.provenance.events,
                  model.ue_times.size(), model.calibration.fleet_rate().value),
      "500 f6206f279c, 5557 events, 25 UEs, 8.715e-05");
}

TEST(a_model_file_of_the_first_format_gives_the_same_scores) {
  expect_first_model(dram_in(read_model_file(test::source_path("tests/fixtures/format-1.model"))));
}

}  // namespace
}  // namespace ueguard

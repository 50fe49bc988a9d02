// ueguard train: learns a model from the store's history, and lets it serve if it is no worse.
#include <fmt/core.h>

#include <algorithm>

#include "predictor/risk/history.hpp"
#include "predictor/risk/live_risk.hpp"
#include "predictor/risk/training.hpp"
#include "tools/ueguard/output_file.hpp"
#include "tools/ueguard/progress.hpp"
#include "tools/ueguard/site.hpp"

namespace ueguard {
namespace {

std::string date_of(Time time) { return format_time(time).substr(0, 10); }

void print_history(const Provenance& history) {
  fmt::print("History: {} events on {} nodes, {} to {}\n", history.events, history.nodes,
             date_of(history.from), date_of(history.to - 1s));
  fmt::print("UEs: {} without repeats, {} of them with a trigger in the day before\n", history.ues,
             history.announced_ues);
}

void print_skill(const Provenance& model) {
  if (model.held_out_ues == 0) {
    fmt::print(
        "Skill: not known yet, as no held-out week had such a UE; risk rests on base rates\n");
    return;
  }
  if (!model.skill) {
    fmt::print(
        "Skill: none shown, as the forest did not make the hazard clearly better in held-out "
        "weeks; risk rests on base rates\n");
    return;
  }
  fmt::print("Skill: yes, with an AUC of {:.2f} on the {} of those in held-out weeks\n", model.auc,
             model.held_out_ues);
  fmt::print(
      "Gain: {:.1f} in log-likelihood over the hazard without the forest; skill takes {:g}\n",
      model.gain.value_or(0), kLeastGain);
}

void print_forest(const Training& training) {
  constexpr std::size_t kGroupsShown = 5;
  const Provenance& model = training.provenance;
  fmt::print("Forest: {} trees of {} depth, smallest split {}\n", training.model->forest.trees(),
             model.depth == 0 ? "any" : fmt::format("up to {}", model.depth), model.smallest_split);
  for (std::size_t i = 0; i < std::min(kGroupsShown, training.importance.size()); ++i) {
    fmt::print("{}{} {:.0f}%", i == 0 ? "Relies on: " : ", ", training.importance[i].group,
               100 * training.importance[i].share);
  }
  if (!training.importance.empty()) fmt::print("\n");
  print_skill(model);
}

Catalog catalog_or_new(const Store& store) {
  try {
    return Catalog::read(store);
  } catch (const DamagedCatalog&) {
    return {};
  }
}

class Train : public Command {
 public:
  void declare(Options& options) override {
    site_.declare(options);
    options.add("--output FILE", output_, "write the model to FILE, and leave the store alone");
    options.flag("--portable", portable_, "learn as well for platforms whose logs say less");
    options.add("--threads N", threads_, "how many to use (default: one a core)", 1, 1024);
    options.add("--seed N", seed_, "for the sampling and the trees (default: 1)");
  }

  ExitStatus run() override {
    settings_ = site_.settings();
    refuse_to_overwrite("--output", output_, {settings_.store.database});
    Store store(settings_.store.database,
                output_.empty() ? Store::Access::write : Store::Access::read);
    const NamedModel incumbent =
        output_.empty() ? load_serving_model(store, settings_) : NamedModel();
    for (const std::string& problem : incumbent.problems) complain(problem);
    if (const auto wrong = wrong_dates(store, current_time() + kClockSkew)) complain(*wrong);
    const std::vector<Slot> slots = store.fleet().slots;
    const bool gpus = std::any_of(slots.begin(), slots.end(), [](auto& slot) { return slot.gpu; });
    ModelFile file;
    file.dram = learn(store, incumbent, CauseKind::dram, gpus ? "DRAM\n" : "");
    if (gpus) file.gpu = learn(store, incumbent, CauseKind::gpu, "\nGPUs\n");
    if (!file.dram && !file.gpu) return decline(store, incumbent);
    if (output_.empty()) {
      keep(store, file, incumbent);
    } else {
      write_output(output_, file.save());
      fmt::print("Wrote {}\n", output_);
    }
    return kDone;
  }

 private:
  Training train(const Store& store, const NamedModel& incumbent, CauseKind memory) const {
    Progress progress("training");
    WalkOptions options;
    options.memory = memory;
    options.seed = seed_;
    options.portable = portable_;
    options.threads = threads_;
    options.until = now_ + 1s;
    options.progress = [&](double done) { progress.show(done); };
    return train_model(store, options, incumbent, KnownCluster::read(store));
  }

  std::optional<Model> learn(const Store& store, const NamedModel& incumbent, CauseKind memory,
                             std::string_view heading) {
    Training training = train(store, incumbent, memory);
    fmt::print("{}", heading);
    print_history(training.provenance);
    if (training.model) print_forest(training);
    if (const std::optional<Contest>& contest = training.contest) {
      fmt::print("Node-hours saved on held-out weeks since {}: {:.0f}, against {:.0f} by {}\n",
                 date_of(contest->from), contest->challenger.value, contest->incumbent.value,
                 incumbent.name);
      wins_ &= !contest->lost;
    }
    return std::move(training.model);
  }

  ExitStatus decline(Store& store, const NamedModel& incumbent) const {
    const std::string reason = fmt::format(
        "too few UEs to learn from: it takes {} with a trigger in the day before, and triggers "
        "that no UE followed",
        kLeastAnnouncedUes);
    if (!output_.empty()) throw Error(reason);
    fmt::print("No model: {}\nServing: {}\n", reason, incumbent.name);
    LiveRisk(store, settings_).save();
    return kDone;
  }

  // The risk state is worked out before the commit, so that the store is locked only briefly and
  // the engine finds the state along with the model.
  void keep(Store& store, const ModelFile& file, const NamedModel& incumbent) const {
    const bool will_serve = wins_ && !catalog_or_new(store).pinned();
    LiveRisk risk(store, settings_, current_time(),
                  will_serve ? as_new_model(file, settings_) : NamedModel(incumbent));
    Catalog catalog;
    std::string name;
    store.writing([&] {
      catalog = catalog_or_new(store);
      name = catalog.add(store, file, now_);
      if (wins_ && !catalog.pinned()) catalog.serve(name);
      catalog.write(store);
      risk.save();
    });
    fmt::print("Stored: {}\n", name);
    if (catalog.serving() == name) return fmt::print("Serving: {}\n", name);
    fmt::print("Serving: still {}, which {}\n", catalog.serving(),
               catalog.pinned() ? "is pinned" : "did better");
  }

  Site site_;
  std::string output_;
  bool portable_ = false;
  std::uint64_t threads_ = 0;
  std::uint64_t seed_ = 1;
  // No forest has lost its contest.
  bool wins_ = true;
  Settings settings_;
  Time now_ = current_time();
};

const Registered<Train> kTrain(Group::model, "train", "Learn a model from the history");

}  // namespace
}  // namespace ueguard

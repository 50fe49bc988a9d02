// ueguard fault learn: learn from a campaign which faults a program survives.
#include <fmt/ranges.h>

#include <cmath>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/fault/page.hpp"
#include "tools/ueguard/command.hpp"
#include "tools/ueguard/listing.hpp"
#include "tools/ueguard/output_file.hpp"
#include "tools/ueguard/progress.hpp"

namespace ueguard {
namespace {

void list_candidates(const Study& study, ListingStyle style) {
  std::vector<std::string> columns = {"learner", "mix", "sampling"};
  for (const std::string rate : {"errors_caught", "innocuous_passed"}) {
    columns.push_back(rate);
    if (!style.is_table()) columns.insert(columns.end(), {rate + "_low", rate + "_high"});
  }
  columns.emplace_back("chosen");
  Listing listing(style, columns);
  for (const Candidate& candidate : study.candidates) {
    const Recipe& recipe = candidate.recipe;
    std::vector<Cell> row = {name_of(recipe.learner), recipe.mix(), name_of(recipe.sampling)};
    for (const Share& rate : {candidate.caught, candidate.passed}) {
      if (style.is_table()) {
        row.emplace_back(with_interval(rate));
      } else {
        row.insert(row.end(), {{rate.value(), 4}, {rate.low(), 4}, {rate.high(), 4}});
      }
    }
    row.emplace_back(&candidate == &study.candidates[study.chosen] ? "yes" : "no");
    listing.add(row);
  }
  listing.finish();
}

class FaultLearn : public Command {
 public:
  void declare(Options& options) override {
    options.add("--db FILE", path_, "the campaign's file (default: faults.db)");
    options.add("--model FILE", model_path_, "where to save the model (default: faults.model)");
    options.add("--html FILE", page_path_, "draw which structures are fragile, and when");
    options.add(
        "--fault KIND", [this](const std::string& text) { kind_ = require_fault_kind(text); },
        "transient, permanent or page-loss (default: page-loss, if injected)");
    options.add(
        "--features SET", [this](const std::string& text) { take_features(text); },
        "paper, with the bits that flipped, or hardware (default for page-loss)");
    options.add(
        "--catch SHARE", [this](const std::string& text) { take_catch_rate(text); },
        "the share of the errors that must be caught (default: 99%)");
    options.add("--hold-out DECK", held_out_, "measure on this deck; may be repeated");
    options.flag("--every-mix", study_.every_mix, "list every mix, not only each learner's best");
    options.add("--seed N", study_.seed, "for the sampling and the learners (default: 1)");
    options.add("--threads N", study_.threads, "how many to use (default: one a core)", 1, 1024);
    style_.declare(options);
  }

  ExitStatus run() override {
    refuse_to_overwrite("--model", model_path_, {path_});
    refuse_to_overwrite("--html", page_path_, {path_, model_path_});
    CampaignFile file(path_, CampaignFile::Access::read);
    const FaultEvidence campaign = FaultEvidence::load(file);
    const fault_kind kind = choose_kind(campaign);
    study_.features = features_.value_or(kind == FAULT_PAGE_LOSS ? FAULT_HARDWARE : FAULT_PAPER);
    if (campaign.is_unmodified() &&
        (kind == FAULT_PAGE_LOSS) != (study_.features == FAULT_HARDWARE)) {
      throw UsageError(
          "an unmodified program's page losses have the hardware's features, and its flips the "
          "paper's");
    }
    FaultEvidence studied = campaign.of_kind(kind);
    studied.hold_out(held_out_);
    const Study study = [&] {
      Progress progress("Learning");
      return study_faults(studied, study_, [&](double done) { progress.show(done); });
    }();
    say(fmt::format("Faults: {}, with the {}'s features", kFaultNames[kind],
                    kFeatureSetNames[study_.features]));
    say(fmt::format("Trained on: {}", fmt::join(studied.deck_names(false), ", ")));
    say(fmt::format("Measured on: {}", fmt::join(studied.deck_names(true), ", ")));
    list_candidates(study, style_);
    if (!page_path_.empty()) write_output(page_path_, fault_page(campaign, studied, study));
    explain(study, studied.is_unmodified());
    if (studied.is_unmodified() && kind != FAULT_PAGE_LOSS) explain_flips(study, kind);
    save(study, kind, studied.is_unmodified());
    return kDone;
  }

 private:
  void take_features(const std::string& text) {
    features_ = parse_name<fault_features>(kFeatureSetNames, text);
    if (!features_) throw UsageError(quote(text) + " is not paper or hardware");
  }

  void take_catch_rate(const std::string& text) {
    study_.catch_rate = parse_share(text).value_or(0);
    if (study_.catch_rate > 0 && study_.catch_rate <= 0.999999) return;
    throw UsageError(quote(text) + " is not a share above 0 and below 1, such as 0.99 or 99%");
  }

  fault_kind choose_kind(const FaultEvidence& campaign) const {
    for (const fault_kind kind : {FAULT_PAGE_LOSS, FAULT_TRANSIENT, FAULT_PERMANENT}) {
      if (kind_.value_or(kind) == kind && campaign.has(kind)) return kind;
    }
    throw InputError(path_, 0,
                     fmt::format("it has no {} trials; run ueguard fault inject",
                                 kind_ ? kFaultNames[*kind_] : "finished"));
  }

  // Beside CSV or JSON, words go to standard error.
  void say(const std::string& line) const {
    fmt::print(style_.is_table() ? stdout : stderr, "{}\n", printable(line));
  }

  void explain(const Study& study, bool is_unmodified) const {
    std::vector<std::string> parts;
    parts.reserve(study.importances.size());
    for (const Importance& importance : study.importances) {
      parts.push_back(fmt::format("{} {:.2f}", importance.feature, importance.share));
    }
    say(fmt::format("Feature importances: {}", fmt::join(parts, ", ")));
    const Candidate& chosen = study.candidates[study.chosen];
    const std::size_t missed = chosen.caught.total - chosen.caught.count;
    say(fmt::format("The chosen model passes {} held-out faults, among them {} of the {} errors.",
                    chosen.passed.count + missed, missed, chosen.caught.total));
    if (study.untrained.count == 0) return;
    if (is_unmodified) {
      return say(
          fmt::format("{} of {} held-out faults lie in memory, code or inputs that the model "
                      "does not cover, and go to recovery.",
                      study.untrained.count, study.untrained.total));
    }
    say(
        fmt::format("{} of {} held-out faults lie outside the trained stages or inputs, and go to "
                    "recovery; train on the smallest and largest decks.",
                    study.untrained.count, study.untrained.total));
  }

  // The paper's measure is of all innocuous flips, where the table's is of those that are touched.
  void explain_flips(const Study& study, fault_kind kind) const {
    const Share& passed = study.candidates[study.chosen].passed;
    const std::size_t innocuous = study.untouched + passed.total;
    say(describe(study.survival, kind));
    say(fmt::format(
        "Innocuous flips that need no recovery: {}, of which {:.1f} points are never touched.",
        with_interval({study.untouched + passed.count, innocuous}),
        100 * Share{study.untouched, innocuous}.value()));
  }

  void save(const Study& study, fault_kind kind, bool is_unmodified) const {
    const Candidate& chosen = study.candidates[study.chosen];
    if (chosen.caught.high() < study_.catch_rate) {
      throw Error(
          fmt::format("no model is saved: on the held-out decks it caught {} of the errors, "
                      "short of {:g}%; train on more decks, or on decks more like those",
                      with_interval(chosen.caught), 100 * study_.catch_rate));
    }
    write_output(model_path_, study.model->bytes());
    say(fmt::format("Saved the {} model in {}", name_of(chosen.recipe.learner), model_path_));
    if (kind != FAULT_PAGE_LOSS || study_.features != FAULT_HARDWARE) {
      return say("It is for study: the handler needs --fault page-loss --features hardware.");
    }
    const Survival& survival = study.survival;
    if (!is_unmodified) {
      say(fmt::format("Named structures cover {:.1f}% of the run's memory and time.",
                      100 * survival.covered));
    }
    say(describe(survival, kind));
    const double share = std::floor(1000 * survival.passed_of_touched()) / 1000;
    say(is_unmodified
            ? fmt::format("That is {:g}% of the touched pages, which ueguard fault run tells the "
                          "scheduler.",
                          100 * share)
            : fmt::format("With it, submit jobs with --ue-survival={:g}", share));
  }

  std::string path_ = "faults.db", model_path_ = "faults.model", page_path_;
  std::optional<fault_kind> kind_;
  std::optional<fault_features> features_;
  std::vector<std::string> held_out_;
  StudyOptions study_;
  ListingStyle style_;
};

const Registered<FaultLearn> kFaultLearn(Group::application, "fault learn",
                                         "learn which of them it survives");

}  // namespace
}  // namespace ueguard

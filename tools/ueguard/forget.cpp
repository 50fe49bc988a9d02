// ueguard forget: take wrong events out of the history, or bring them back.
#include <fmt/core.h>

#include <algorithm>

#include "predictor/domain/plural.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/store/forgetting.hpp"
#include "tools/ueguard/history.hpp"
#include "tools/ueguard/site.hpp"

namespace ueguard {
namespace {

// Each reading of the file, or of the files in the folder.
void add_sources(const Store& store, const std::string& path, std::set<SourceId>& sources) {
  const std::string wanted = source_name(path);
  const std::string folder = ends_with(wanted, "/") ? wanted : wanted + "/";
  bool found = false;
  for (const auto& [id, stored] : source_names(store)) {
    const std::string name = source_name(stored);
    if (wanted.empty() || (name != wanted && !starts_with(name, folder))) continue;
    sources.insert(id);
    found = true;
  }
  if (found) return;
  throw Error(fmt::format(
      "the store has no errors from {}. Give the path that the file had when it was read, or "
      "choose by --node, --kind, --since and --until",
      quote(wanted)));
}

std::string describe(const ChosenEvents& found) {
  std::string kinds;
  for (const auto& [kind, events] : found.by_kind) {
    kinds += fmt::format("{}{} {}", kinds.empty() ? "" : ", ", events, name_of(kind));
  }
  return fmt::format("{} ({}) on {}, from {} to {}", count_of(found.total, "event"), kinds,
                     count_of(found.nodes.size(), "node"), format_time(found.first),
                     format_time(found.last));
}

void tell_of_shared(const Store& store, const ChosenEvents& found) {
  if (found.shared == 0) return;
  const auto names = source_names(store);
  const auto other = names.find(*found.other_sources.begin());
  fmt::print("keeping {} that another source has too, such as {}\n",
             count_of(found.shared, "event"),
             other == names.end() ? "one with no name" : printable(other->second));
}

class Forget : public Command {
 public:
  void declare(Options& options) override {
    site_.declare(options);
    const auto add = [&](std::string_view name, const Options::Take& take, std::string_view help,
                         Options::Count count) {
      const auto noted = [this, name, take](const std::string& text) {
        take(text);
        what_ += fmt::format("{}{} {}", what_.empty() ? "" : " ", split(name, ' ').front(), text);
      };
      options.add(name, noted, help, count);
    };
    add(
        "--source FILE", [this](const std::string& text) { paths_.push_back(text); },
        "the events that only this file or folder gave", Options::kAny);
    add(
        "--node NAME", [this](const std::string& text) { nodes_.push_back(text); },
        "only this node, or those that match a pattern", Options::kAny);
    add(
        "--kind KIND", [this](const std::string& text) { add_kinds(text); },
        "only ce, ue, ue_warning, boot or failure", Options::kAny);
    add(
        "--since TIME", [this](const std::string& text) { choice_.range.from = time_or_ago(text); },
        "from this time on, or from so long ago (7d)", Options::kAtMostOne);
    add(
        "--until TIME", [this](const std::string& text) { choice_.range.to = time_or_ago(text); },
        "only before this time", Options::kAtMostOne);
    options.flag("--dry-run", dry_run_, "show what it would do, and change nothing");
    options.flag("--list", list_, "list what was forgotten");
    options.add("--undo ID", undo_, "bring back what was forgotten under this id", 1, UINT32_MAX);
    style_.declare(options);
  }

  ExitStatus run() override {
    if (int{!what_.empty()} + int{list_} + int{undo_ != 0} != 1) {
      throw UsageError(
          "choose events with --source, --node, --kind, --since or --until; or else give --list "
          "or --undo ID");
    }
    if (!list_ && !style_.is_table()) throw UsageError("--csv and --json go with --list");
    if (choice_.range.from > choice_.range.to) throw UsageError("--since is later than --until");
    Store store(site_.settings().store.database,
                list_ || dry_run_ ? Store::Access::read : Store::Access::write);
    list_ ? list(store) : undo_ != 0 ? undo(store) : forget(store);
    return kDone;
  }

 private:
  void add_kinds(std::string_view text) {
    for (const Kind kind : kinds_in(text)) choice_.kinds.insert(kind);
  }

  void forget(Store& store) {
    for (const std::string& path : paths_) add_sources(store, path, choice_.sources);
    for (const NodeId node : select_nodes(store, store.fleet(), nodes_)) choice_.nodes.insert(node);
    const ChosenEvents found = find_events(store, choice_);
    tell_of_shared(store, found);
    if (found.total == 0) return fmt::print("there is nothing to forget\n");
    fmt::print("{} {}\n", dry_run_ ? "would forget" : "forgetting", describe(found));
    if (dry_run_) return;
    const std::uint32_t id = forget_events(store, choice_, found, what_);
    fmt::print("done; to bring them back, run `ueguard forget --undo {}`\n", id);
    fmt::print("if a model was trained on them, run `ueguard train`\n");
    if (found.by_kind.count(Kind::ue) + found.by_kind.count(Kind::failure) > 0) {
      fmt::print(
          "a node that was drained for such a UE stays drained until you resume it in Slurm\n");
    }
  }

  void undo(Store& store) const {
    const std::vector<Forgetting> all = forgettings(store);
    const auto one = std::find_if(all.begin(), all.end(),
                                  [&](const Forgetting& each) { return each.id == undo_; });
    if (one == all.end() || one->undone) {
      throw Error(
          fmt::format("nothing is forgotten under id {}; see `ueguard forget --list`", undo_));
    }
    if (!dry_run_) undo_forgetting(store, *one);
    fmt::print("{} back {} ({})\n", dry_run_ ? "would bring" : "brought",
               count_of(one->events, "event"), printable(one->what));
  }

  void list(const Store& store) const {
    Listing listing(style_, {"id", "time", "events", "first", "last", "undone", "options"});
    for (const Forgetting& one : forgettings(store)) {
      listing.add({one.id, one.time, one.events, one.first, one.last, one.undone, one.what});
    }
    listing.finish();
  }

  Site site_;
  ListingStyle style_;
  std::vector<std::string> paths_;
  std::vector<std::string> nodes_;
  EventChoice choice_;
  // The options that chose the events.
  std::string what_;
  bool dry_run_ = false;
  bool list_ = false;
  std::uint64_t undo_ = 0;
};

const Registered<Forget> kForget(Group::history, "forget",
                                 "Take wrong events out of all risks and training");

}  // namespace
}  // namespace ueguard

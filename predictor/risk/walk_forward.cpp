#include "predictor/risk/walk_forward.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "predictor/domain/text.hpp"
#include "predictor/features/sampler.hpp"
#include "predictor/learn/parallel.hpp"
#include "predictor/risk/history.hpp"
#include "predictor/risk/trainer.hpp"

namespace ueguard {
namespace {

using Weeks = std::chrono::duration<std::int64_t, std::ratio<7 * 86400>>;

// Rows wait until there are enough to share among threads, and few enough to stay in the cache.
constexpr std::size_t kRowsATurn = 1024;
constexpr std::size_t kRowsABatch = 8 * kRowsATurn;

void check_walk_options(const WalkOptions& options, const Inventory& inventory) {
  if (options.interval < 1s) throw UsageError("the interval must be a second or more");
  if (options.lead_time < 0s || options.window <= options.lead_time) {
    throw UsageError("the window must be longer than the lead time");
  }
  const std::vector<Installation>& all = inventory.fleet().installations;
  const auto of_maker = [&](const Installation& installation) {
    return inventory.made_by(installation.slot, installation.time, options.maker);
  };
  if (!options.maker.empty() && std::none_of(all.begin(), all.end(), of_maker)) {
    throw UsageError(fmt::format("no DIMM in the store is made by {}; `ueguard dimms` lists them",
                                 quote(options.maker)));
  }
}

class Walker {
 public:
  Walker(const Store& store, const WalkOptions& options, Trainer& trainer, TimeRange span)
      : store_(store),
        options_(options),
        trainer_(trainer),
        inventory_(store.fleet()),
        nodes_(inventory_.fleet().nodes.size()),
        outcomes_(read_ues(span), inventory_, span.to, options),
        next_week_(std::chrono::ceil<Weeks>(span.from)) {
    check_walk_options(options, inventory_);
    walk_.span = span;
  }

  Walk run() && {
    Sampler sampler(inventory_, nodes_, exchanges(), options_.interval,
                    {[&](const Sampler::Due& due) { predict(due.time, due.slot); },
                     [&](Time time, SlotId slot) {
                       add(time, slot, Evidence::Type::replacement, Label::none);
                     }});
    store_.scan(walk_.span, [&](const Event& event) {
      ++walk_.events;
      sampler.add(event);
      if (const auto evidence = direct_evidence(event, inventory_)) {
        if (chosen(event.slot, event.time))
          add(event.time, event.slot, evidence->type, Label::none);
      }
    });
    sampler.finish();
    score_waiting_rows();
    sum_up();
    return std::move(walk_);
  }

 private:
  struct Week {
    Time start;
    std::shared_ptr<const Scorer> scorer;
  };

  bool chosen(SlotId slot, Time time) const {
    return options_.maker.empty() || inventory_.made_by(slot, time, options_.maker);
  }

  std::vector<Event> read_ues(TimeRange span) const {
    std::vector<Event> ues;
    store_.scan_ues(span, [&](const Event& ue) {
      if (!inventory_.slot(ue.slot).gpu && chosen(ue.slot, ue.time)) ues.push_back(ue);
    });
    return ues;
  }

  std::vector<const Installation*> exchanges() const {
    std::vector<const Installation*> all = inventory_.exchanges();
    while (!all.empty() && all.back()->time >= options_.until) all.pop_back();
    return all;
  }

  void add(Time time, SlotId slot, Evidence::Type type, Label label) {
    walk_.evidence.push_back({time, inventory_.slot(slot).node, slot, type});
    walk_.labels.push_back(label);
  }

  void predict(Time time, SlotId slot) {
    if (!chosen(slot, time)) return;
    train_ahead(time);
    begin_weeks(time);
    Example example;
    example.time = time;
    example.outcome = outcomes_.after(time, slot);
    example.evidence = walk_.evidence.size();
    nodes_[inventory_.slot(slot).node].describe(slot, time, inventory_, example.row);
    if (options_.portable) blank_for_other_sites(example.row, inventory_.slot(slot).node);
    add(time, slot, Evidence::Type::score, example.outcome.label);
    if (example.outcome.label != Label::censored) trainer_.offer(example);
    if (!scorer_) return;
    rows_.push_back(example.row);
    waiting_.push_back(example.evidence);
    if (rows_.size() == kRowsABatch) score_waiting_rows();
  }

  // A week's model is trained before the trainer gets an example whose window reaches that week.
  void train_ahead(Time time) {
    const Time last_prediction = walk_.span.to + options_.interval;
    for (; next_week_ <= std::min(time + options_.window, last_prediction);
         next_week_ += Weeks(1)) {
      coming_.push_back({next_week_, trainer_.train()});
      if (options_.progress) {
        options_.progress(std::min(
            1.0, Duration(time - walk_.span.from) / Duration(walk_.span.to - walk_.span.from)));
      }
    }
  }

  void begin_weeks(Time time) {
    for (; !coming_.empty() && coming_.front().start <= time; coming_.pop_front()) {
      if (coming_.front().scorer == scorer_) continue;
      score_waiting_rows();
      scorer_ = coming_.front().scorer;
      if (walk_.models++ == 0) walk_.first_model = coming_.front().start;
      if (const auto* forest = dynamic_cast<const Forest*>(scorer_.get()))
        count_importance(*forest);
    }
  }

  void count_importance(const Forest& forest) {
    const std::vector<double> shares = forest.importances();
    for (std::size_t i = 0; i < shares.size(); ++i) {
      importance_[feature_names()[i].group] += shares[i];
    }
  }

  void score_waiting_rows() {
    const std::size_t turns = (rows_.size() + kRowsATurn - 1) / kRowsATurn;
    parallel_for(turns, options_.threads, [&](std::size_t turn) {
      const std::size_t first = turn * kRowsATurn;
      const std::size_t count = std::min(kRowsATurn, rows_.size() - first);
      std::array<double, kRowsATurn> scores{};
      scorer_->score_batch(rows_[first].data(), count, scores.data());
      for (std::size_t i = 0; i < count; ++i) {
        walk_.evidence[waiting_[first + i]].score = static_cast<float>(scores[i]);
      }
    });
    rows_.clear();
    waiting_.clear();
  }

  std::optional<double> held_out_auc() const {
    std::vector<double> scores;
    std::vector<std::uint8_t> positive;
    for (std::size_t i = 0; i < walk_.evidence.size(); ++i) {
      const Label label = walk_.labels[i];
      if (label != Label::positive && label != Label::negative) continue;
      if (walk_.evidence[i].time < walk_.first_model.value_or(Time::max())) continue;
      scores.push_back(walk_.evidence[i].score);
      positive.push_back(label == Label::positive ? 1 : 0);
    }
    return auc(scores, positive);
  }

  void sum_up() {
    walk_.fleet = inventory_.fleet();
    walk_.ues = outcomes_.counted();
    walk_.auc = held_out_auc();
    for (const auto& [group, shares] : importance_) {
      walk_.importance.push_back({std::string(group), shares / walk_.models});
    }
    std::stable_sort(walk_.importance.begin(), walk_.importance.end(),
                     [](const auto& a, const auto& b) { return a.share > b.share; });
  }

  const Store& store_;
  const WalkOptions& options_;
  Trainer& trainer_;
  Inventory inventory_;
  std::vector<NodeErrors> nodes_;
  Outcomes outcomes_;

  Time next_week_;
  std::deque<Week> coming_;
  std::shared_ptr<const Scorer> scorer_;
  std::vector<FeatureRow> rows_;
  std::vector<std::size_t> waiting_;  // each row's place in the evidence
  std::map<std::string_view, double> importance_;
  Walk walk_;
};

}  // namespace

Walk walk_forward(const Store& store, const WalkOptions& options, Trainer& trainer) {
  Walk walk;
  store.reading([&] {
    const std::optional<TimeRange> span = watched_span(store, options.until);
    if (!span) throw Error("the store has no events; `ueguard import` reads logs into it");
    walk = Walker(store, options, trainer, *span).run();
  });
  return walk;
}

Walk walk_forward(const Store& store, const WalkOptions& options) {
  Trainer trainer(options);
  return walk_forward(store, options, trainer);
}

}  // namespace ueguard

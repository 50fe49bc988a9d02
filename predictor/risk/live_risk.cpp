#include "predictor/risk/live_risk.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "predictor/features/follower.hpp"
#include "predictor/risk/deaths.hpp"
#include "predictor/risk/history.hpp"
#include "predictor/risk/training.hpp"

namespace ueguard {
namespace {

// The state is only a short cut: one of another version is rebuilt from the history.
constexpr int kStateVersion = 5;
constexpr std::string_view kStateBlob = "risk/state";

// If our clock goes back by more, node-hours were counted that have not passed.
constexpr Seconds kClockStep = 1h;
// A change older than this is history, whose node-hours and UEs are counted afresh.
constexpr Days kLongAgo(7);
// They are counted again only once a long import has paused for this long.
constexpr Seconds kQuietAfterImport = 1min;
constexpr Seconds kBetweenDateChecks = 1h;
constexpr std::size_t kEventsBetweenNews = 1024;

// Scores DIMMs as they come due. Over a day back, where the score only serves calibration, a DIMM
// keeps its last one for a day or until its errors have grown by a quarter.
class DueScorer {
 public:
  DueScorer(const Follower& follower, Time now) : follower_(follower), now_(now) {}

  float score(const Sampler::Due& due, const Forest& forest) {
    const NodeErrors& node = follower_.node_of(due.slot);
    const ModuleHistory& module = *node.module(due.slot);
    const std::uint64_t errors = module.total(Kind::ce) + module.total(Kind::ue_warning);
    Last& last = last_[due.slot];
    const bool alike = errors >= last.errors && errors * 4 < last.errors * 5;
    if (alike && due.time < last.time + 24h && due.time < now_ - 24h) return last.score;
    FeatureRow row;
    node.describe(due.slot, due.time, follower_.inventory(), row);
    last = {due.time, errors, static_cast<float>(forest.score(row.data()))};
    return last.score;
  }

 private:
  struct Last {
    Time time;
    std::uint64_t errors = 0;
    float score = 0;
  };

  const Follower& follower_;
  Time now_;
  std::unordered_map<SlotId, Last> last_;
};

std::vector<Contribution> contributions_to(const FeatureRow& row, const Forest& forest) {
  const std::vector<double> parts = forest.contributions(row.data()).by_feature;
  std::vector<Contribution> contributions;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] != 0) contributions.push_back({feature_names()[i].name, row[i], parts[i]});
  }
  std::stable_sort(contributions.begin(), contributions.end(),
                   [](const auto& a, const auto& b) { return a.score_change > b.score_change; });
  return contributions;
}

}  // namespace

class LiveRisk::Parts {
 public:
  Parts(Store& store, Settings settings, Time now, std::optional<NamedModel> given,
        Progress progress)
      : store(store),
        settings(std::move(settings)),
        cluster(KnownCluster::read(store)),
        foresees_model_(given.has_value()),
        progress_(std::move(progress)) {
    store.reading([&] {
      stamp_ = catalog_stamp(store);
      model = given ? std::move(*given) : load_serving_model(store, this->settings);
      resume();
      update(now);
    });
  }

  std::vector<NodeId> catch_up(Time now) {
    store.reading([&] {
      if (std::string stamp = catalog_stamp(store); stamp != stamp_) {
        const std::uint64_t before = model.checksum;
        model = load_serving_model(store, settings);
        stamp_ = std::move(stamp);
        if (model.checksum != before) resume();
      }
      update(now);
    });
    std::vector<NodeId> nodes;
    for (NodeId node = 0; node < changed_.size(); ++node) {
      if (changed_[node] || all_changed_) nodes.push_back(node);
    }
    changed_.assign(changed_.size(), false);
    all_changed_ = false;
    return nodes;
  }

  void save() {
    if (!sound_) return;
    follower->compact();
    State state;
    int version = kStateVersion;
    state(version, model.checksum, position_, hazards, *follower);
    const std::string bytes = state.bytes();
    store.writing([&] {
      if (census_changed) cluster.write_census(store);
      // A model that was adopted a moment ago came with its own state.
      if (!foresees_model_ && catalog_stamp(store) != stamp_) return;
      store.put_blob(kStateBlob, bytes);
    });
  }

  void size_fleet() { hazards.set_census(cluster.census_or(follower->inventory().fleet())); }

  // Slurm's word shows that there are sources which the store has yet to hear from.
  void watch_cluster() {
    if (!sound_) return;
    size_fleet();
    if (!cluster.watched_since) return;
    const Time since = std::min(*cluster.watched_since, position_.clock);
    hazards[CauseKind::dram].start_watching(since);
    hazards[CauseKind::other].start_watching(since);
    if (cluster.census.nodes[NodeKind::gpu] > 0) hazards[CauseKind::gpu].start_watching(since);
  }

  Store& store;
  const Settings settings;
  KnownCluster cluster;
  bool census_changed = false;
  NamedModel model;
  std::optional<Follower> follower;
  HazardSum hazards{{}, {}, Time()};

 private:
  struct Position {
    Time start;
    Time clock;
    // The model trained on what came up to this, so its scores of that must not calibrate it.
    ByCause<Time> in_sample_until;
    Time dates_checked;
    bool owes_rebuild = false;

    void keep(State& state) { state(start, clock, in_sample_until, dates_checked, owes_rebuild); }
  };

  void resume() {
    sound_ = false;
    all_changed_ = true;
    deaths_.reset();
    const std::optional<std::string> bytes = store.blob(kStateBlob);
    if (!bytes) return;
    try {
      State state(*bytes);
      int version = 0;
      std::uint64_t saved_model = 0;
      state(version, saved_model);
      if (version != kStateVersion || saved_model != model.checksum) return;
      state(position_, hazards, follower.emplace(store));
      sound_ = true;
    } catch (const Error&) {
      // The rebuild that follows meets any fault of the store's own again.
      return;
    }
  }

  void update(Time now) {
    if (!sound_ || now < position_.clock - kClockStep) return rebuild(now);
    const Changes changes = store.changes_since(follower->revision());
    if (changes.forgotten) return rebuild(now);
    const bool imported = rewrites_history(changes) || start_proves_wrong(changes, now);
    const bool may_rebuild = now >= next_rebuild_;
    if (imported) {
      position_.owes_rebuild = true;
      next_rebuild_ = now + kQuietAfterImport;
    }
    if (position_.owes_rebuild && may_rebuild) return rebuild(now);
    take_in(now, [&](Time horizon, const Follower::Listener& listener) {
      follower->follow(store, changes, horizon, listener);
    });
  }

  // A few nodes change long ago whenever old logs come late, or their clocks are wrong.
  // That is not worth reading the whole history.
  bool rewrites_history(const Changes& changes) const {
    const Time long_ago = std::max(position_.start, position_.clock - kLongAgo);
    std::unordered_set<NodeId> nodes;
    for (const Event& event : changes.added) {
      if (event.time < long_ago) nodes.insert(event.node);
    }
    for (std::size_t i = 0; i < changes.rewritten.size(); ++i) {
      if (changes.rewritten_from[i] < long_ago) nodes.insert(changes.rewritten[i]);
    }
    if (nodes.empty()) return false;
    const std::optional<TimeRange> span = watched_span(store, position_.clock);
    return nodes.size() * 10 > follower->inventory().fleet().nodes.size() ||
           (span && span->from < position_.start);
  }

  // A new site's first event may have a wrong date, which shows only once others have come.
  bool start_proves_wrong(const Changes& changes, Time now) {
    if (changes.added.empty() || now < position_.dates_checked + kBetweenDateChecks) return false;
    position_.dates_checked = now;
    const std::optional<TimeRange> span = watched_span(store, now + kClockSkew);
    return span && span->from > position_.start + kLeastStraySilence &&
           store.span().value_or(*span).from < span->from;
  }

  void rebuild(Time now) {
    sound_ = false;
    all_changed_ = true;
    follower.emplace(store);
    const std::optional<TimeRange> span = watched_span(store, now);
    position_ = {span ? span->from : now, now, {}, now};
    const TimeRange range{position_.start, span ? span->to : now};
    const Fleet& fleet = follower->inventory().fleet();
    const ByCause<Watch> watches =
        watches_of(store, fleet, cluster, read_reports(store, range), range, now);
    hazards = HazardSum(cluster.census_or(fleet), watches, position_.start);
    for (const CauseKind memory : kMemoryCauses) start_hazards(memory, watches[memory]);
    deaths_.reset();
    deaths_changed_ = true;
    take_in(now, [&](Time horizon, const Follower::Listener& listener) {
      follower->read_all(store, horizon, listener);
    });
  }

  // The model's counts come from held-out scores, which cannot be had again. They stand as long as
  // its UEs do; after an import or a correction, the history is counted afresh.
  void start_hazards(CauseKind memory, Watch watch) {
    position_.in_sample_until[memory] = Time::min();
    const std::optional<Model>& trained = model.of(memory);
    if (!trained) return;
    if (has_same_ues(*trained, memory, store, follower->inventory(), position_.start)) {
      hazards[memory] = HazardModel(memory, trained->calibration.counts(), watch);
      return;
    }
    hazards[memory].adopt_prior(trained->calibration);
    if (learned_from(model, memory, store)) {
      position_.in_sample_until[memory] = trained->provenance.learned_until;
    }
  }

  // If the store fails half way, the next update starts afresh.
  void take_in(Time now, const std::function<void(Time, const Follower::Listener&)>& read) {
    sound_ = false;
    position_.clock = std::max(position_.clock, now);
    DueScorer scorer(*follower, position_.clock);
    std::vector<SlotId> emptied;
    const auto due = [&](const Sampler::Due& due) {
      const CauseKind memory = memory_of(follower->inventory().slot(due.slot));
      const std::optional<Model>& trained = model.of(memory);
      const bool scored = trained && due.time > position_.in_sample_until[memory];
      tell(due.last_trigger, due.slot, Evidence::Type::score,
           scored ? scorer.score(due, trained->forest) : 0);
    };
    const auto empty = [&](Time time, SlotId slot) {
      tell(time, slot, Evidence::Type::replacement);
      emptied.push_back(slot);
    };
    std::size_t events = 0;
    const auto event = [&](const Event& event) {
      if (++events % kEventsBetweenNews == 0 && progress_) progress_(share_until(event.time));
      if (const auto type = direct_evidence(event)) tell(event.time, event.slot, *type);
      deaths_changed_ |= bears_on_deaths(event);
    };
    read(position_.clock + kClockSkew, {{due, empty}, event});
    for (const SlotId slot : emptied) clear_if_healthy(slot);
    changed_.resize(follower->inventory().fleet().nodes.size());
    if (std::exchange(deaths_changed_, false)) count_deaths();
    sound_ = true;
    watch_cluster();
    hazards.advance(position_.clock);
  }

  bool bears_on_deaths(const Event& event) const {
    if (event.kind != Kind::ue) return event.kind == Kind::failure;
    return hazards[CauseKind::other].risk(event.node, event.time).last_ue > event.time - kOneCrash;
  }

  // A new report can turn earlier deaths into an outage or a UE. Then all are counted afresh.
  void count_deaths() {
    const Time now = position_.clock;
    const Census census = cluster.census_or(follower->inventory().fleet());
    std::vector<Evidence> deaths =
        deaths_in(read_reports(store, {position_.start, now + kClockSkew}), census.size());
    const auto same = [](const Evidence& a, const Evidence& b) {
      return a.time == b.time && a.node == b.node && a.type == b.type && a.one_user == b.one_user;
    };
    const auto first_new = [&] {
      return std::mismatch(deaths_->begin(), deaths_->end(), deaths.begin(), deaths.end(), same);
    };
    for (Evidence& death : deaths) death.time = std::min(death.time, now);
    const Watch watch = watch_of_deaths(deaths, cluster, position_.start, now);
    HazardModel& model_of_deaths = hazards[CauseKind::other];
    if (!deaths_ || first_new().first != deaths_->end() || !(watch == model_of_deaths.watch())) {
      model_of_deaths = HazardModel(CauseKind::other, census, watch, position_.start);
      if (deaths_) mark_changed(deaths_->begin(), deaths_->end());
      deaths_.emplace();
    }
    const auto fresh = first_new().second;
    std::for_each(fresh, deaths.end(), [&](const Evidence& death) { hazards.observe(death); });
    mark_changed(fresh, deaths.end());
    deaths_ = std::move(deaths);
  }

  template <class Iterator>
  void mark_changed(Iterator death, Iterator end) {
    for (; death != end; ++death) changed_.at(death->node) = true;
  }

  double share_until(Time time) const {
    const Duration whole = std::max(position_.clock - position_.start, 1s);
    return std::clamp((time - position_.start) / whole, 0.0, 1.0);
  }

  // A boot may have had the old module scored after a replacement that was only recorded later.
  void clear_if_healthy(SlotId slot) {
    const Slot& place = follower->inventory().slot(slot);
    if (follower->node_of(slot).module(slot) != nullptr) return;
    HazardModel& memory = hazards[memory_of(place)];
    const NodeRisk risk = memory.risk(place.node, position_.clock);
    if (risk.slot == slot && risk.last_event) {
      memory.observe({*risk.last_event + 1s, place.node, slot, Evidence::Type::replacement});
    }
  }

  void tell(Time time, SlotId slot, Evidence::Type type, float score = 0) {
    const Slot& place = follower->inventory().slot(slot);
    const NodeId node = place.node;
    hazards.observe({std::min(time, position_.clock), node, slot, type, score, memory_of(place)});
    if (node >= changed_.size()) changed_.resize(node + 1);
    changed_[node] = true;
  }

  bool foresees_model_;
  Progress progress_;
  Position position_;
  // Whether the follower and the hazards agree with each other and with the model.
  bool sound_ = false;
  Time next_rebuild_ = Time::min();
  std::string stamp_;
  std::vector<bool> changed_;  // by node, since the last catch_up()
  bool all_changed_ = false;
  // Those that the hazards have counted, where that is known.
  std::optional<std::vector<Evidence>> deaths_;
  bool deaths_changed_ = false;
};

LiveRisk::LiveRisk(Store& store, const Settings& settings, Time now, Progress progress)
    : parts_(std::make_unique<Parts>(store, settings, now, std::nullopt, std::move(progress))) {}

LiveRisk::LiveRisk(Store& store, const Settings& settings, Time now, NamedModel model)
    : parts_(std::make_unique<Parts>(store, settings, now, std::move(model), nullptr)) {}

LiveRisk::LiveRisk(LiveRisk&& other) noexcept = default;
LiveRisk::~LiveRisk() = default;

std::vector<NodeId> LiveRisk::catch_up(Time now) { return parts_->catch_up(now); }

void LiveRisk::save() { parts_->save(); }

void LiveRisk::set_census(const Census& census) {
  parts_->census_changed |= !(census == parts_->cluster.census);
  parts_->cluster.census = census;
  parts_->watch_cluster();
}

void LiveRisk::watch_deaths(Time now) {
  if (parts_->cluster.watched_since) return;
  parts_->cluster.watched_since = now;
  parts_->watch_cluster();
}

const Fleet& LiveRisk::fleet() const { return parts_->follower->inventory().fleet(); }

const HazardSum& LiveRisk::hazards() const { return parts_->hazards; }

FleetRates LiveRisk::rates() const {
  FleetRates rates = parts_->hazards.rates();
  for (const CauseKind memory : kMemoryCauses) rates.trained[memory] = parts_->model.is_own(memory);
  return rates;
}

bool LiveRisk::has_only_lone_errors(SlotId slot) const {
  return parts_->follower->node_of(slot).has_only_lone_errors();
}

SlotSummary LiveRisk::summary(SlotId slot, Time now) const {
  const Follower& follower = *parts_->follower;
  const NodeErrors& node = follower.node_of(slot);
  const ModuleHistory* module = node.module(slot);
  if (module == nullptr) return {0, 0, 0, ModuleHistory().daily_errors(now), {}};
  SlotSummary summary{module->total(Kind::ce),
                      module->total(Kind::ue),
                      module->total(Kind::ue_warning),
                      module->daily_errors(now),
                      {}};
  if (const auto& model = parts_->model.of(memory_of(follower.inventory().slot(slot)))) {
    FeatureRow row;
    node.describe(slot, node.last(), follower.inventory(), row);
    summary.contributions = contributions_to(row, model->forest);
  }
  return summary;
}

std::string LiveRisk::model_name() const { return parts_->model.name; }

bool LiveRisk::model_is_trained() const {
  return parts_->model.is_own(CauseKind::dram) || parts_->model.is_own(CauseKind::gpu);
}

std::vector<std::string> LiveRisk::problems() const { return parts_->model.problems; }

}  // namespace ueguard

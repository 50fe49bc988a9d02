#include "predictor/engine/session.hpp"
#include "predictor/store/schema.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "predictor/domain/text.hpp"
#include "predictor/engine/metrics.hpp"
#include "predictor/engine/site_check.hpp"
#include "predictor/risk/watches.hpp"
#include "predictor/sys/small_file.hpp"

namespace ueguard {
namespace {

constexpr auto kReadBudget = 50ms;
constexpr auto kShortestPeriod = 250ms;
constexpr auto kUnfinishedPeriod = 5s;
constexpr auto kProgressPeriod = 15s;
constexpr auto kSavePeriod = 10min;
// With no new evidence on any node, so long passes between updates of nodes, and so many reviews
// between updates of jobs' figures.
constexpr auto kAgedNodesWait = 6h;
constexpr double kAgedJobsWait = 59.5;
// The first figures of new jobs are gathered for so many reviews.
constexpr double kNewJobsWait = 4.5;
constexpr auto kLongestBacklog = 1min;
// After a review, a quick controller is left alone for this many times as long as it took to
// answer.
constexpr int kRestFactor = 4;
constexpr int kSaveRestFactor = 100;
constexpr int kWatchfulFactor = 500;
// A hazard that rises by less can wait for the next periodic review.
constexpr double kUrgentRise = 1.2;
constexpr auto kTrainingLimit = 12h;
constexpr std::string_view kTrainedBlob = "engine/trained";

ino_t inode_of(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

Session::Clock::time_point in(Duration duration) {
  return Session::Clock::now() + std::chrono::duration_cast<Session::Clock::duration>(duration);
}

// Runs one part of a turn. If it fails, the others go on, and the log says so once.
void guarded(EngineLog& log, const std::string& topic,
             const std::function<std::vector<std::string>()>& work) {
  try {
    log.set_problems(topic, work());
  } catch (const CorruptStore&) {
    throw;
  } catch (const Error& error) {
    log.set_problems(topic, {error.what()});
  }
}

}  // namespace

Session::Session(const EngineOptions& options, Settings settings, Cluster& cluster, EngineLog& log,
                 Children& children)
    : options_(options),
      settings_(std::move(settings)),
      cluster_(cluster),
      log_(log),
      children_(children),
      store_(settings_.store.database, Store::Access::create),
      store_inode_(inode_of(settings_.store.database)),
      sources_(store_, settings_),
      risk_(store_, settings_, current_time(), [this](double done) { tell_progress(done); }),
      loader_(cluster),
      switches_(cluster.shared_folder(), settings_.store.database),
      next_save_(Clock::now()),
      backlog_deadline_(in(kLongestBacklog)) {
  std::string problem;
  state_ = load_state(store_, &problem);
  if (!problem.empty()) log_.error(problem);
  learn_names();
}

// A line that is read before its host's names are known is stored under the wrong one.
void Session::learn_names() {
  const bool known = has_node_names(store_);
  note_site_names();
  if (known) return;
  guarded(log_, "cluster", [&] {
    note_slurm_names(cluster_.refresh().nodes);
    return std::vector<std::string>();
  });
}

void Session::note_site_names() {
  guarded(log_, "names", [&] {
    auto table = read_name_table(settings_.sources.names);
    if (table != site_names_) {
      change_node_names(store_, [&](NodeNames& names) { names.set_site_names(table); });
      site_names_ = std::move(table);
    }
    return std::vector<std::string>();
  });
}

void Session::note_slurm_names(const std::vector<ClusterNode>& nodes) {
  std::string all;
  for (const ClusterNode& node : nodes) {
    all.append(node.name).append(" ").append(node.hostname).append(" ").append(node.address) +=
        '\n';
  }
  const std::size_t hash = std::hash<std::string>()(all);
  if (hash == slurm_names_hash_) return;
  change_node_names(store_, [&](NodeNames& names) { names.set_slurm_nodes(nodes); });
  slurm_names_hash_ = hash;
}

void Session::take_census(const ClusterView& view) {
  const std::size_t gpus = std::count_if(view.nodes.begin(), view.nodes.end(),
                                         [](const ClusterNode& node) { return node.has_gpu; });
  const std::array basis{slurm_names_hash_.value_or(0), risk_.fleet().nodes.size(), gpus};
  if (std::exchange(census_basis_, basis) == basis) return;
  risk_.set_census(census_of(view, store_, risk_.fleet()));
  risk_.watch_deaths(current_time());
  unsaved_ = true;
}

Duration Session::turn() {
  last_word_ = Clock::now();
  const Time now = current_time();
  bool more = false;
  guarded(log_, "sources", [&] {
    more = sources_.read(now, kReadBudget);
    return sources_.problems();
  });
  const auto read = Clock::now();
  bool urgent = take_in_errors(now);
  // A new model or module takes a while. The lines that came meanwhile should make this review.
  reads_again_ = !reads_again_ && Clock::now() - read > kReadBudget;
  const Switches switches(cluster_.shared_folder(), settings_.store.database);
  urgent |= switches != switches_;
  switches_ = switches;
  urgent |= !standby_ && loader_.has_news();
  if (urgent) next_review_ = std::min(next_review_, earliest_review_);
  // Half a history could lift a drain, or bring back a fault that its later lines end.
  caught_up_ |= !more || Clock::now() > backlog_deadline_;
  if (reads_again_) return 0s;
  if (caught_up_ && Clock::now() >= next_review_) review(current_time());
  if (more) return 0s;
  if (unsaved_ && Clock::now() >= next_save_) save();
  return std::max<Duration>(next_review_ - Clock::now(), 0s);
}

// A long history takes minutes to read, and slurmctld kills an engine that is silent for two.
void Session::tell_progress(double done) {
  if (Clock::now() - last_word_ < kProgressPeriod) return;
  last_word_ = Clock::now();
  log_.info(fmt::format("reading the whole history, {:.0f}% done; no action is taken meanwhile",
                        100 * done));
}

// Returns whether the new errors cannot wait for the periodic review.
bool Session::take_in_errors(Time now) {
  bool urgent = false;
  for (const NodeId host : risk_.catch_up(now)) {
    const SummedRisk risk = risk_.hazards().risk(host, now);
    if (host >= reviewed_.size()) reviewed_.resize(host + 1);
    const SummedRisk& known = reviewed_[host];
    const bool is_new = risk.last_event != known.last_event || risk.last_ue != known.last_ue ||
                        risk.last_death != known.last_death;
    const bool fell = risk.hazard * 2 < known.hazard;
    const auto memory = state_.nodes.find(risk_.fleet().nodes[host]);
    // Any new error may drain a node that was given back.
    const bool was_answered =
        memory != state_.nodes.end() && memory->second.risk_answered.evidence >= known.last_event;
    urgent |= risk.hazard > known.hazard * kUrgentRise || fell || risk.last_ue != known.last_ue ||
              !known.last_event || was_answered;
    unsaved_ = true;
    if (is_new || fell) next_aged_nodes_ = next_aged_jobs_ = {};
  }
  log_.set_problems("model", risk_.problems());
  return urgent;
}

void Session::review(Time now) {
  next_review_ = in(std::min<Duration>(Parameters(settings_).period, kUnfinishedPeriod));
  earliest_review_ = in(kShortestPeriod);
  site_ = {};
  guarded(log_, "store", [&] {
    if (!log_.problems().empty()) mend_after_deletion(store_.database());
    return std::vector<std::string>();
  });
  guarded(log_, "training", [&] {
    retrain_if_due(now);
    return std::vector<std::string>();
  });
  note_site_names();
  reviewed_.resize(risk_.fleet().nodes.size());
  for (NodeId host = 0; host < reviewed_.size(); ++host) {
    reviewed_[host] = risk_.hazards().risk(host, now);
  }
  guarded(log_, "cluster", [&] {
    standby_ = options_.supervised && !cluster_.in_charge();
    return standby_ ? std::vector<std::string>() : review_in_charge();
  });
  // glibc would keep the pages of what Slurm sent.
  ::malloc_trim(0);
}

std::vector<std::string> Session::review_in_charge() {
  const auto started = Clock::now();
  ClusterView& view = loader_.view();
  note_slurm_names(view.nodes);
  take_census(view);
  Review review{cluster_,          store_,    risk_,        state_,         log_,
                children_,         switches_, parameters(), current_time(), view,
                loader_.is_fresh()};
  read_controller_log(review);
  review_nodes(review);
  steer(review);
  review_jobs(review);
  record_deaths(review);
  keep_records(review);
  show_figures(review, started);
  if (last_review_) {
    add_to_stakes(review,
                  std::min<Duration>(started - *last_review_, 2 * review.parameters.period));
  }
  last_review_ = started;
  if (Clock::now() >= next_state_save_) save_engine_state();
  if (!settings_.metrics.file.empty()) write_metrics(review);
  plan_next_review(review);
  return review.failures;
}

void Session::read_controller_log(Review& review) {
  if (!options_.supervised) return;
  review.log_is_read = false;
  guarded(log_, "controller's log", [&] {
    review.log_is_read = controller_log_.read(review.view.setup.log_file, state_.controller_log);
    if (!review.log_is_read) review.look_again_soon();
    return std::vector<std::string>();
  });
}

void Session::steer(Review& review) {
  site_ = check_site(review);
  // Slurm refuses a feature that no node has had since it started, as after `slurmctld -R`.
  has_seen_good_node_ = has_seen_good_node_ || has_good_node(review.view);
  if (!has_seen_good_node_ && site_.obstacle == SiteObstacle::none) {
    site_.obstacle = SiteObstacle::no_good_node;
  }
  if (!review.parameters.may_act) return;
  // No job may count on a node's grade once it has fallen, so the jobs and the plugin come first.
  unsteer_jobs(review, site_);
  publish_grades(review, [&] { log_.state(state()); });
}

void Session::record_deaths(Review& review) {
  const std::vector<Death> deaths = death_detector_.look_at(review.view, review.now);
  review.attempt([&] {
    if (!last_review_) KnownCluster::note_watching(store_, review.now);
    store_deaths(deaths, review.view, review.nodes, risk_.fleet(), store_);
  });
}

// A recorder whose commit has failed is dropped, and the next goes on from what the store has.
void Session::keep_records(Review& review) {
  review.attempt([&] {
    auto recorder = recorder_ ? std::move(recorder_) : std::make_unique<Recorder>(store_);
    recorder->record(review);
    recorder_ = std::move(recorder);
  });
}

void Session::write_metrics(Review& review) {
  review.attempt(
      [&] { event_counter_.count(store_, risk_.fleet(), review.nodes.size(), review.now); });
  review.attempt([&] {
    replace_file(settings_.metrics.file, format_metrics(review, event_counter_.totals()));
  });
}

void Session::show_figures(Review& review, Clock::time_point started) {
  if (!review.parameters.may_act) return;
  const bool aged_nodes = started >= next_aged_nodes_;
  if (refresh_node_tokens(review, aged_nodes) && aged_nodes) {
    next_aged_nodes_ = in(kAgedNodesWait / settings_.policy.time_scale);
  }
  const bool aged_jobs = started >= next_aged_jobs_;
  if ((aged_jobs || started >= next_new_jobs_) && refresh_job_tokens(review, aged_jobs)) {
    next_new_jobs_ = in(kNewJobsWait * review.parameters.period);
    if (aged_jobs) next_aged_jobs_ = in(kAgedJobsWait * review.parameters.period);
  }
}

// Slurm tells nobody of its changes, so there is a review each period even if the core needs none.
void Session::plan_next_review(const Review& review) {
  const Duration took = loader_.usual_time();
  const Parameters& parameters = review.parameters;
  const Time next = std::min(review.plan.next, parameters.review_at_or_after(review.now + 1s));
  // The clock that current_time() reads may lag this one by a tick.
  const Duration until_next = next - std::chrono::system_clock::now() + 20ms;
  Duration wait = std::clamp<Duration>(
      until_next, std::min<Duration>(kShortestPeriod, parameters.period), parameters.period);
  if (review.plan.watchful) wait = std::min(wait, std::max<Duration>(took * kWatchfulFactor, 2s));
  earliest_review_ = in(loader_.is_slow() ? 0s : took * kRestFactor);
  next_review_ = in(wait);
}

void Session::retrain_if_due(Time now) {
  if (!settings_.model.retrain || children_.running("training")) return;
  const auto last = parse_integer<std::int64_t>(store_.blob(kTrainedBlob).value_or(""));
  // After a step of the clock, the last time may lie ahead.
  if (last && std::chrono::abs(now - from_epoch(*last)) < *settings_.model.retrain) return;
  store_.put_blob(kTrainedBlob, std::to_string(to_epoch(now)));
  if (!last) return;
  children_.start({"training",
                   {"/proc/self/exe", "train", "--threads", "1", "--db", settings_.store.database},
                   {"UEGUARD_CONF=" + options_.settings_path},
                   kTrainingLimit,
                   true});
}

// With a long queue the state takes a while to write. Slurm's fields hold the actions meanwhile.
void Session::save_engine_state() {
  const auto started = Clock::now();
  save_state(state_, store_);
  const Duration took = Clock::now() - started;
  next_state_save_ = in(took > kReadBudget ? std::min<Duration>(took * kSaveRestFactor, 1min) : 0s);
}

void Session::save() {
  guarded(log_, "saved state", [&] {
    if (last_review_) save_engine_state();
    risk_.save();
    return std::vector<std::string>();
  });
  unsaved_ = false;
  next_save_ = in(kSavePeriod);
}

bool Session::store_was_replaced() const {
  return inode_of(settings_.store.database) != store_inode_;
}

Parameters Session::parameters() const {
  return Parameters(settings_, options_.supervised && !paused() && !standby_);
}

EngineState Session::state() const {
  const Parameters now = parameters();
  return {now.in_force(settings_.checkpoint.mode), now.in_force(settings_.steer.mode),
          settings_.steer.above, site_,
          std::make_shared<JobDefaultSections>(settings_.job_defaults)};
}

}  // namespace ueguard

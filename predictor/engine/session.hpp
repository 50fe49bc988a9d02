// The engine's work under one set of settings and on one store: read, score, review, retrain.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "predictor/engine/deaths.hpp"
#include "predictor/engine/event_counter.hpp"
#include "predictor/engine/recorder.hpp"
#include "predictor/engine/review.hpp"
#include "predictor/engine/status_file.hpp"
#include "predictor/engine/view_loader.hpp"
#include "predictor/follow/sources.hpp"

namespace ueguard {

struct EngineOptions {
  std::string settings_path;
  // In the place of [store] database, unless it is empty.
  std::string database;
  // slurmctld started the engine, whose standard streams are the lifeline. Only then does it act.
  bool supervised = false;
};

class Session {
 public:
  using Clock = std::chrono::steady_clock;

  // The caller holds the store.
  Session(const EngineOptions& options, Settings settings, Cluster& cluster, EngineLog& log,
          Children& children);

  // Does what is due, and returns how long the next turn can wait if no source grows.
  Duration turn();
  // Stores what a restart would otherwise have to work out again.
  void save();

  int wake_descriptor() const { return sources_.wake_descriptor(); }
  bool store_was_replaced() const;
  bool paused() const { return switches_.paused.has_value(); }
  bool standby() const { return standby_; }
  EngineState state() const;

 private:
  void tell_progress(double done);
  void learn_names();
  void note_site_names();
  void take_census(const ClusterView& view);
  void note_slurm_names(const std::vector<ClusterNode>& nodes);
  bool take_in_errors(Time now);
  void review(Time now);
  std::vector<std::string> review_in_charge();
  void read_controller_log(Review& review);
  void steer(Review& review);
  void save_engine_state();
  void record_deaths(Review& review);
  void keep_records(Review& review);
  void write_metrics(Review& review);
  void retrain_if_due(Time now);
  void show_figures(Review& review, Clock::time_point started);
  void plan_next_review(const Review& review);
  Parameters parameters() const;

  const EngineOptions& options_;
  const Settings settings_;
  Cluster& cluster_;
  EngineLog& log_;
  Children& children_;
  Clock::time_point last_word_ = Clock::now();
  Store store_;
  ino_t store_inode_;
  Sources sources_;
  LiveRisk risk_;
  SavedState state_;
  ViewLoader loader_;
  DeathDetector death_detector_;
  ControllerLog controller_log_;
  std::unique_ptr<Recorder> recorder_;
  EventCounter event_counter_;
  Switches switches_;
  // What the store was last told of the nodes' names.
  std::optional<std::size_t> slurm_names_hash_;
  // The names, the number of logged hosts and the number of GPU nodes at the last census.
  std::optional<std::array<std::size_t, 3>> census_basis_;
  std::optional<std::map<std::string, std::string>> site_names_;
  bool standby_ = false;
  SteeringSite site_;
  bool has_seen_good_node_ = false;
  bool unsaved_ = false;
  // What the last review knew of each logged host.
  std::vector<SummedRisk> reviewed_;
  std::optional<Clock::time_point> last_review_;
  Clock::time_point earliest_review_;
  Clock::time_point next_review_;
  Clock::time_point next_save_;
  Clock::time_point next_state_save_;
  Clock::time_point next_aged_nodes_;
  Clock::time_point next_aged_jobs_;
  Clock::time_point next_new_jobs_;
  // Until then the first reading of the sources may hold reviews back.
  Clock::time_point backlog_deadline_;
  bool caught_up_ = false;
  bool reads_again_ = false;
};

}  // namespace ueguard

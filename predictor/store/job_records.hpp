// What the engine saw of the jobs: their runs, the checkpoints that it asked for, and daily sums.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "predictor/domain/units.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {

// A job from one start to its end or its requeue. A heterogeneous job is one run.
struct JobRun {
  // These numbers are stored.
  enum class State : std::uint8_t {
    running,
    suspended,
    finished,   // it ended in a way that no failure of a node brings about
    cancelled,  // perhaps because a failure had left it hanging
    failed,     // or Slurm requeued it
    vanished,   // Slurm had forgotten it when the engine next looked
  };

  std::int64_t id = 0;  // given by the store
  std::uint32_t number = 0;
  std::uint32_t restarts = 0;
  std::string job;
  std::string name;
  std::string user;
  std::string partition;
  // With commas, as the logs call them. A settled run has only those that failed near its end.
  std::string nodes;
  // In nodes, a shared one by the job's share of its CPUs.
  double size = 0;
  Time start;

  // The rest is as of this time, which in the end is that of its end.
  Time seen;
  State state = State::running;
  // ueguard could ask it to checkpoint.
  bool is_protected = false;
  // Its run time, the part of that in which it was protected, and its run time at the last
  // checkpoint that it reported unasked.
  Seconds worked{};
  Seconds protected_time{};
  Seconds own_save{};
  std::optional<Time> last_report;
  // It has been added to the daily sums.
  bool settled = false;

  bool has_ended() const { return state > State::suspended; }
  // The clock was wrong at its start or at its end.
  bool is_misdated() const { return seen - start > Days(366); }
  Seconds worked_by(Time time) const;
  // Brings it to `time`, if nothing has changed meanwhile.
  void advance(Time time);
  NodeHours unprotected() const { return node_hours(size, worked - protected_time); }
};

struct RequestedCheckpoint {
  enum class State : std::uint8_t {
    open,      // no answer has come
    presumed,  // the job never reports, and has had its time to save
    answered,
  };

  std::int64_t run = 0;
  Time asked;
  State state = State::open;
  // Until the answer or, with none, what the job's checkpoints are taken to cost.
  Duration took{};
  // The run's size, and its run time when the checkpoint was done.
  double size = 0;
  Seconds worked{};
};

struct CheckpointSum {
  std::uint64_t count = 0;
  NodeHours time;
};

// The work of one user's settled runs in one partition, within one day.
struct JobDay {
  std::string user;
  std::string partition;
  TimeRange range;
  NodeHours worked;
  NodeHours protected_work;
};

// False for a store that only an older ueguard has written to. Ask before reading any record.
bool has_record_tables(const Store& store);

// Gives it its id.
void add_run(Store& store, JobRun& run);
// Stores `seen` and the fields after it.
void update_run(Store& store, const JobRun& run);
void set_run_nodes(Store& store, const JobRun& run);
void erase_run(Store& store, const JobRun& run);
std::vector<JobRun> open_runs(const Store& store);
// Those that ended within `range` and are not settled.
std::vector<JobRun> unsettled_runs(const Store& store, TimeRange range);
std::optional<Time> first_unsettled_end(const Store& store);
// All that have not ended, or ended from `from` on.
void scan_runs(const Store& store, Time from, const std::function<void(JobRun&)>& visit);

void put_checkpoint(Store& store, const RequestedCheckpoint& checkpoint);
// By time.
std::vector<RequestedCheckpoint> checkpoints_of(const Store& store, const JobRun& run);
CheckpointSum sum_checkpoints(const Store& store, TimeRange range, bool answered);

// Adds to what the store has of that day.
void add_job_day(Store& store, const JobDay& day);
void scan_job_days(const Store& store, TimeRange range,
                   const std::function<void(const JobDay&)>& visit);

}  // namespace ueguard

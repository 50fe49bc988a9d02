#include "predictor/store/job_records.hpp"

#include <algorithm>

#include "predictor/store/sqlite.hpp"

namespace ueguard {
namespace {

enum RunStage { kOpenRun, kEndedRun, kSettledRun };

int stage_of(const JobRun& run) {
  if (run.settled) return kSettledRun;
  return run.has_ended() ? kEndedRun : kOpenRun;
}

void scan_stage(const Store& store, int stage, TimeRange seen,
                const std::function<void(JobRun&)>& visit) {
  JobRun run;
  Query row(
      store.database(),
      "SELECT id, number, restarts, job, name, user, partition_name, nodes, size, start, seen,"
      " is_protected, last_report, state, worked, protected_time, own_save FROM job_runs"
      " WHERE stage = ? AND seen >= ? AND seen < ?",
      stage, seen.from, seen.to);
  while (row.next()) {
    row.into(run.id, run.number, run.restarts, run.job, run.name, run.user, run.partition,
             run.nodes, run.size, run.start, run.seen, run.is_protected, run.last_report);
    run.state = static_cast<JobRun::State>(row.get<int>(13));
    run.worked = Seconds(row.get<std::int64_t>(14));
    run.protected_time = Seconds(row.get<std::int64_t>(15));
    run.own_save = Seconds(row.get<std::int64_t>(16));
    run.settled = stage == kSettledRun;
    visit(run);
  }
}

std::vector<JobRun> runs_at_stage(const Store& store, int stage, TimeRange seen) {
  std::vector<JobRun> runs;
  scan_stage(store, stage, seen, [&](const JobRun& run) { runs.push_back(run); });
  return runs;
}

}  // namespace

Seconds JobRun::worked_by(Time time) const {
  return state == State::suspended ? worked : std::max(worked + (time - seen), 0s);
}

void JobRun::advance(Time time) {
  const Seconds then = worked_by(time);
  protected_time = std::clamp(protected_time + (is_protected ? then - worked : 0s), 0s, then);
  worked = then;
  seen = time;
}

bool has_record_tables(const Store& store) {
  return Query(store.database(),
               "SELECT 1 FROM sqlite_master WHERE name IN ('job_runs', 'watched_hours')")
      .next();
}

void add_run(Store& store, JobRun& run) {
  Database& database = store.database();
  database.run(
      "INSERT INTO job_runs (number, restarts, job, name, user, partition_name, nodes, size, start)"
      " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      run.number, run.restarts, run.job, run.name, run.user, run.partition, run.nodes, run.size,
      run.start);
  run.id = database.last_id();
  update_run(store, run);
}

void update_run(Store& store, const JobRun& run) {
  store.database().run(
      "UPDATE job_runs SET stage = ?, seen = ?, state = ?, is_protected = ?, worked = ?,"
      " protected_time = ?, own_save = ?, last_report = ? WHERE id = ?",
      stage_of(run), run.seen, static_cast<int>(run.state), run.is_protected, run.worked.count(),
      run.protected_time.count(), run.own_save.count(), run.last_report, run.id);
}

void set_run_nodes(Store& store, const JobRun& run) {
  store.database().run("UPDATE job_runs SET nodes = ? WHERE id = ?", run.nodes, run.id);
}

void erase_run(Store& store, const JobRun& run) {
  store.database().run("DELETE FROM job_runs WHERE id = ?", run.id);
}

std::vector<JobRun> open_runs(const Store& store) { return runs_at_stage(store, kOpenRun, {}); }

std::vector<JobRun> unsettled_runs(const Store& store, TimeRange range) {
  return runs_at_stage(store, kEndedRun, range);
}

std::optional<Time> first_unsettled_end(const Store& store) {
  return store.database().value<Time>("SELECT min(seen) FROM job_runs WHERE stage = ?",
                                      int{kEndedRun});
}

void scan_runs(const Store& store, Time from, const std::function<void(JobRun&)>& visit) {
  scan_stage(store, kSettledRun, {from}, visit);
  scan_stage(store, kEndedRun, {from}, visit);
  scan_stage(store, kOpenRun, {}, visit);
}

void put_checkpoint(Store& store, const RequestedCheckpoint& checkpoint) {
  store.database().run("REPLACE INTO requested_checkpoints VALUES (?, ?, ?, ?, ?, ?)",
                       checkpoint.run, checkpoint.asked, static_cast<int>(checkpoint.state),
                       checkpoint.took.count(), checkpoint.size, checkpoint.worked.count());
}

std::vector<RequestedCheckpoint> checkpoints_of(const Store& store, const JobRun& run) {
  std::vector<RequestedCheckpoint> all;
  // An id comes again if the table of runs is lost.
  Query row(store.database(),
            "SELECT * FROM requested_checkpoints WHERE run = ? AND asked >= ? ORDER BY asked",
            run.id, run.start);
  while (row.next()) {
    all.push_back(
        {run.id, row.get<Time>(1), static_cast<RequestedCheckpoint::State>(row.get<int>(2)),
         Duration(row.get<double>(3)), row.get<double>(4), Seconds(row.get<std::int64_t>(5))});
  }
  return all;
}

CheckpointSum sum_checkpoints(const Store& store, TimeRange range, bool answered) {
  CheckpointSum sum;
  Query row(store.database(),
            "SELECT count(*), total(seconds * size) / 3600 FROM requested_checkpoints"
            " WHERE (state = ?) = ? AND asked >= ? AND asked < ?",
            static_cast<int>(RequestedCheckpoint::State::answered), answered, range.from, range.to);
  if (row.next()) row.into(sum.count, sum.time.value);
  return sum;
}

void add_job_day(Store& store, const JobDay& day) {
  store.database().run(
      "INSERT INTO job_days VALUES (?1 / 86400, ?3, ?4, ?1, ?2, ?5, ?6)"
      " ON CONFLICT (day, user, partition_name) DO UPDATE SET first = min(first, ?1),"
      " last = max(last, ?2), node_hours = node_hours + ?5, protected = protected + ?6",
      day.range.from, day.range.to, day.user, day.partition, day.worked.value,
      day.protected_work.value);
}

void scan_job_days(const Store& store, TimeRange range,
                   const std::function<void(const JobDay&)>& visit) {
  JobDay day;
  Query row(store.database(),
            "SELECT user, partition_name, first, last, node_hours, protected FROM job_days"
            " WHERE day BETWEEN ? / 86400 AND ? / 86400",
            range.from, range.to);
  while (row.next()) {
    row.into(day.user, day.partition, day.range.from, day.range.to, day.worked.value,
             day.protected_work.value);
    visit(day);
  }
}

}  // namespace ueguard

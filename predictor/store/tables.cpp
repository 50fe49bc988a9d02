// The tables of format 2, and the views on them that docs/store.md describes.
#include <xxhash.h>

#include <set>
#include <string>
#include <string_view>

#include "predictor/store/schema.hpp"

namespace ueguard {
namespace {

// Times are seconds since 1970. Some of these tables come through a migration as they are.
constexpr const char* kTables = R"sql(
-- revision rises with each change to the history; fleet and forgotten are its values at the last
-- change of their kind.
CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;

-- changed, unlisted: the revisions of its last change, and of the last that `changes` has dropped.
CREATE TABLE IF NOT EXISTS nodes (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, last_heartbeat INTEGER, last_line INTEGER,
  first_event INTEGER, last_event INTEGER,
  changed INTEGER NOT NULL DEFAULT 0, unlisted INTEGER NOT NULL DEFAULT 0);
CREATE INDEX IF NOT EXISTS nodes_by_change ON nodes (changed);

-- same_as: the slot that this label is another name for.
CREATE TABLE IF NOT EXISTS slots (
  id INTEGER PRIMARY KEY, node INTEGER NOT NULL, label TEXT NOT NULL, same_as INTEGER,
  UNIQUE (node, label));
CREATE INDEX IF NOT EXISTS slots_renamed ON slots (node, same_as) WHERE same_as NOT NULL;

-- One reading of one file.
CREATE TABLE IF NOT EXISTS sources (id INTEGER PRIMARY KEY, name TEXT, time INTEGER);

-- What each reporter said of an error. The row that is `counted` gives the error's event.
-- cause: of a failure. hit: the kind of page that a UE hit. NULL is unknown, none or the usual.
CREATE TABLE IF NOT EXISTS reports (
  node INTEGER, time INTEGER, kind INTEGER, position INTEGER, counted INTEGER, count INTEGER,
  slot INTEGER, rank INTEGER, bank INTEGER, row INTEGER, column INTEGER, earlier INTEGER,
  reporter INTEGER, channel INTEGER, form INTEGER, flags INTEGER,
  address INTEGER, address_64k INTEGER, period INTEGER, partner INTEGER, forgotten INTEGER,
  source INTEGER, other_source INTEGER, last_source INTEGER, last_source_but_one INTEGER,
  cause TEXT, hit TEXT,
  PRIMARY KEY (node, time, kind, position)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS reports_by_kind ON reports (kind, time) WHERE kind > 0;
CREATE INDEX IF NOT EXISTS far_reaching_reports ON reports (node, time) WHERE flags & 16;

-- The `count` rows of a storm's minute, compressed. `reports` has their sums.
CREATE TABLE IF NOT EXISTS storms (
  node INTEGER NOT NULL, minute INTEGER NOT NULL, count INTEGER NOT NULL, records BLOB NOT NULL,
  UNIQUE (node, minute));
CREATE INDEX IF NOT EXISTS storms_by_time ON storms (minute);

-- Of a slot's corrected errors from `first` to `last`, only sums are left.
CREATE TABLE IF NOT EXISTS summed_times (
  node INTEGER NOT NULL, last INTEGER NOT NULL, first INTEGER NOT NULL, slot INTEGER NOT NULL,
  last_source INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS summed_times_by_node ON summed_times (node, last);

-- Each use of `ueguard forget`, with the times of the first and last events that it took.
CREATE TABLE IF NOT EXISTS forgettings (
  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, what TEXT NOT NULL, events INTEGER NOT NULL,
  first INTEGER NOT NULL, last INTEGER NOT NULL, undone INTEGER);

-- The latest changes: an event that was added or, with no kind, a node's events from `time` on.
CREATE TABLE IF NOT EXISTS changes (
  id INTEGER PRIMARY KEY, revision INTEGER NOT NULL, node INTEGER NOT NULL, time INTEGER NOT NULL,
  kind INTEGER, count INTEGER, slot INTEGER, rank INTEGER, bank INTEGER, row INTEGER,
  column INTEGER, cause TEXT, hit TEXT);
CREATE INDEX IF NOT EXISTS changes_by_revision ON changes (revision);

-- listing: the checksum of a node's modules. news: it differs from the inventory before it.
CREATE TABLE IF NOT EXISTS inventories (
  id INTEGER PRIMARY KEY, node INTEGER NOT NULL, time INTEGER NOT NULL, listing INTEGER NOT NULL,
  news INTEGER NOT NULL, UNIQUE (node, time, listing));
CREATE INDEX IF NOT EXISTS inventories_with_news ON inventories (node, time) WHERE news;
CREATE TABLE IF NOT EXISTS modules (
  listing INTEGER NOT NULL, position INTEGER NOT NULL, slot INTEGER NOT NULL,
  bank_locator TEXT NOT NULL, locator TEXT NOT NULL, type TEXT NOT NULL,
  maker TEXT NOT NULL, part TEXT NOT NULL, serial TEXT NOT NULL,
  size_mib INTEGER, ranks INTEGER, chip_gbit INTEGER, data_width INTEGER,
  PRIMARY KEY (listing, position)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS replaced_slots (
  slot INTEGER NOT NULL, time INTEGER NOT NULL, PRIMARY KEY (slot, time)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS labels (
  position INTEGER PRIMARY KEY, nodes TEXT NOT NULL, label TEXT NOT NULL, slot TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS followed_files (
  path TEXT PRIMARY KEY, source INTEGER NOT NULL, inode INTEGER NOT NULL, offset INTEGER NOT NULL,
  fingerprint INTEGER NOT NULL, modified INTEGER NOT NULL, last_record INTEGER,
  rotated INTEGER NOT NULL, reader BLOB NOT NULL,
  not_understood INTEGER NOT NULL, last_line INTEGER NOT NULL, last_cause TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS decision_log (
  id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, action TEXT NOT NULL,
  node TEXT NOT NULL, job TEXT NOT NULL, dimm TEXT NOT NULL,
  risk REAL, threshold REAL, exposure REAL, model TEXT NOT NULL, reason TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS decisions_by_time ON decision_log (time);
CREATE INDEX IF NOT EXISTS decisions_by_node ON decision_log (node, time);
CREATE INDEX IF NOT EXISTS decisions_by_job ON decision_log (job, time);

-- ahead: the seconds by which a host's clock was ahead when it was last seen.
CREATE TABLE IF NOT EXISTS host_clocks (
  host TEXT PRIMARY KEY, seen INTEGER NOT NULL, ahead INTEGER NOT NULL) WITHOUT ROWID;
-- Errors that were logged at this second are stored `ahead` seconds earlier.
CREATE TABLE IF NOT EXISTS clock_corrections (
  host TEXT, logged INTEGER, ahead INTEGER NOT NULL, PRIMARY KEY (host, logged)) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS trained_models (
  name TEXT NOT NULL UNIQUE, trained INTEGER NOT NULL,
  history_from INTEGER NOT NULL, history_to INTEGER NOT NULL, nodes INTEGER NOT NULL,
  events INTEGER NOT NULL, ues INTEGER NOT NULL, announced_ues INTEGER NOT NULL,
  auc REAL, skill INTEGER NOT NULL);
-- The last turn's model serves.
CREATE TABLE IF NOT EXISTS served_models (
  turn INTEGER PRIMARY KEY, name TEXT NOT NULL, pinned INTEGER NOT NULL);

-- What a migration or a salvage could not read.
CREATE TABLE IF NOT EXISTS losses (time INTEGER NOT NULL, what TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS blobs (name TEXT PRIMARY KEY, bytes BLOB NOT NULL);
)sql";

// The engine's records for `ueguard report`; job_records.hpp and node_records.hpp explain the
// columns. A store of format 2 may have none of these tables yet.
constexpr const char* kRecordTables = R"sql(
-- stage: 0 while it runs, 1 once it has ended, 2 once it is part of job_days.
CREATE TABLE IF NOT EXISTS job_runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT, stage INTEGER, seen INTEGER, state INTEGER,
  is_protected INTEGER, worked INTEGER, protected_time INTEGER, own_save INTEGER,
  last_report INTEGER, number INTEGER NOT NULL, restarts INTEGER NOT NULL, start INTEGER NOT NULL,
  size REAL NOT NULL, job TEXT NOT NULL, name TEXT NOT NULL, user TEXT NOT NULL,
  partition_name TEXT NOT NULL, nodes TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS job_runs_by_stage ON job_runs (stage, seen);
CREATE TABLE IF NOT EXISTS requested_checkpoints (
  run INTEGER, asked INTEGER, state INTEGER NOT NULL, seconds REAL NOT NULL, size REAL NOT NULL,
  worked INTEGER NOT NULL, PRIMARY KEY (run, asked)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS job_days (
  day INTEGER, user TEXT, partition_name TEXT, first INTEGER NOT NULL, last INTEGER NOT NULL,
  node_hours REAL NOT NULL, protected REAL NOT NULL,
  PRIMARY KEY (day, user, partition_name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS node_states (
  node TEXT NOT NULL, time INTEGER NOT NULL, host TEXT NOT NULL, partitions TEXT NOT NULL,
  grade INTEGER NOT NULL, idle INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS watched_hours (
  first INTEGER PRIMARY KEY, last INTEGER NOT NULL, ok_hours REAL, ok_predicted REAL,
  fair_hours REAL, fair_predicted REAL, risk_hours REAL, risk_predicted REAL);
)sql";
constexpr std::size_t kRecordTableCount = 5;

// Views hold no data, so they can change without a new format.
constexpr std::string_view kViews = R"sql(
DROP VIEW IF EXISTS event_details;
CREATE VIEW event_details AS SELECT
  strftime('%Y-%m-%dT%H:%M:%SZ', r.time, 'unixepoch') AS time, nodes.name AS node,
  CASE kind WHEN 0 THEN 'ce' WHEN 1 THEN 'ue' WHEN 2 THEN 'ue_warning' WHEN 3 THEN 'boot'
    WHEN 4 THEN 'failure' END AS kind,
  count, nullif(slots.label, '') AS dimm, rank, bank, row, column, r.time AS epoch,
  nullif(coalesce(named.label, slots.label), '') AS slot,
  CASE reporter WHEN 0 THEN 'edac' WHEN 1 THEN 'apei' WHEN 2 THEN 'machine check'
    WHEN 3 THEN 'poisoned page' WHEN 4 THEN 'gpu' WHEN 6 THEN 'table'
    WHEN 5 THEN CASE kind WHEN 3 THEN 'boot' ELSE 'panic' END
    WHEN 7 THEN 'counter' WHEN 8 THEN 'bmc' END AS reporter,
  address, form NOT NULL AS summed, sources.name AS source, cause, hit
FROM nodes CROSS JOIN reports r ON r.node = nodes.id LEFT JOIN slots ON slots.id = r.slot
  LEFT JOIN slots named ON named.id = slots.same_as LEFT JOIN sources ON sources.id = r.source
WHERE counted;

DROP VIEW IF EXISTS events;
CREATE VIEW events AS
SELECT time, node, kind, count, dimm, rank, bank, row, column, cause FROM event_details;

DROP VIEW IF EXISTS dimms;
CREATE VIEW dimms AS SELECT
  nodes.name AS node, label AS dimm, nullif(bank_locator, '') AS bank_locator,
  nullif(locator, '') AS locator, size_mib, nullif(type, '') AS type,
  nullif(maker, '') AS manufacturer, nullif(part, '') AS part, nullif(serial, '') AS serial, ranks
FROM nodes JOIN slots ON slots.node = nodes.id LEFT JOIN modules ON modules.slot = slots.id
  AND listing = (SELECT listing FROM inventories WHERE node = nodes.id
    ORDER BY time DESC, id DESC LIMIT 1)
WHERE label != '' AND same_as IS NULL;

-- An inventory that follows `ueguard replaced` only tells what was put in.
DROP VIEW IF EXISTS replacements;
CREATE VIEW replacements AS SELECT
  strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch') AS time, nodes.name AS node,
  nullif(label, '') AS dimm, old_serial, new_serial, time AS epoch
FROM (SELECT time, slot, serial AS new_serial,
        lag(serial) OVER (PARTITION BY slot ORDER BY time, serial) AS old_serial
      FROM (SELECT time, slot, NULL AS serial FROM replaced_slots UNION ALL
            SELECT time, slot, serial FROM inventories JOIN modules USING (listing)
            WHERE news AND serial != ''))
  JOIN slots ON slots.id = slot JOIN nodes ON nodes.id = slots.node
WHERE new_serial IS NULL OR new_serial != old_serial;

DROP VIEW IF EXISTS models;
CREATE VIEW models AS SELECT
  name, strftime('%Y-%m-%dT%H:%M:%SZ', trained, 'unixepoch') AS trained,
  strftime('%Y-%m-%dT%H:%M:%SZ', history_from, 'unixepoch') AS history_from,
  strftime('%Y-%m-%dT%H:%M:%SZ', history_to, 'unixepoch') AS history_to,
  nodes, events, ues, announced_ues, auc, skill,
  (SELECT CASE WHEN last.name != trained_models.name THEN NULL WHEN pinned THEN 'pinned'
     ELSE 'serving' END FROM served_models last ORDER BY turn DESC LIMIT 1) AS state
FROM trained_models;

DROP VIEW IF EXISTS decisions;
CREATE VIEW decisions AS SELECT
  id, strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch') AS time, action, nullif(node, '') AS node,
  nullif(job, '') AS job, nullif(dimm, '') AS dimm, risk, threshold, exposure,
  nullif(model, '') AS model, reason, time AS epoch
FROM decision_log;
)sql";

// Of the names that follow `words` in `sql`, those that the store lacks.
std::vector<std::string> missing(Database& database, std::string_view sql, std::string_view words) {
  std::set<std::string> present;
  for (Query row(database, "SELECT name FROM sqlite_master"); row.next();) {
    present.insert(row.get<std::string>(0));
  }
  std::vector<std::string> names;
  for (std::size_t at = sql.find(words); at != sql.npos; at = sql.find(words, at)) {
    at += words.size();
    std::string name(sql.substr(at, sql.find_first_of(" ;", at) - at));
    if (present.count(name) == 0) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace

void create_tables(Database& database) {
  database.script(kTables);
  database.script(kRecordTables);
}

std::vector<std::string> missing_tables(Database& database) {
  constexpr std::string_view kWords = "CREATE TABLE IF NOT EXISTS ";
  std::vector<std::string> names = missing(database, kTables, kWords);
  const std::vector<std::string> records = missing(database, kRecordTables, kWords);
  if (records.size() < kRecordTableCount) names.insert(names.end(), records.begin(), records.end());
  return names;
}

void update_views(Database& database) {
  const std::uint32_t checksum = XXH32(kViews.data(), kViews.size(), 0);
  if (database.value<std::uint32_t>("SELECT value FROM counters WHERE name = 'views'") ==
          checksum &&
      missing(database, kTables + (kRecordTables + std::string(kViews)), " EXISTS ").empty()) {
    return;
  }
  database.writing([&] {
    create_tables(database);
    database.script(std::string(kViews).c_str());
    database.run("REPLACE INTO counters VALUES ('views', ?)", checksum);
  });
}

}  // namespace ueguard

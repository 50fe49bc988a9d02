#include "predictor/store/salvage.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <vector>

#include "predictor/store/schema.hpp"

namespace ueguard {
namespace {

// A reading of a table ends at the first damaged page, so the next begins somewhere beyond it.
class Salvage {
 public:
  Salvage(const std::string& from, const std::string& to) : from_(from, false), to_(to, false) {
    // SQLite then puts up with a file that was cut short, and with a list of tables that is.
    from_.script("PRAGMA writable_schema = ON; PRAGMA query_only = ON");
  }

  // Into the same tables, so that an older format is upgraded afterwards like any other.
  void copy_all() {
    to_.script("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL");
    to_.writing([&] {
      for (const std::string& table : copy_declarations()) copy_table(table);
      to_.script(fmt::format("DELETE FROM counters WHERE name = 'views';"
                             " PRAGMA application_id = {}; PRAGMA user_version = {}",
                             kStoreApplicationId,
                             from_.value<int>("PRAGMA user_version").value_or(0))
                     .c_str());
    });
  }

  const std::string& damaged_tables() const { return damaged_tables_; }

 private:
  // Returns the names of the tables.
  std::vector<std::string> copy_declarations() {
    std::vector<std::string> tables;
    try {
      Query row(from_,
                "SELECT sql, name, type FROM sqlite_master WHERE type != 'view'"
                " AND name NOT LIKE 'sqlite%'");
      while (row.next()) {
        to_.script(row.get<std::string>(0).c_str());
        if (row.get<std::string_view>(2) == "table") tables.push_back(row.get<std::string>(1));
      }
    } catch (const CorruptStore&) {
      damaged_tables_ = "the list of tables";
    }
    return tables;
  }

  void copy_table(const std::string& table) {
    std::string values;
    std::string key = "rowid";
    // The first column of the key, in a table that has no rowid.
    Query column(to_,
                 "SELECT c.name, pk = 1 AND sql LIKE '%WITHOUT ROWID' FROM pragma_table_info(?1) c,"
                 " sqlite_master m WHERE m.name = ?1",
                 table);
    while (column.next()) {
      values += values.empty() ? "?" : ", ?";
      if (column.get<bool>(1)) key = column.get<std::string>(0);
    }
    const char* insert =
        to_.keep(fmt::format("INSERT OR IGNORE INTO \"{}\" VALUES ({})", table, values));
    const auto select = [&](std::string_view rest) {
      return from_.keep(fmt::format("SELECT * FROM \"{}\" {}", table, rest));
    };
    if (copy_rows(insert, select("ORDER BY " + key))) return;
    damaged_tables_ += (damaged_tables_.empty() ? "" : ", ") + table;
    copy_rows(insert, select("ORDER BY " + key + " DESC"));
    if (key != "rowid" && key != "node") return;
    const char* forwards = select("WHERE " + key + " = ?");
    const char* backwards = key == "node" ? select("WHERE node = ? ORDER BY time DESC") : forwards;
    for (const std::int64_t id : ids_of(table, key)) {
      if (!copy_rows(insert, forwards, id)) copy_rows(insert, backwards, id);
    }
  }

  // Returns whether it came to the end.
  template <class... Values>
  bool copy_rows(const char* insert, const char* select, const Values&... values) {
    try {
      for (Query row(from_, select, values...); row.next();) {
        Query copy(to_, insert);
        copy.bind_row(row);
        copy.next();
      }
      return true;
    } catch (const CorruptStore&) {
      return false;
    }
  }

  // The values of the key that may lie between damaged pages.
  std::vector<std::int64_t> ids_of(const std::string& table, const std::string& key) {
    constexpr std::int64_t kMostTried = 1'000'000;
    const auto copied = to_.value<std::int64_t>(to_.keep(fmt::format(
        "SELECT coalesce(max({}), 0) + (SELECT count(*) FROM nodes) FROM \"{}\"", key, table)));
    std::vector<std::int64_t> ids;
    for (std::int64_t id = 0; id <= std::min(copied.value_or(0), kMostTried); ++id) {
      ids.push_back(id);
    }
    return ids;
  }

  Database from_;
  Database to_;
  std::string damaged_tables_;
};

void require_ueguard_store(const std::string& path) {
  Database database(path, false);
  database.script("PRAGMA writable_schema = ON");
  if (database.value<int>("PRAGMA application_id") != kStoreApplicationId) {
    throw Error(path + ": this damaged SQLite database is no ueguard store; name another file");
  }
}

void remove_database(const std::string& path) {
  for (const char* suffix : {"-wal", "-shm", ""}) std::remove((path + suffix).c_str());
}

void rename_database(const std::string& from, const std::string& to) {
  for (const char* suffix : {"-wal", "-shm", ""}) {
    const std::string path = from + suffix;
    if (std::rename(path.c_str(), (to + suffix).c_str()) != 0 && errno != ENOENT) {
      throw system_failure(path);
    }
  }
}

// Returns what was lost, in words.
std::string copy_readable_rows(const std::string& from, const std::string& to) {
  remove_database(to);
  make_store_file(to);
  try {
    Salvage salvage(from, to);
    salvage.copy_all();
    const std::string& tables = salvage.damaged_tables();
    return tables.empty() ? "no row was lost" : "rows were lost from " + tables;
  } catch (const UnusableStore&) {
    return "nothing of it could be read";
  }
}

}  // namespace

// The new store is finished under another name, so a crash or a full disk changes nothing.
std::string set_aside_and_salvage(const std::string& path) {
  require_ueguard_store(path);
  std::string aside = fmt::format("{}.corrupt-{}", path, format_time(current_time()));
  while (::access(aside.c_str(), F_OK) == 0) aside += '+';
  const std::string fresh = path + ".salvaged";
  const std::string loss = copy_readable_rows(path, fresh);
  mend_after_loss(*open_store(fresh, Store::Access::create),
                  fmt::format("the store was damaged, and is kept as {}; {}", aside, loss));
  rename_database(path, aside);
  rename_database(fresh, path);
  return aside;
}

}  // namespace ueguard

#include "predictor/formats/rasdaemon.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <system_error>
#include <thread>

#include "predictor/domain/descriptor.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/formats/rasdaemon_rows.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kRowsAtOnce = 2000;

struct Selection {
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
  std::optional<std::string> fault;
};

using Select = std::function<Selection(const std::string& sql)>;
using SqliteHandle = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;

// Any node may have written the file, and its schema can hold programs: views, triggers and virtual
// tables. So a statement may only read rasdaemon's own tables, and only directly.
int authorize(void* /*unused*/, int action, const char* name, const char* /*column*/,
              const char* /*database*/, const char* view_or_trigger) {
  if (view_or_trigger != nullptr) return SQLITE_DENY;
  if (action == SQLITE_PRAGMA && std::string_view(name) == "table_xinfo") return SQLITE_OK;
  if (action != SQLITE_READ) return action == SQLITE_SELECT ? SQLITE_OK : SQLITE_DENY;
  const auto& known = RasdaemonRows::kTables;
  const bool allowed = std::string_view(name) == "sqlite_master" ||
                       std::find(known.begin(), known.end(), name) != known.end();
  return allowed ? SQLITE_OK : SQLITE_DENY;
}

SqliteHandle open_untrusted(const std::string& uri) {
  sqlite3* database = nullptr;
  sqlite3_open_v2(uri.c_str(), &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
  if (database == nullptr) throw std::bad_alloc();
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, 64 << 10);
  // For expressions in the schema, which no authorizer sees. SQLite before 3.31 ignores this.
  sqlite3_exec(database, "PRAGMA trusted_schema = OFF", nullptr, nullptr, nullptr);
  sqlite3_set_authorizer(database, authorize, nullptr);
  return {database, sqlite3_close};
}

std::string uri_of(const std::string& path) {
  std::string uri = "file:";
  for (const unsigned char c : path) {
    uri += std::isalnum(c) != 0 ? std::string(1, c) : fmt::format("%{:02x}", c);
  }
  return uri;
}

// SQLite opens an image in memory only since 3.36. The file has no name once it is open.
SqliteHandle open_untrusted_copy(std::string_view image) {
  std::string path = std::filesystem::temp_directory_path() / "ueguard-rasdaemon.XXXXXX";
  const Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw system_failure(path);
  const std::unique_ptr<const char, int (*)(const char*)> name(path.c_str(), ::unlink);
  errno = ENOSPC;  // for a short write, which sets none
  if (::write(file.get(), image.data(), image.size()) != static_cast<ssize_t>(image.size())) {
    throw system_failure(path);
  }
  return open_untrusted(uri_of(path) + "?immutable=1");
}

Selection select_from(sqlite3* database, const std::string& sql) {
  Selection selection;
  sqlite3_stmt* prepared = nullptr;
  int result = sqlite3_prepare_v2(database, sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  const int width = sqlite3_column_count(prepared);
  for (int i = 0; i < width; ++i) selection.columns.emplace_back(sqlite3_column_name(prepared, i));
  while (prepared != nullptr && (result = sqlite3_step(prepared)) == SQLITE_ROW) {
    auto& cells = selection.rows.emplace_back(width);
    for (int i = 0; i < width; ++i) {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(prepared, i));
      if (bytes != nullptr) cells[i].assign(bytes, sqlite3_column_bytes(prepared, i));
    }
  }
  if (result != SQLITE_DONE) selection.fault = printable(sqlite3_errmsg(database));
  return selection;
}

// Reads a file that a writer may be changing, and reads again if it did. A commit holds a write
// lock, and first changes the counter in the file's header.
class LocklessFile {
 public:
  LocklessFile(const std::string& path, const Reading& reading)
      : reading_(reading), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), uri_(uri_of(path)) {
    if (!file_) reading.refuse(std::generic_category().message(errno));
    // With a write-ahead log, readers hold up nobody, and the newest rows are in that log.
    has_log_ = ::access((path + "-wal").c_str(), F_OK) == 0;
    if (!has_log_) uri_ += "?immutable=1";
  }

  Selection operator()(const std::string& sql) const {
    const auto give_up = std::chrono::steady_clock::now() + 5s;
    do {
      const std::uint32_t counter = change_counter();
      if (has_log_ || !being_written()) {
        Selection selection = select_from(open_untrusted(uri_).get(), sql);
        if (has_log_ || change_counter() == counter) return selection;
      }
      std::this_thread::sleep_for(1ms);
    } while (std::chrono::steady_clock::now() < give_up);
    reading_.refuse("the database is written without a pause; try again, or import a copy");
  }

 private:
  std::uint32_t change_counter() const {
    std::uint32_t counter = 0;
    return ::pread(file_.get(), &counter, sizeof counter, 24) < 0 ? 0 : counter;
  }

  // SQLite's readers share these bytes, and a commit takes them for itself.
  bool being_written() const {
    struct flock lock {};
    lock.l_type = F_RDLCK;
    lock.l_start = 0x40000002;
    lock.l_len = 510;
    return ::fcntl(file_.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  }

  const Reading& reading_;
  Descriptor file_;
  std::string uri_;
  bool has_log_ = false;
};

// The authorizer is not asked about a generated column, which can take any time and memory.
std::optional<std::string> fault_of_columns(const Select& select, const std::string& table) {
  const Selection columns = select(fmt::format("PRAGMA table_xinfo({})", table));
  for (const auto& cells : columns.rows) {
    const RasdaemonRow column{columns.columns, cells};
    if (column.text("hidden") != "0") return table + " has a column that is computed, not stored";
  }
  return columns.fault;
}

// Returns what is wrong with the table, once what can be read of it is delivered.
std::optional<std::string> read_rasdaemon_table(const Select& select, const std::string& table,
                                                RasdaemonRows& rows, RasdaemonMarks& marks,
                                                std::size_t most) {
  if (auto fault = fault_of_columns(select, table)) return fault;
  auto& [id, timestamp] = marks.by_table[table];
  const Selection marked =
      select(fmt::format("SELECT timestamp FROM {} WHERE rowid = {}", table, id));
  if (marked.fault) return marked.fault;
  if (marked.rows.empty() || marked.rows[0][0] != timestamp) id = 0;
  for (std::size_t done = 0; done < most; done += kRowsAtOnce) {
    const std::int64_t start = id;
    const Selection batch =
        select(fmt::format("SELECT rowid, * FROM {} WHERE rowid > {} ORDER BY rowid LIMIT {}",
                           table, id, kRowsAtOnce));
    for (const auto& cells : batch.rows) {
      const RasdaemonRow row{batch.columns, cells};
      rows.take_row(table, row);
      id = parse_integer<std::int64_t>(cells[0]).value_or(id);
      timestamp = row.text("timestamp");
    }
    if (batch.fault || batch.rows.size() < kRowsAtOnce || id <= start) return batch.fault;
  }
  return std::nullopt;
}

void read_rasdaemon_tables(const Select& select, Reading& reading, RasdaemonMarks& marks,
                           std::size_t most) {
  const Selection tables = select("SELECT name FROM sqlite_master WHERE type = 'table'");
  std::optional<std::string> fault = tables.fault;
  const auto has = [&](std::string_view name) {
    return std::any_of(tables.rows.begin(), tables.rows.end(),
                       [name](const auto& cells) { return cells[0] == name; });
  };
  const auto& known = RasdaemonRows::kTables;
  if (!fault && !has("aer_event") && !has("arm_event") &&
      std::none_of(known.begin(), known.end(), has)) {
    reading.refuse("this SQLite database has none of rasdaemon's tables");
  }
  if (!fault) {
    RasdaemonRows rows(reading);
    for (const std::string_view table : known) {
      if (!has(table)) continue;
      if (auto found = read_rasdaemon_table(select, std::string(table), rows, marks, most))
        fault = found;
    }
  }
  if (fault) reading.refuse("the database is damaged or cut short: " + *fault);
}

}  // namespace

void read_rasdaemon_file(const std::string& path, Reading& reading, RasdaemonMarks& marks,
                         std::size_t most) {
  const LocklessFile file(path, reading);
  read_rasdaemon_tables(std::cref(file), reading, marks, most);
}

void read_rasdaemon_image(std::string_view image, Reading& reading) {
  const SqliteHandle database = open_untrusted_copy(image);
  RasdaemonMarks marks;
  read_rasdaemon_tables([&](const std::string& sql) { return select_from(database.get(), sql); },
                        reading, marks, SIZE_MAX);
}

}  // namespace ueguard

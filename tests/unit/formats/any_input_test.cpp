#include <glob.h>
#include <sqlite3.h>

#include <fstream>
#include <iterator>
#include <random>

#include "predictor/domain/text.hpp"
#include "tests/unit/formats/logs.hpp"

namespace ueguard::test {
namespace {

std::string bytes_in_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string database_from(const std::string& script, std::string_view name) {
  const std::string path = scratch_path(name);
  sqlite3* database = nullptr;
  sqlite3_open(path.c_str(), &database);
  const std::string sql = "PRAGMA page_size = 512; PRAGMA synchronous = OFF;" + script;
  EXPECT_EQ(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(database);
  return bytes_in_file(path);
}

std::vector<std::string> case_inputs(std::string_view pattern) {
  glob_t found{};
  ::glob(source_path(fmt::format("tests/cases/{}/input.*", pattern)).c_str(), 0, nullptr, &found);
  std::vector<std::string> inputs;
  for (std::size_t i = 0; i < found.gl_pathc; ++i) {
    inputs.push_back(bytes_in_file(found.gl_pathv[i]));
    if (ends_with(found.gl_pathv[i], ".sql"))
      inputs.back() = database_from(inputs.back(), std::to_string(i));
  }
  ::globfree(&found);
  EXPECT(!inputs.empty());
  return inputs;
}

std::string damaged(std::string text, std::mt19937& random) {
  for (auto edits = random() % 5; edits > 0 && !text.empty(); --edits) {
    const std::size_t at = random() % text.size();
    const auto edit = random() % 8;
    if (edit < 3) text[at] = static_cast<char>(random());
    if (edit == 3) text.erase(at, random() % 40);
    if (edit == 4) text.insert(at, text.substr(random() % text.size(), 200));
    if (edit == 5) text.insert(at, "99999999999999999");
    if (edit == 6) text.insert(at, "\n");
    if (edit == 7) text.resize(at);
  }
  return text;
}

void check_damaged_cases(std::string_view target, std::string_view pattern, int rounds) {
  std::mt19937 random(1);
  for (const std::string& input : case_inputs(pattern)) {
    check_input(target, input);
    for (int round = 0; round < rounds; ++round) check_input(target, damaged(input, random));
  }
}

TEST(each_parser_reads_or_refuses_a_damaged_log) {
  const std::string names = format_names();
  for (const std::string_view name : split(names, ','))
    check_damaged_cases(trim(name), std::string(trim(name)) + "-*", 60);
  check_damaged_cases("any", "*", 20);
}

TEST(a_restart_after_any_line_loses_and_doubles_nothing) { check_damaged_cases("follow", "*", 20); }

TEST(a_damaged_saved_state_does_not_stop_a_reader) {
  std::mt19937 random(1);
  for (const std::string& input : case_inputs("syslog-*")) {
    EventLines sink;
    LineReader reader("log", log_options());
    reader.feed(input.substr(0, input.find('\n', input.size() / 4) + 1), current_time(), sink);
    for (int round = 0; round < 100; ++round) check_input("state", damaged(reader.save(), random));
  }
}

TEST(a_damaged_time_is_refused_or_reads_back) {
  std::mt19937 random(1);
  for (const char* text :
       {"2026-03-01T10:00:00.5+01:00", "Sun, 1 Mar 2026 10:00 PM", "1772359200"}) {
    for (int round = 0; round < 300; ++round) check_input("time", damaged(text, random));
  }
}

TEST(a_damaged_log_of_slurmctld_reads_the_same_in_any_pieces) {
  std::mt19937 random(1);
  const std::string text =
      "[10:00] error: job_epilog_complete: JobId=7 epilog error on n1, draining the node\n"
      "error: Prolog/Epilog failure on nodes n[1-900],g7, set to state DRAIN\n";
  for (int round = 0; round < 300; ++round) check_input("slurmctld", damaged(text, random));
}

TEST(an_overlong_line_is_named_and_the_lines_after_it_are_read) {
  const std::string line = "Mar  1 10:00:00 n1 kernel: " + edac_message() + "\n";
  EventLines sink;
  const auto path = scratch_file("log", line + std::string(3 * kLongestLine, 'x') + "\n" +
                                            std::string(2 * kLongestLine, '\0') + line);
  EXPECT_ERROR(read_log(path, log_options(), sink), "log:2: the line is longer than 1 MiB");
  EXPECT_EQ(sink.lines.size(), 2U);
}

TEST(a_log_that_starts_with_a_hole_is_recognised) {
  EXPECT_EQ(read_text(std::string(kLongestLine + 7, '\0') +
                      "Mar  1 10:00:00 n1 kernel: " + edac_message())
                .lines.size(),
            1U);
}

TEST(deep_json_is_refused) {
  EXPECT_ERROR(read_text("{\"Members\":" + std::string(100'000, '[')), "more than 32 levels");
  EXPECT_ERROR(read_text("{\"__REALTIME_TIMESTAMP\":\"1\",\"kernel\":" + std::string(100'000, '[')),
               "more than 32 levels");
}

TEST(files_that_are_no_log_are_told_apart_from_empty_ones) {
  for (const char* text : {"", "\n\n", "-- No entries --\n", "SEL has no entries\n"})
    EXPECT(read_text(text).lines.empty());
  EXPECT_ERROR(read_text("hello\n"), "not recognised");
  EXPECT_ERROR(read_text("No Memory errors.\n"), "ras-mc_event.db");
  EXPECT_ERROR(read_text("\x28\xb5\x2f\xfd"), "cannot be unpacked: zstd");
  EXPECT_ERROR(read_text("a,b,c\n1,2,3\n"), "--column");
  EXPECT_ERROR(read_text(database_from("CREATE TABLE t (a)", "other")),
               "none of rasdaemon's tables");
  EXPECT_ERROR(read_text(case_inputs("mcelog-*")[0], {}), "--node");
}

constexpr std::string_view kEndlessView = R"(AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
    SELECT i AS rowid, '2026-03-01' AS timestamp FROM n WHERE i < 0;)";

TEST(a_view_in_the_place_of_rasdaemons_table_never_runs) {
  const std::string view = fmt::format("CREATE VIEW mc_event {}", kEndlessView);
  EXPECT_ERROR(read_text(database_from(view, "view")), "none of rasdaemon's tables");
  const std::string disguise =
      "PRAGMA writable_schema = ON; UPDATE sqlite_master SET type = 'table'";
  EXPECT_ERROR(read_text(database_from(view + disguise, "disguised")), "the database is damaged");
}

TEST(a_virtual_table_in_the_place_of_rasdaemons_runs_no_view_and_reads_no_other_table) {
  const std::string table = "CREATE VIRTUAL TABLE mc_event USING fts4(timestamp, content=other)";
  const std::string view = fmt::format("CREATE VIEW other {}", kEndlessView);
  EXPECT_ERROR(read_text(database_from(view + table, "view")), "the database is damaged");
  EXPECT_ERROR(read_text(database_from("CREATE TABLE other (timestamp);" + table, "table")),
               "the database is damaged");
}

TEST(a_generated_column_in_rasdaemons_table_is_never_computed) {
  // Written into the schema, so that a SQLite without such columns makes the file too.
  const std::string script = R"(
      CREATE TABLE mc_event (timestamp, err_type);
      INSERT INTO mc_event VALUES ('2026-03-01 11:00:00 +0100', 'Corrected');
      PRAGMA writable_schema = ON;
      UPDATE sqlite_master
        SET sql = 'CREATE TABLE mc_event (timestamp, err_type, large AS (zeroblob(60000)))';)";
  EXPECT_ERROR(read_text(database_from(script, "generated")), "the database is damaged");
}

TEST(rasdaemons_rows_are_read_beside_views_and_triggers_that_never_run) {
  const std::string script = fmt::format(R"(
      CREATE TABLE mc_event (id INTEGER PRIMARY KEY, timestamp, err_type);
      INSERT INTO mc_event VALUES (1, '2026-03-01 11:00:00 +0100', 'Corrected');
      CREATE VIEW mce_record {}
      CREATE TRIGGER endless AFTER UPDATE ON mc_event BEGIN SELECT * FROM mce_record; END)",
                                         kEndlessView);
  EXPECT_EQ(kinds_read(read_text(database_from(script, "ras"))), "ce ");
}

TEST(rasdaemons_cut_addresses_are_made_whole_and_future_rows_left_out) {
  const auto sink = read_failing(database_from(R"(
      CREATE TABLE mce_record (id INTEGER PRIMARY KEY, timestamp, status, addr, walltime);
      CREATE TABLE mc_event (id INTEGER PRIMARY KEY, timestamp, err_type, err_msg, address, driver_detail);
      INSERT INTO mce_record VALUES (1, '2600-01-01 00:00:00 +0000', 0x90, 0x2abcdf040, 1772359200);
      INSERT INTO mc_event VALUES (1, '2026-03-01 11:00:00 +0100', 'Corrected', '', -1412566976, ''),
        (2, '2190-03-01 11:00:00 +0100', 'Fatal', '', 0, ''),
        (3, '2026-03-01 11:00:00 +0100', 'Info', 'No error', 0, 'APEI location: node:0');)",
                                               "ras"),
                                 "row 2 of mc_event is dated");
  EXPECT_EQ(sink.records.size(), 2U);
  EXPECT(sink.records[1].address == 0x2abcdf040U);
  EXPECT(contains(sink.complaints, "row 2 of mc_event is dated"));
}

TEST(rasdaemon_gives_consumed_poison_cxl_errors_and_no_copies_or_notices) {
  const auto sink = read_failing(database_from(R"(
      CREATE TABLE mce_record (id INTEGER PRIMARY KEY, status, addr, walltime, timestamp DEFAULT '');
      INSERT INTO mce_record (id, status, addr, walltime) VALUES (1, 0xbd80000000100134, 0x5000, 1772359200),
        (2, 0xac00000200a00091, 0x9000, 1772359300), (3, 0xb40000000000009f, 0x9000, 1772359300);
      CREATE TABLE mc_event (id INTEGER PRIMARY KEY, timestamp, err_type, err_msg, driver_detail);
      INSERT INTO mc_event VALUES (1, '2026-03-02', 'Uncorrected', 'Single-bit ECC', 'APEI location: node:0'),
        (2, '2026-03-02', 'Uncorrected', 'memory sparing', 'APEI location: node:0');
      CREATE TABLE cxl_dram_event (id INTEGER PRIMARY KEY, timestamp, memdev, descriptor, type, rank, bank_group, bank, row, column);
      INSERT INTO cxl_dram_event VALUES (1, '2026-03-03', 'mem0', 1, 0, 1, 2, 3, 40, 8);
      CREATE TABLE cxl_general_media_event (id INTEGER PRIMARY KEY, timestamp, memdev, descriptor, type);
      INSERT INTO cxl_general_media_event VALUES (1, '2026-03-04', 'mem1', 0, 0);
      CREATE TABLE cxl_poison_event (id INTEGER PRIMARY KEY, timestamp, trace_type, source);
      INSERT INTO cxl_poison_event VALUES (1, '2026-03-05', 'List', 'Internal');)",
                                               "cxl"),
                                 "row 1 of cxl_poison_event lists poison");
  EXPECT_EQ(kinds_read(sink), "ue ue ce ue ce ");
  EXPECT(contains(sink.text(), "ue,1,CXL mem0,1,11,40,8\n"));
}

}  // namespace
}  // namespace ueguard::test

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

#include "predictor/domain/text.hpp"
#include "predictor/store/next_events.hpp"
#include "predictor/store/salvage.hpp"
#include "predictor/store/schema.hpp"
#include "predictor/store/sqlite.hpp"
#include "tests/unit/store/history.hpp"

namespace ueguard::test {
namespace {

using Access = Store::Access;

template <class Action>
bool finds_damage(const Action& action) {
  try {
    action();
  } catch (const CorruptStore&) {
    return true;
  }
  return false;
}

// Events of all kinds on a few nodes, each in a second of its own, by time.
std::vector<Record> scattered_records(int count) {
  constexpr std::array<std::string_view, 3> kNodes{"n3", "n1", "n2"};
  std::mt19937 random(1);
  std::vector<Record> records;
  for (int i = 0; i < count; ++i) {
    Record record = record_at(i * 7, Reporter::table, random() % 2 ? "A1" : "B1");
    record.node = kNodes.at(random() % 3);
    record.kind = random() % 4 ? Kind::ce : Kind::ue;
    record.count = 1 + random() % 300;
    record.location.row = Coordinate(random() % Coordinate::kLargest);
    records.push_back(record);
  }
  return records;
}

template <class Wanted>
std::string text_of(const std::vector<Record>& records, const Wanted& wanted) {
  std::string text;
  for (const Record& r : records) {
    if (!wanted(r)) continue;
    text += fmt::format("{} {} {} {} {} {};", (r.time - kStart).count(), r.node, name_of(r.kind),
                        r.count, r.dimm, r.location.row.value());
  }
  return text;
}

TEST(scans_give_by_time_what_was_written_in_any_order) {
  const std::vector<Record> records = scattered_records(5000);
  std::vector<Record> shuffled = records;
  std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937(2));
  Store store = memory_store();
  for (auto part = shuffled.begin(); part != shuffled.end(); part += 500) {
    EXPECT_EQ(write(store, {part, part + 500}).added, 500U);
  }
  EXPECT(history_of(store) == text_of(records, [](const Record&) { return true; }));
  EXPECT(NextEvents(store).first(kStart + 8s) == kStart + 14s);
  EXPECT(store.span().value_or(TimeRange()).from == kStart);
  EXPECT(store.span().value_or(TimeRange()).to == records.back().time + 1s);

  const TimeRange range{kStart + 7000s, kStart + 21000s};
  const auto inside = [&](const Record& r) { return r.time >= range.from && r.time < range.to; };
  EXPECT(history_of(store, range) == text_of(records, inside));
  const Fleet fleet = store.fleet();
  std::string ues;
  store.scan_ues(range, [&](const Event& event) { ues += describe(fleet, event); });
  EXPECT(ues == text_of(records, [&](const Record& r) { return inside(r) && r.kind == Kind::ue; }));
  std::string of_node;
  store.scan_node(1, range, [&](const Event& event) { of_node += describe(fleet, event); });
  EXPECT(of_node ==
         text_of(records, [&](const Record& r) { return inside(r) && r.node == fleet.nodes[1]; }));
}

TEST(a_scan_keeps_its_order_when_a_storm_breaks_a_calm) {
  std::vector<Record> records = scattered_records(300);
  for (int i = 0; i < 9000; ++i) {
    Record& record = records.emplace_back(record_at(5000 + i / 900));
    record.node = std::array{"n1", "n2", "n3"}.at(i % 900 / 300);
    record.kind = Kind::ue;
    record.location.row = Coordinate(i);
  }
  Store store = memory_store();
  write(store, records);
  EXPECT(history_of(store) == text_of(records, [](const Record&) { return true; }));
}

TEST(changes_give_added_events_and_rewritten_nodes) {
  Store store = memory_store();
  EXPECT(!store.span());
  write(store, {record_at(10, Reporter::cper, "", 0x5000)});
  const Revision first = store.revision();
  write(store, {record_at(-100)});
  Changes changes = store.changes_since(first);
  EXPECT_EQ(changes.added.size(), 1U);
  EXPECT_EQ(describe(store.fleet(), changes.added[0]), "-100 n1 ce 1 A1;");
  EXPECT(changes.rewritten.empty() && changes.fleet_changed);

  write(store, {record_at(-100)});
  EXPECT_EQ(store.revision(), changes.revision);
  write(store, {record_at(11, Reporter::edac, "A1", 0x5000)});
  changes = store.changes_since(first);
  EXPECT(changes.added.empty() && changes.rewritten == std::vector<NodeId>{0});
  EXPECT(changes.rewritten_from == std::vector{kStart - 100s});
  EXPECT(!store.changes_since(changes.revision - 1).fleet_changed);
}

TEST(a_node_whose_changes_are_no_longer_listed_is_rewritten) {
  Store store = memory_store();
  Record other = record_at(0);
  other.node = "n0";
  write(store, {other});
  for (int part = 0; part < 14; ++part) {
    std::vector<Record> records(8000, record_at(0));
    for (int i = 0; i < 8000; ++i) records[i].time += Seconds(part * 8000 + i);
    write(store, records);
  }
  EXPECT(store.changes_since(0).rewritten == std::vector<NodeId>{0, 1});
  EXPECT_EQ(store.changes_since(store.revision() - 1).added.size(), 8000U);
}

TEST(feeds_keep_the_latest_signs_of_life) {
  Store store = memory_store();
  for (const Seconds offset : {9s, 3s}) {
    StoreSink sink(store);
    sink.alive("n1", kStart + offset, RecordSink::Sign::heartbeat);
    sink.flush();
  }
  EXPECT(store.feeds().at(0).last_heartbeat == kStart + 9s && !store.feeds().at(0).last_line);
  write(store, {record_at(4)});
  EXPECT(store.feeds().at(0).last_line == kStart + 4s);
}

TEST(decisions_are_found_by_time_node_and_job_and_pruned) {
  Store store = memory_store();
  const auto add = [&](Seconds offset, const char* node, const char* job) {
    store.add_decision({0, kStart + offset, "drain", node, job, "A1", 0.5, {}, {}, "m", "why"});
  };
  const auto ids = [&](Time since, const char* node, const char* job, std::size_t limit) {
    std::string text;
    for (const Decision& d : store.decisions(since, node, job, limit)) text += std::to_string(d.id);
    return text;
  };
  add(0s, "n1", "");
  add(1s, "n2", "7");
  add(2s, "n1", "7");
  EXPECT_EQ(ids(kStart, "", "", SIZE_MAX), "123");
  EXPECT_EQ(ids(kStart, "", "", 2), "23");
  EXPECT_EQ(ids(kStart + 2s, "", "", 9), "3");
  EXPECT_EQ(ids(kStart, "n1", "", 9), "13");
  EXPECT_EQ(ids(kStart, "", "7", 9), "23");
  EXPECT_EQ(ids(kStart, "n2", "7", 9), "2");
  const Decision last = store.decisions(kStart, "", "", 1).at(0);
  EXPECT(last.risk == 0.5 && !last.threshold && last.reason == "why");
  add(kKeepDecisions + 2s, "n3", "");
  EXPECT_EQ(ids(kStart, "", "", 9), "34");
}

TEST(a_failed_write_leaves_nothing_also_within_another) {
  Store store = memory_store();
  const auto fail = [&] {
    store.put_blob("model/2", "x");
    throw Error("no");
  };
  store.writing([&] {
    store.put_blob("model/1", std::string("a\0b", 3));
    store.put_blob("state", "");
    EXPECT_ERROR(store.writing(fail), "no");
  });
  EXPECT(store.blob_names("model/") == std::vector<std::string>{"model/1"});
  EXPECT(store.blob("model/1") == std::string("a\0b", 3) && store.blob("state") == "");
  store.erase_blob("state");
  EXPECT(!store.blob("state"));
}

TEST(only_create_makes_a_missing_store) {
  const std::string path = scratch_path("lib/ueguard/store.db");
  EXPECT_ERROR(Store(path, Access::read), "make one with `ueguard import");
  EXPECT_ERROR(Store(path, Access::write), "there is no store at");
  ::umask(022);
  const Store store(path, Access::create);
  struct stat folder {};
  EXPECT(::stat(scratch_path("lib/ueguard").c_str(), &folder) == 0);
  EXPECT_EQ(folder.st_mode & 0777, 0750U);
  EXPECT_ERROR(Store(path, Access::read).put_blob("a", "b"), "may not write");
}

TEST(the_files_belong_to_the_owner_of_their_folder) {
  const std::string folder = scratch_path("owned");
  const uid_t owner = ::geteuid() == 0 ? 12345 : ::geteuid();
  EXPECT(::mkdir(folder.c_str(), 0750) == 0 && ::chown(folder.c_str(), owner, -1) == 0);
  Store store(folder + "/store.db", Access::create);
  write(store, {record_at(0)});
  for (const char* name : {"/store.db", "/store.db-wal", "/store.db-shm"}) {
    struct stat file {};
    EXPECT(::stat((folder + name).c_str(), &file) == 0);
    EXPECT_EQ(file.st_uid, owner);
    EXPECT_EQ(file.st_mode & 07, 0U);
  }
}

TEST(a_newer_store_is_refused_but_not_taken_for_damaged) {
  const std::string path = scratch_path("store.db");
  Store(path, Access::create).put_blob("a", "b");
  Database(path, false).script("PRAGMA user_version = 99");
  EXPECT_ERROR(EXPECT(!finds_damage([&] { Store(path, Access::create).revision(); })),
               "a newer ueguard");
}

TEST(foreign_files_and_bad_rows_are_not_taken_for_damage) {
  const auto refuses = [](const std::string& path, const char* cause) {
    EXPECT_ERROR(EXPECT(!finds_damage([&] { history_of(Store(path, Access::create)); })), cause);
  };
  refuses(scratch_file("text", std::string(5000, 'x')), "no ueguard store");
  const std::string other = scratch_path("other.db");
  Database(other, true).script("CREATE TABLE mc_event (id)");
  refuses(other, "no ueguard store");
  EXPECT_ERROR(set_aside_and_salvage(other), "no ueguard store");

  const std::string path = scratch_path("store.db");
  Store store(path, Access::create);
  write(store, {record_at(0)});
  store.database().script("UPDATE reports SET slot = 99");
  refuses(path, "where node = 0 and time = 1772359200. Mend it in sqlite3");
}

// Each is dropped in turn.
TEST(a_dropped_table_index_or_view_is_made_anew_and_only_a_table_is_a_loss) {
  Store store = memory_store();
  write(store, scattered_records(20));
  Database& database = store.database();
  std::vector<std::pair<std::string, std::string>> parts;
  for (Query row(database, "SELECT type, name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'");
       row.next();) {
    parts.emplace_back(row.get<std::string>(0), row.get<std::string>(1));
  }
  const auto size = [&] { return database.value<int>("SELECT count(*) FROM sqlite_master"); };
  const auto whole = size();
  for (const auto& [type, name] : parts) {
    database.script(fmt::format("DELETE FROM losses; DROP {} {}", type, name).c_str());
    const std::size_t events = name == "reports" ? 0 : 20;
    mend_after_deletion(database);
    EXPECT(size() == whole);
    EXPECT_EQ(store.losses().size(), type == "table" ? 1U : 0U);
    EXPECT_EQ(events_in(store), events);
    if (events == 0) write(store, scattered_records(20));
  }
}

TEST(a_deleted_node_is_named_as_lost_and_keeps_its_events) {
  const std::string path = scratch_path("store.db");
  {
    Store store(path, Access::create);
    write(store, scattered_records(20));
    store.database().script("DELETE FROM nodes WHERE id = 0");
    EXPECT_ERROR(store.fleet(), "the next import goes on without it");
  }
  const Store store(path, Access::write);
  EXPECT_EQ(store.fleet().nodes.at(0), "lost-0");
  EXPECT_EQ(events_in(store), 20U);
  EXPECT_EQ(store.losses().at(0), "the store was found without a row of the table nodes or slots");
}

// Each page but the first is overwritten in turn.
TEST(a_damaged_page_costs_only_its_own_rows) {
  const std::string sound = scratch_path("sound.db");
  const std::vector<Record> records = scattered_records(1000);
  {
    Store store(sound, Access::create);
    write(store, records);
    store.add_decision({0, kStart, "drain", "n1", "", "A1", 0.5, {}, {}, "m", "why"});
    store.add_replacement(1, kStart);
    store.put_blob("model/1", "forest");
  }
  constexpr std::streamoff kPage = 8192;
  const auto pages = static_cast<std::streamoff>(std::filesystem::file_size(sound)) / kPage;
  int history_lost = 0;
  int others_lost = 0;
  for (std::streamoff page = 1; page < pages; ++page) {
    const std::string path = scratch_path(fmt::format("{}.db", page));
    std::filesystem::copy_file(sound, path);
    std::fstream(path).seekp(page * kPage) << std::string(kPage, 'x');
    EXPECT(std::filesystem::exists(set_aside_and_salvage(path)));
    Store store(path, Access::write);
    EXPECT(store.database().value<std::string>("PRAGMA integrity_check") == "ok");
    history_lost += events_in(store) < 750 ? 1 : 0;
    others_lost += int{!store.blob("model/1")} + int{store.decisions(kStart, "", "", 9).empty()} +
                   int{store.fleet().installations.empty()};
    EXPECT(contains(store.losses().back(), "was damaged"));
    EXPECT(write(store, records).added <= 1000 && events_in(store) >= 1000);
  }
  // Each is lost only with its table's first page, or with a page of the list of tables.
  EXPECT(pages > 40 && history_lost <= 3 && others_lost <= 9);
}

TEST(a_store_that_was_cut_short_is_corrupt_and_keeps_its_first_rows) {
  const std::string path = scratch_path("store.db");
  {
    Store store(path, Access::create);
    write(store, scattered_records(3000));
  }
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 20'000);
  EXPECT(finds_damage([&] { history_of(Store(path, Access::read)); }));
  set_aside_and_salvage(path);
  EXPECT(events_in(Store(path, Access::read)) > 2000);
}

}  // namespace
}  // namespace ueguard::test

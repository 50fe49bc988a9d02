#include <algorithm>
#include <numeric>
#include <random>

#include "predictor/store/next_events.hpp"
#include "tests/unit/store/history.hpp"

namespace ueguard::test {
namespace {

using Files = std::vector<std::vector<Record>>;
constexpr Reporter kEdac = Reporter::edac;

// The history that `files` give, which must be the same in each order, and after a second import.
std::string in_every_order(const Files& files) {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  std::optional<std::string> history;
  do {
    Store store = memory_store();
    for (const std::size_t i : order) write(store, files[i]);
    if (!history) history = history_of(store);
    EXPECT_EQ(history_of(store), *history);
    for (const auto& file : files) EXPECT_EQ(write(store, file).added, 0U);
    EXPECT_EQ(history_of(store), *history);
  } while (std::next_permutation(order.begin(), order.end()));
  return *history;
}

Record in_row(Record record, std::uint32_t row) {
  record.location.row = Coordinate(row);
  return record;
}

Record ue_at(std::int64_t second, Reporter reporter, std::uint64_t address = 0) {
  return record_at(second, reporter, "", address, Kind::ue);
}

TEST(the_first_reporter_gives_the_row_and_the_next_fill_its_gaps) {
  EXPECT_EQ(in_every_order({{record_at(3, kEdac, "", 0x5040)},
                            {record_at(0, Reporter::cper, "A6", 0x5080)},
                            {in_row(record_at(8, Reporter::mca, "X", 0x5000), 9)}}),
            "3 n1 ce 1 A6 9;");
}

TEST(other_pages_kinds_and_times_are_other_errors) {
  const Record edac = record_at(0, kEdac, "A1", 0x5000);
  EXPECT_EQ(in_every_order({{edac}, {record_at(0, Reporter::mca, "", 0x6000)}}),
            "0 n1 ce 1 A1;0 n1 ce 1 ;");
  EXPECT_EQ(in_every_order({{edac}, {record_at(6, Reporter::mca, "", 0x5000)}}),
            "0 n1 ce 1 A1;6 n1 ce 1 ;");
  EXPECT_EQ(in_every_order({{edac}, {ue_at(0, Reporter::mca, 0x5000)}}),
            "0 n1 ce 1 A1;0 n1 ue 1 ;");
}

TEST(pairs_are_one_to_one_and_a_page_that_fits_comes_first) {
  EXPECT_EQ(in_every_order({{record_at(0, kEdac, "", 0x5000), record_at(1, kEdac, "", 0x6000)},
                            {record_at(0, Reporter::cper, "none"),
                             record_at(1, Reporter::cper, "same", 0x5000),
                             record_at(2, Reporter::cper, "third")}}),
            "0 n1 ce 1 same;1 n1 ce 1 none;2 n1 ce 1 third;");
}

TEST(a_node_with_64k_pages_pairs_too) {
  Record edac = record_at(0, kEdac, "A1", 0x123 * 4096 + 0x5040, Kind::ue);
  edac.address_64k = 0x123 * 65536 + 0x5040;
  Record page = ue_at(1, Reporter::page, 0x123 * 4096);
  page.address_64k = 0x123 * 65536;
  EXPECT_EQ(in_every_order({{edac}, {page}, {ue_at(0, Reporter::cper, 0x1235040)}}),
            "0 n1 ue 1 A1;");
}

TEST(lines_on_one_poisoned_page_within_a_minute_are_one_ue) {
  EXPECT_EQ(in_every_order({{ue_at(0, Reporter::page, 0x5000), ue_at(0, Reporter::page, 0x5000)},
                            {ue_at(60, Reporter::page, 0x5008), ue_at(30, Reporter::page, 0x6000)},
                            {ue_at(61, Reporter::page, 0x5000)}}),
            "0 n1 ue 1 ;30 n1 ue 1 ;61 n1 ue 1 ;");
}

TEST(identical_records_of_one_file_are_two_errors_and_of_two_files_one) {
  const Record record = record_at(0, kEdac, "A1", 0x5000);
  EXPECT_EQ(in_every_order({{record}, {record, record}, {record, record}}),
            "0 n1 ce 1 A1;0 n1 ce 1 A1;");
}

TEST(two_readers_of_one_growing_file_lose_nothing) {
  Store store = memory_store();
  std::array<StoreSink, 2> sinks{StoreSink(store), StoreSink(store)};
  for (const int turn : {0, 1, 0, 0, 1, 1, 1, 0}) {
    sinks.at(turn).add(record_at(0));
    sinks.at(turn).flush();
  }
  EXPECT_EQ(errors_in(store), 4U);
}

TEST(rasdaemons_copy_of_a_line_counts_once_with_its_own_clock_and_no_repeats) {
  const auto in_database = [](std::int64_t second) {
    Record record = record_at(second, kEdac, "A1", 0x5000);
    record.channel = Channel::rasdaemon;
    return record;
  };
  Record repeated = record_at(30, kEdac, "A1", 0x700005000);
  repeated.repeat = true;
  repeated.count = 2;
  EXPECT_EQ(in_every_order({{record_at(1, kEdac, "A1", 0x700005000), repeated},
                            {in_database(0), in_database(10), in_database(20), in_database(99)}}),
            "1 n1 ce 1 A1;30 n1 ce 2 A1;99 n1 ce 1 A1;");
}

TEST(an_exported_row_is_the_event_that_it_came_from) {
  EXPECT_EQ(in_every_order({{record_at(0, kEdac, "A1", 0x5000)}, {record_at(0), record_at(1)}}),
            "0 n1 ce 1 A1;1 n1 ce 1 A1;");
}

// What a dump of dmesg gives, whose lines run from `first` to `last`: an error at each of `errors`,
// a second and a page.
void write_dump(Store& store, int first, int last, const std::vector<std::pair<int, int>>& errors) {
  StoreSink sink(store);
  for (const auto& [second, page] : errors) {
    Record record = record_at(second, kEdac, "A1", page << 12, page == 9 ? Kind::ue : Kind::ce);
    record.channel = Channel::dmesg;
    record.since = kStart + Seconds(first);
    sink.add(record);
  }
  sink.alive("n1", kStart + Seconds(last), RecordSink::Sign::kernel_line);
  sink.flush();
}

TEST(dumps_of_dmesg_whose_clocks_differ_count_once) {
  for (const int drift : {-40, -1, 1, 7, 40}) {
    Store store = memory_store();
    write_dump(store, 0, 300, {{100, 1}, {110, 1}, {200, 9}});
    for (int again = 0; again < 2; ++again) {
      write_dump(store, drift, 500 + drift,
                 {{100 + drift, 1}, {110 + drift, 1}, {200 + drift, 9}, {400 + drift, 1}});
    }
    write_dump(store, 150, 900, {{197, 9}, {397, 1}, {797, 2}});
    EXPECT_EQ(history_of(store),
              "100 n1 ce 1 A1;110 n1 ce 1 A1;200 n1 ue 1 A1;400 n1 ce 1 A1;800 n1 ce 1 A1;");
  }
}

TEST(a_drift_may_round_up_on_some_lines_of_a_dump_and_down_on_others) {
  for (const int drift : {0, 5}) {
    Store store = memory_store();
    write_dump(store, 0, 300, {{100, 1}, {110, 2}, {200, 3}});
    write_dump(store, 0, 300, {{100 + drift, 1}, {111 + drift, 2}, {200 + drift, 3}});
    EXPECT_EQ(errors_in(store), 3U);
  }
}

TEST(like_errors_in_dumps_that_do_not_overlap_all_count) {
  for (const bool backwards : {false, true}) {
    Store store = memory_store();
    for (int start : {0, 30, 60}) {
      if (backwards) start = 60 - start;
      write_dump(store, start, start + 30, {{start + 5, 1}, {start + 15, 1}, {start + 25, 1}});
    }
    EXPECT_EQ(errors_in(store), 9U);
  }
}

TEST(a_dump_that_no_one_shift_makes_whole_keeps_its_times) {
  Store store = memory_store();
  write_dump(store, 0, 300, {{100, 1}, {200, 2}});
  write_dump(store, 0, 300, {{120, 1}, {250, 2}});
  EXPECT_EQ(errors_in(store), 4U);
}

TEST(counters_and_the_bmc_stand_in_only_where_the_kernel_logged_nothing) {
  const auto rise = [](std::int64_t since, std::int64_t second) {
    Record record = record_at(second, Reporter::sysfs, "S");
    record.since = kStart + Seconds(since);
    return record;
  };
  EXPECT_EQ(
      in_every_order({{record_at(100, kEdac)},
                      {rise(0, 7200), rise(7200, 9000)},
                      {record_at(400, Reporter::bmc, "B"), record_at(8000, Reporter::bmc, "B"),
                       ue_at(110, Reporter::bmc), record_at(20000, Reporter::bmc, "B")}}),
      "100 n1 ce 1 A1;110 n1 ue 1 ;9000 n1 ce 1 S;20000 n1 ce 1 B;");
}

TEST(a_ue_reported_at_a_boot_is_scanned_before_it_and_listed_after) {
  Record bert = ue_at(7203, Reporter::cper, 0x5000);
  bert.before_boot = true;
  const Files files{{bert},
                    {record_at(7200, Reporter::boot, "", 0, Kind::boot)},
                    {ue_at(0, Reporter::bmc), record_at(7000, Reporter::bmc, "", 0, Kind::boot)}};
  EXPECT_EQ(in_every_order(files), "7199 n1 ue 1 ;7200 n1 boot 1 ;");
  Store store = memory_store();
  for (const auto& file : files) write(store, file);
  EXPECT_EQ(history_of(store, {kStart, kStart + 7200s}), "7199 n1 ue 1 ;");
  std::string listed;
  store.scan_as_logged({0}, {}, [&](const Event& e) { listed += describe(store.fleet(), e); });
  EXPECT_EQ(listed, "7200 n1 boot 1 ;7203 n1 ue 1 ;");
  write(store, {record_at(-9000, Reporter::boot, "", 0, Kind::boot)});
  NextEvents events(store);
  EXPECT_EQ(events.count_nodes({kStart, kStart + 7199s}, 3), 0);
  EXPECT(events.first(kStart) == kStart + 7199s);
  EXPECT(events.first(kStart + 7200s) == kStart + 7200s);
  EXPECT(!events.first(kStart + 7201s));
}

// Each reporter's log of the same `errors`. They see most, each a little late.
Files logs_of_errors(std::mt19937& random, int errors, unsigned longest_gap) {
  Files logs(4);
  std::int64_t second = 0;
  for (int i = 0; i < errors; ++i) {
    second += random() % longest_gap;
    const std::uint64_t address = (1 + random() % 6) << 12;
    const Kind kind = random() % 8 == 0 ? Kind::ue : Kind::ce;
    logs[0].push_back(record_at(second, kEdac, random() % 2 ? "A1" : "", address, kind));
    for (const Reporter other : {Reporter::cper, Reporter::mca}) {
      if (random() % 4 == 0) continue;
      const Record record = record_at(second + 2, other, "B", address, kind);
      logs[static_cast<int>(other)].push_back(in_row(record, random() % 3));
    }
    if (random() % 16 == 0) logs[3].push_back(record_at(second + 300, Reporter::bmc, "", 0, kind));
  }
  return logs;
}

// Pieces that overlap and cover each log, cut between seconds.
Files cut_up(std::mt19937& random, const Files& logs) {
  Files pieces;
  for (const auto& log : logs) {
    const auto at_second = [&](std::size_t i) {
      while (i > 0 && i < log.size() && log[i].time == log[i - 1].time) ++i;
      return log.begin() + std::min(i, log.size());
    };
    for (std::size_t from = 0, to = 0; from < log.size(); from = to) {
      to = from + 1 + random() % 150;
      pieces.emplace_back(at_second(from), at_second(to + random() % 30));
    }
  }
  return pieces;
}

TEST(overlapping_files_of_several_reporters_give_the_same_events_in_any_order) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const Files logs = logs_of_errors(random, 700, std::array{3U, 12U, 500U}.at(seed % 3));
    Store whole = memory_store();
    for (const auto& log : logs) write(whole, log);
    EXPECT_EQ(errors_in(whole), 700U);
    Files pieces = cut_up(random, logs);
    std::shuffle(pieces.begin(), pieces.end(), random);
    Store store = memory_store();
    for (const auto& piece : pieces) write(store, piece);
    EXPECT_EQ(fmt::format("seed {}: {}", seed, errors_in(store)),
              fmt::format("seed {}: 700", seed));
    EXPECT_EQ(history_of(store) == history_of(whole) ? -1 : int(seed), -1);
  }
}

}  // namespace
}  // namespace ueguard::test

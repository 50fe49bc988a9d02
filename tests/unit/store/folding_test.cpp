#include <map>

#include "tests/unit/store/history.hpp"

namespace ueguard::test {
namespace {

void fold_all(Store& store, Seconds after, std::optional<Duration> keep_detail = std::nullopt) {
  while (store.fold_some(kStart + after, keep_detail)) continue;
}

// Errors number `from` up to `to` of a storm of 20 a second, each on its own page.
std::vector<Record> storm(int from, int to, Reporter reporter = Reporter::edac, int late = 0) {
  std::vector<Record> records;
  for (int i = from; i < to; ++i) {
    const char* dimm = reporter == Reporter::edac ? "A1" : "";
    records.push_back(record_at(i / 20 + late, reporter, dimm, std::uint64_t(i + 1) << 16));
    records.back().location.row = Coordinate(i);
  }
  return records;
}

TEST(a_storm_keeps_its_count_in_few_events_once_it_is_some_minutes_old) {
  Store store = memory_store();
  write(store, storm(0, 24'000));
  fold_all(store, 14min);
  EXPECT_EQ(events_in(store), 24'000U);
  const Revision before = store.revision();
  fold_all(store, 30min);
  EXPECT_EQ(errors_in(store), 24'000U);
  EXPECT(events_in(store) < 300);
  EXPECT(store.changes_since(before).rewritten_from == std::vector{kStart});
}

TEST(a_folded_storm_is_still_known_to_each_reporter) {
  Store store = memory_store();
  write(store, storm(0, 24'000));
  write(store, storm(0, 24'000, Reporter::cper, 2));
  fold_all(store, 1h);
  const std::string folded = history_of(store);
  EXPECT_EQ(errors_in(store), 24'000U);
  EXPECT_EQ(write(store, storm(0, 24'000)).known, 24'000U);
  EXPECT_EQ(write(store, storm(5'007, 17'013)).added, 0U);
  EXPECT_EQ(write(store, storm(0, 24'000, Reporter::cper, 2)).added, 0U);
  EXPECT(history_of(store) == folded);
  write(store, storm(0, 24'000, Reporter::mca, 1));
  EXPECT_EQ(errors_in(store), 24'000U);
}

TEST(files_cut_within_a_storms_second_add_up_in_any_order_with_folding_between) {
  Store store = memory_store();
  for (const auto& [from, to] : {std::pair(0, 4'007), {8'011, 12'000}, {4'007, 8'011}}) {
    write(store, storm(from, to));
    fold_all(store, 1h);
  }
  EXPECT_EQ(errors_in(store), 12'000U);
  EXPECT(events_in(store) < 600);
  write(store, storm(0, 13'000));
  EXPECT_EQ(errors_in(store), 13'000U);
}

TEST(errors_that_a_fold_lacks_are_added_once) {
  Store store = memory_store();
  std::vector<Record> half;
  for (const Record& record : storm(0, 12'000)) {
    if (record.location.row.value() % 2 == 0) half.push_back(record);
  }
  write(store, half);
  fold_all(store, 1h);
  for (int round = 0; round < 3; ++round) {
    write(store, storm(0, 12'000));
    EXPECT_EQ(errors_in(store), 12'000U);
    fold_all(store, 1h);
  }
  EXPECT_EQ(write(store, {record_at(100, Reporter::edac, "B1")}).added, 1U);
}

TEST(a_source_that_goes_back_into_its_own_fold_gives_new_errors) {
  Store store = memory_store();
  StoreSink sink(store);
  for (const Record& record : storm(0, 12'000)) sink.add(record);
  sink.flush();
  fold_all(store, 1h);
  sink.add(record_at(100, Reporter::edac));
  sink.flush();
  EXPECT_EQ(errors_in(store), 12'001U);
}

TEST(old_detail_keeps_ues_boots_first_errors_and_the_count_of_each_location) {
  std::vector<Record> records{record_at(5000, Reporter::table, "A1", 0, Kind::ue),
                              record_at(5300, Reporter::table, "", 0, Kind::boot)};
  for (int i = 0; i < 1000; ++i) {
    records.push_back(record_at(i * 10));
    records.back().location.row = Coordinate(i < 100 ? 0 : i % 3);
  }
  Store store = memory_store();
  write(store, records);
  const auto by_row_before = [&](Seconds end) {
    std::map<std::uint32_t, std::uint64_t> errors;
    store.scan({kStart, kStart + end},
               [&](const Event& event) { errors[event.location.row.value()] += event.count; });
    return errors;
  };
  const auto before = std::array{by_row_before(1h), by_row_before(5000s), by_row_before(9h)};
  fold_all(store, Days(90), Days(90));
  fold_all(store, Days(999));
  EXPECT_EQ(events_in(store), 1002U);
  fold_all(store, Days(91), Days(90));
  EXPECT(events_in(store) < 50);
  EXPECT(before == std::array{by_row_before(1h), by_row_before(5000s), by_row_before(9h)});
  EXPECT_EQ(history_of(store, {kStart + 1s, kStart + 1011s}),
            "10 n1 ce 1 A1 0;1000 n1 ce 1 A1 1;1010 n1 ce 1 A1 2;");
  EXPECT_EQ(history_of(store, {kStart + 5000s, kStart + 5001s}),
            "5000 n1 ce 1 A1 2;5000 n1 ue 1 A1;");
  EXPECT_EQ(write(store, records).added, 0U);
}

TEST(other_errors_of_a_folded_hour_are_added) {
  std::array<std::vector<Record>, 2> files;
  for (int i = 0; i < 1000; ++i) files.at(i % 2).push_back(record_at(i * 3));
  Store store = memory_store();
  write(store, files[0]);
  fold_all(store, Days(91), Days(90));
  EXPECT(events_in(store) < 9);
  EXPECT_EQ(write(store, files[1]).added, 500U);
  for (const auto& file : files) EXPECT_EQ(write(store, file).added, 0U);
}

TEST(a_storm_that_two_files_share_out_adds_up_with_folding_between) {
  std::array<std::vector<Record>, 2> files;
  for (const Record& record : storm(0, 12'000)) {
    files.at(record.location.row.value() % 2).push_back(record);
  }
  Store store = memory_store();
  for (const auto& file : files) {
    write(store, file);
    fold_all(store, 1h);
  }
  EXPECT_EQ(errors_in(store), 12'000U);
}

TEST(a_fold_of_a_great_storm_still_tells_other_errors_from_its_own) {
  std::array<std::vector<Record>, 2> files;
  for (Record record : storm(0, 120'000)) {
    const std::uint32_t number = record.location.row.value();
    record.time = kStart + Seconds(number / 200);
    files.at(number % 2).push_back(record);
  }
  Store store = memory_store();
  write(store, files[0]);
  fold_all(store, 1h);
  // One in 100,000 may pass for known.
  EXPECT(write(store, files[1]).known <= 3);
}

TEST(a_new_voice_counts_the_same_before_and_after_folding) {
  constexpr std::uint64_t kOtherPage = 0x7654'3000;
  std::vector<Record> others{
      record_at(100, Reporter::table, "B1"), record_at(110, Reporter::cper, "", kOtherPage),
      record_at(120, Reporter::mca, ""),     record_at(130, Reporter::table),
      record_at(140, Reporter::edac, "B1"),  storm(3'000, 3'001).front()};
  others[3].location.row = Coordinate(130 * 20);
  others[4].channel = others[5].channel = Channel::journal;
  for (const bool folded : {false, true}) {
    Store store = memory_store();
    write(store, storm(0, 6'000));
    if (folded) fold_all(store, 1h);
    std::string added;
    for (const Record& record : others) added += std::to_string(write(store, {record}).added);
    EXPECT_EQ(added, "110010");
  }
}

TEST(a_storm_that_is_folded_again_when_old_is_still_known) {
  Store store = memory_store();
  write(store, storm(0, 48'000));
  fold_all(store, 1h);
  const std::size_t events = events_in(store);
  fold_all(store, Days(91), Days(90));
  EXPECT(events_in(store) < events / 2);
  EXPECT_EQ(write(store, storm(0, 48'000)).added, 0U);
  EXPECT_EQ(errors_in(store), 48'000U);
}

}  // namespace
}  // namespace ueguard::test

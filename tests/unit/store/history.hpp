// Short ways for tests to write history and to read it back as text.
#pragma once

#include <string>
#include <vector>

#include "predictor/store/sink.hpp"
#include "tests/unit/test.hpp"

namespace ueguard::test {

// The start of an hour.
constexpr Time kStart = from_epoch(1'772'359'200);

inline Store memory_store() { return {":memory:", Store::Access::create}; }

inline Record record_at(std::int64_t second, Reporter reporter = Reporter::table,
                        std::string_view dimm = "A1", std::uint64_t address = 0,
                        Kind kind = Kind::ce) {
  Record record;
  record.time = kStart + Seconds(second);
  record.node = "n1";
  record.kind = kind;
  record.dimm = dimm;
  record.reporter = reporter;
  if (address != 0) record.address = address;
  return record;
}

// Writes `records` as one source.
inline SinkTally write(Store& store, const std::vector<Record>& records) {
  StoreSink sink(store);
  for (const Record& record : records) sink.add(record);
  sink.flush();
  return sink.tally();
}

// "SECOND NODE KIND COUNT LABEL[ ROW];"
inline std::string describe(const Fleet& fleet, const Event& event) {
  const Coordinate row = event.location.row;
  return fmt::format("{} {} {} {} {}{};", (event.time - kStart).count(), fleet.nodes.at(event.node),
                     name_of(event.kind), event.count, fleet.slots.at(event.slot).label,
                     row.known() ? fmt::format(" {}", row.value()) : "");
}

inline std::string history_of(const Store& store, TimeRange range = {}) {
  const Fleet fleet = store.fleet();
  std::string text;
  store.scan(range, [&](const Event& event) { text += describe(fleet, event); });
  return text;
}

inline std::uint64_t errors_in(const Store& store) {
  std::uint64_t errors = 0;
  store.scan({}, [&](const Event& event) { errors += event.count; });
  return errors;
}

inline std::size_t events_in(const Store& store) {
  std::size_t events = 0;
  store.scan({}, [&](const Event&) { ++events; });
  return events;
}

}  // namespace ueguard::test

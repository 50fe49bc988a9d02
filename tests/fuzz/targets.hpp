// What must hold for a reader on any input. libFuzzer and the property tests both check it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "predictor/formats/reader.hpp"

namespace ueguard::test {

// Keeps each record as a line of `ueguard events --csv`. Throws a std::logic_error for a record
// that no reader may give.
class EventLines final : public RecordSink {
 public:
  void add(const Record& record) override;
  void inventory(std::string_view node, std::optional<Time> time,
                 const std::vector<InventoryEntry>& entries) override;
  void alive(std::string_view node, Time time, Sign sign) override;
  void not_understood(std::size_t line, std::string_view cause) override;

  // Sorted, each with a newline.
  std::string text() const;

  std::vector<std::string> lines;
  std::vector<Record> records;  // without their text
  std::vector<InventoryEntry> slots;
  std::string causes;  // each with a semicolon
  std::string signs;
  std::string complaints;
};

// `target` is a format's name, or "any" to have it recognised, "follow", "state", "time" or
// "slurmctld". Throws a std::logic_error if a rule is broken.
void check_input(std::string_view target, std::string_view input);

}  // namespace ueguard::test

// Rows on standard output as a table, CSV or JSON. Text stays text in each of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "predictor/domain/event.hpp"
#include "tools/ueguard/command.hpp"

namespace ueguard {

// --csv and --json.
struct ListingStyle {
  bool csv = false;
  bool json = false;

  void declare(Options& options);
  bool is_table() const { return !csv && !json; }
};

struct Cell {
  enum Type { kUnknown, kText, kNumber };

  Cell() = default;
  // Empty text is unknown.
  Cell(std::string_view value) : type(value.empty() ? kUnknown : kText), text(value) {}
  Cell(const std::string& value) : Cell(std::string_view(value)) {}
  Cell(const char* value) : Cell(std::string_view(value)) {}
  Cell(Time value) : Cell(format_time(value)) {}
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  Cell(Integer value) : type(kNumber), text(std::to_string(value)) {}
  Cell(Coordinate value) : Cell(value.known() ? Cell(value.value()) : Cell()) {}
  // A number to so many significant digits.
  Cell(double value, int digits);
  template <class Value>
  Cell(const std::optional<Value>& value) : Cell(value ? Cell(*value) : Cell()) {}

  Type type = kUnknown;
  std::string text;
};

// Makes CSV text of values.
class CsvWriter {
 public:
  void put(const Cell& cell);
  void put(std::string_view text);
  void put(Time time);
  void put(std::uint32_t number);
  void put(Coordinate place) { place.known() ? put(place.value()) : put_plain({}); }
  void end_row() { bytes_[size_ - 1] = '\n'; }

  std::size_t size() const { return size_; }
  // What was put since the last call. It lasts until the next put().
  std::string_view take() { return {bytes_.data(), std::exchange(size_, 0)}; }

 private:
  // Where a cell of up to `size` bytes goes. Give end_cell() its end.
  char* room_for(std::size_t size);
  void end_cell(char* end);
  void put_plain(std::string_view text);

  std::vector<char> bytes_;
  std::size_t size_ = 0;
  // Formatting a time in full is slow, and the next is mostly of the same hour.
  Time hour_;
  std::string hour_text_;
};

// Prints as rows come, so a listing of any length takes little memory.
class Listing {
 public:
  Listing(ListingStyle style, std::vector<std::string> columns);

  void add(const std::vector<Cell>& row);
  // add() for listings of millions of rows: CSV needs no cells.
  template <class... Values>
  void add_values(const Values&... values) {
    if (!style_.csv) return add({values...});
    (csv_.put(values), ...);
    end_csv_row(kBytesPrintedAtOnce);
  }
  // Ends the listing; call it once.
  void finish();

 private:
  static constexpr std::size_t kBytesPrintedAtOnce = 64 << 10;

  void end_csv_row(std::size_t least_to_print);
  void print_table_row(const std::vector<Cell>& row);
  void print_held_rows();

  ListingStyle style_;
  std::vector<std::string> columns_;
  std::size_t rows_ = 0;
  CsvWriter csv_;
  // A table takes its widths from its first rows, which it holds back.
  std::vector<std::vector<Cell>> held_;
  std::vector<std::size_t> widths_;
  std::vector<bool> numeric_;
};

}  // namespace ueguard

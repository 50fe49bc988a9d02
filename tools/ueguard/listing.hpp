// Rows on standard output as a table, CSV or JSON. Text stays text in each of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "predictor/domain/time.hpp"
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
  // A number to so many significant digits.
  Cell(double value, int digits);
  template <class Value>
  Cell(const std::optional<Value>& value) : Cell(value ? Cell(*value) : Cell()) {}

  Type type = kUnknown;
  std::string text;
};

// Prints as rows come, so a listing of any length takes little memory.
class Listing {
 public:
  Listing(ListingStyle style, std::vector<std::string> columns);

  void add(const std::vector<Cell>& row);
  // Ends the listing; call it once.
  void finish();

 private:
  void print_table_row(const std::vector<Cell>& row);
  void print_held_rows();

  ListingStyle style_;
  std::vector<std::string> columns_;
  std::size_t rows_ = 0;
  // A table takes its widths from its first rows, which it holds back.
  std::vector<std::vector<Cell>> held_;
  std::vector<std::size_t> widths_;
  std::vector<bool> numeric_;
};

}  // namespace ueguard

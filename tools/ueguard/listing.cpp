#include "tools/ueguard/listing.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kRowsThatSetWidths = 2000;

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    throw system_failure("standard output");
  }
}

void append_csv(std::string& line, const Cell& cell) {
  // A leading apostrophe keeps a spreadsheet from running the text as a formula.
  const bool formula = cell.type == Cell::kText && contains("=+-@\t\r'", {cell.text.data(), 1});
  if (!formula && cell.text.find_first_of(",;\"\r\n\t") == std::string::npos) {
    line += cell.text;
    return;
  }
  const std::string text = (formula ? "'" : "") + cell.text;
  std::string quoted(2 * text.size() + 2, '\0');
  line.append(quoted.data(), csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
}

void print_csv_row(const std::vector<Cell>& row) {
  std::string line;
  for (const Cell& cell : row) {
    append_csv(line, cell);
    line += ',';
  }
  line.back() = '\n';
  print(line);
}

std::string to_json(const Cell& cell) {
  if (cell.type == Cell::kUnknown) return "null";
  if (cell.type == Cell::kNumber) return cell.text;
  return nlohmann::json(cell.text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void ListingStyle::declare(Options& options) {
  options.flag("--csv", csv, "print CSV");
  options.flag("--json", json, "print JSON");
}

Cell::Cell(double value, int digits) {
  if (!std::isfinite(value)) return;
  type = kNumber;
  text = format_number(value, digits);
}

Listing::Listing(ListingStyle style, std::vector<std::string> columns)
    : style_(style),
      columns_(std::move(columns)),
      widths_(columns_.size()),
      numeric_(columns_.size()) {
  if (style_.csv && style_.json) throw UsageError("give --csv or --json, not both");
  const std::vector<Cell> header(columns_.begin(), columns_.end());
  if (style_.csv) print_csv_row(header);
  if (style_.json) print("[");
  if (style_.is_table()) held_.push_back(header);
}

void Listing::add(const std::vector<Cell>& row) {
  ++rows_;
  if (style_.csv) {
    print_csv_row(row);
  } else if (style_.json) {
    std::string object = rows_ == 1 ? "\n{" : ",\n{";
    for (std::size_t i = 0; i < row.size(); ++i) {
      object += fmt::format("{}\"{}\":{}", i == 0 ? "" : ",", columns_[i], to_json(row[i]));
    }
    print(object + "}");
  } else if (rows_ <= kRowsThatSetWidths) {
    held_.push_back(row);
  } else {
    print_held_rows();
    print_table_row(row);
  }
}

void Listing::finish() {
  if (style_.json) print("\n]\n");
  print_held_rows();
}

void Listing::print_table_row(const std::vector<Cell>& row) {
  std::string line;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::string text = row[i].type == Cell::kUnknown ? "-" : printable(row[i].text);
    const std::size_t padding = widths_[i] - std::min(widths_[i], text.size());
    line.append(numeric_[i] ? padding : 0, ' ').append(text);
    line.append(numeric_[i] ? 2 : padding + 2, ' ');
  }
  line.erase(line.find_last_not_of(' ') + 1);
  print(line + "\n");
}

void Listing::print_held_rows() {
  for (const auto& row : held_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths_[i] = std::max(widths_[i], row[i].text.size());
      if (row[i].type == Cell::kNumber) numeric_[i] = true;
    }
  }
  for (const auto& row : held_) print_table_row(row);
  held_.clear();
}

}  // namespace ueguard

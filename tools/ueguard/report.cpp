// ueguard report: what failures cost, what ueguard saved, and what to replace.
#include <fmt/ranges.h>

#include <algorithm>

#include "predictor/domain/text.hpp"
#include "predictor/report/report.hpp"
#include "tools/ueguard/history.hpp"
#include "tools/ueguard/output_file.hpp"
#include "tools/ueguard/site.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kRowsForPeople = 14;

struct ReportCell {
  int digits;

  Cell operator()(std::monostate) const { return {}; }
  Cell operator()(double value) const { return {value, digits}; }
  template <class Value>
  Cell operator()(const Value& value) const {
    return value;
  }
};

class ReportCommand : public Command {
 public:
  void declare(Options& options) override {
    site_.declare(options);
    style_.declare(options);
    options.add(
        "--since TIME", [this](const std::string& text) { period_.from = time_or_ago(text); },
        "from this date on, or for so long, such as 90d (default: all that the store has)");
    options.add(
        "--until TIME", [this](const std::string& text) { period_.to = time_or_ago(text); },
        "up to, but not including, this date");
    options.add("--html FILE", html_, "also write a page to show others");
    options.add(
        "--table NAME", [this](const std::string& text) { choose_table(text); },
        fmt::format("print only this table: {}", fmt::join(kReportTables, ", ")));
    options.add("--limit N", limit_,
                fmt::format("rows in each table (default: {} in the text and the page, else all)",
                            kRowsForPeople),
                1, UINT32_MAX);
  }

  ExitStatus run() override {
    if (style_.csv && style_.json) throw UsageError("give --csv or --json, not both");
    if (period_.from >= period_.to) throw UsageError("--since must be before --until");
    const Settings settings = site_.settings();
    refuse_to_overwrite("--html", html_, {settings.store.database, site_.settings_path()});
    const Store store = open_with_labels(settings, Store::Access::read);
    const SiteReport report = report_on(store, period_, current_time());
    if (!html_.empty()) write_in_place(html_, page_of(report, rows_or(kRowsForPeople)));
    if (table_) {
      list(report.tables.at(*table_), rows_or(SIZE_MAX), false);
    } else if (style_.csv) {
      print_csv(report);
    } else if (style_.json) {
      print_json(report);
    } else {
      print_text(report);
    }
    return kDone;
  }

 private:
  void choose_table(const std::string& name) {
    table_ = parse_name<std::size_t>(kReportTables, name);
    if (table_) return;
    throw UsageError(fmt::format("{} is none of {}", quote(name), fmt::join(kReportTables, ", ")));
  }

  std::size_t rows_or(std::size_t usual) const { return limit_ > 0 ? limit_ : usual; }

  Cell cell_of(const ReportValue& value) const {
    return std::visit(ReportCell{style_.is_table() ? 3 : 6}, value);
  }

  void list(const ReportTable& table, std::size_t most_rows, bool for_people) const {
    std::vector<std::size_t> shown;
    std::vector<std::string> names;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (for_people && !is_for_people(table, column)) continue;
      shown.push_back(column);
      names.push_back(table.columns[column].name);
    }
    Listing listing(style_, names);
    for (std::size_t row = 0; row < rows_shown(table, most_rows); ++row) {
      std::vector<Cell> cells;
      cells.reserve(shown.size());
      for (const std::size_t column : shown) cells.push_back(cell_of(table.rows[row][column]));
      listing.add(cells);
    }
    listing.finish();
  }

  void print_text(const SiteReport& report) const {
    fmt::print("ueguard report: {}\n\n{}\n", period_of(report), report.verdict);
    for (const std::string& detail : report.details) fmt::print("{}\n", detail);
    if (report.period.from == report.period.to) return;
    for (const std::string& caution : report.cautions) fmt::print("Note: {}\n", printable(caution));
    const std::size_t most_rows = rows_or(kRowsForPeople);
    for (const ReportTable& table : report.tables) {
      if (table.lead.empty()) continue;
      fmt::print("\n== {}\n{}\n", table.title, table.lead);
      if (!table.rows.empty()) list(table, most_rows, true);
      if (table.rows.size() > rows_shown(table, most_rows))
        fmt::print("{}\n", rows_left_out(table, most_rows));
    }
  }

  // One sheet, whose first column names each row's table.
  void print_csv(const SiteReport& report) const {
    std::vector<std::string> names{"table"};
    const auto place = [&](const ReportColumn& column) -> std::size_t {
      return std::find(names.begin(), names.end(), column.name) - names.begin();
    };
    for (const ReportTable& table : report.tables) {
      for (const ReportColumn& column : table.columns) {
        if (place(column) == names.size()) names.push_back(column.name);
      }
    }
    Listing listing(style_, names);
    for (const ReportTable& table : report.tables) {
      for (std::size_t row = 0; row < rows_shown(table, rows_or(SIZE_MAX)); ++row) {
        std::vector<Cell> cells(names.size());
        cells[0] = table.name;
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
          cells[place(table.columns[column])] = cell_of(table.rows[row][column]);
        }
        listing.add(cells);
      }
    }
    listing.finish();
  }

  void print_json(const SiteReport& report) const {
    fmt::print("{{\"notes\":");
    Listing notes(style_, {"kind", "text"});
    notes.add({"verdict", report.verdict});
    for (const std::string& detail : report.details) notes.add({"detail", detail});
    for (const std::string& caution : report.cautions) notes.add({"caution", caution});
    notes.finish();
    for (const ReportTable& table : report.tables) {
      fmt::print(",\"{}\":", table.name);
      list(table, rows_or(SIZE_MAX), false);
    }
    fmt::print("}}\n");
  }

  Site site_;
  ListingStyle style_;
  TimeRange period_;
  std::string html_;
  std::optional<std::size_t> table_;
  // Zero: not given.
  std::uint64_t limit_ = 0;
};

const Registered<ReportCommand> kReport(
    Group::cluster, "report", "Show what failures cost, what was saved, and what to replace");

}  // namespace
}  // namespace ueguard

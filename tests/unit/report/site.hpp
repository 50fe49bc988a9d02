// A store to report on, and ways to read the report.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>

#include "predictor/domain/text.hpp"
#include "predictor/report/report.hpp"
#include "predictor/store/sink.hpp"
#include "tests/unit/test.hpp"

namespace ueguard::test {

// A Monday.
inline constexpr Time kReportStart = from_epoch(1'704'067'200);

struct LoggedSite {
  void log(std::string_view node, Kind kind, Time time, std::string_view dimm = "",
           std::uint32_t count = 1, Hit hit = Hit::unknown) {
    Record record;
    record.time = time;
    record.node = node;
    record.kind = kind;
    record.dimm = dimm;
    record.count = count;
    record.hit = hit;
    StoreSink sink(store);
    sink.add(record);
    sink.flush();
  }

  // These columns of a table, as "a b; c d".
  std::string shown(std::string_view name, std::string_view columns, TimeRange period = {}) const {
    const SiteReport report = report_on(store, period, current_time());
    const ReportTable& table = report.tables.at(*parse_name<std::size_t>(kReportTables, name));
    EXPECT_EQ(table.name, name);
    std::vector<std::string> rows;
    for (const auto& row : table.rows) {
      std::vector<std::string> cells;
      for (const std::string_view wanted : split(columns, ' ')) {
        const auto column = std::find_if(table.columns.begin(), table.columns.end(),
                                         [&](const ReportColumn& c) { return c.name == wanted; });
        cells.push_back(std::visit(Text(), row.at(column - table.columns.begin())));
      }
      rows.push_back(fmt::format("{}", fmt::join(cells, " ")));
    }
    return fmt::format("{}", fmt::join(rows, "; "));
  }

  std::string database = scratch_path("report.db");
  Store store{database, Store::Access::create};

 private:
  struct Text {
    std::string operator()(std::monostate) const { return "-"; }
    std::string operator()(const std::string& text) const { return text.empty() ? "-" : text; }
    std::string operator()(std::uint64_t count) const { return std::to_string(count); }
    std::string operator()(double value) const { return format_number(value, 3); }
    std::string operator()(Time time) const { return format_time(time); }
  };
};

}  // namespace ueguard::test

// What failures cost a site in some period, what ueguard saved, and what to replace: as sentences
// and tables that any output can show.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "predictor/store/store.hpp"

namespace ueguard {

// std::monostate and empty text are unknown.
using ReportValue = std::variant<std::monostate, std::string, std::uint64_t, double, Time>;

struct ReportColumn {
  std::string name;
  // Empty for a column that only programs get.
  std::string_view heading{};
};

struct ReportTable {
  std::string_view name;
  std::string_view title;
  // What the rows mean or, if there are none, why not. People are not shown a table without one:
  // the summary, and those that need an engine's records if there are none.
  std::string lead;
  std::vector<ReportColumn> columns;
  // The most important first.
  std::vector<std::vector<ReportValue>> rows{};
  // SVG, for the page.
  std::string chart{};
};

inline constexpr std::array<std::string_view, 14> kReportTables{
    "summary", "savings",      "causes", "partitions", "weeks",  "losses",    "jobs",
    "users",   "replacements", "nodes",  "parts",      "grades", "forecasts", "hazards"};

struct SiteReport {
  // The part of the period that the store has anything of. It may be empty.
  TimeRange period;
  std::string verdict;
  std::vector<std::string> details;
  // Reasons to read the figures with care.
  std::vector<std::string> cautions;
  // Those of kReportTables, in order.
  std::vector<ReportTable> tables;
};

SiteReport report_on(const Store& store, TimeRange period, Time now);

// One HTML page that needs no script and no other file, with at most so many rows in each table.
std::string page_of(const SiteReport& report, std::size_t most_rows);

// For people: "2026-03-01T10:00:00Z to 2026-06-01T10:00:00Z".
std::string period_of(const SiteReport& report);

// A limit cuts only the tables whose length grows with the site.
std::size_t rows_shown(const ReportTable& table, std::size_t limit);
// "And 12 more: ...".
std::string rows_left_out(const ReportTable& table, std::size_t shown);
// Whether the column has a heading, and anything to say.
bool is_for_people(const ReportTable& table, std::size_t column);

}  // namespace ueguard

#include <fmt/ranges.h>

#include <algorithm>

#include "predictor/backtest/findings.hpp"
#include "predictor/backtest/html.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/report/report.hpp"

namespace ueguard {
namespace {

struct PageText {
  std::string operator()(std::monostate) const { return "–"; }
  std::string operator()(const std::string& text) const { return text.empty() ? "–" : text; }
  std::string operator()(std::uint64_t count) const { return format_amount(count); }
  std::string operator()(double value) const {
    return (value < 0 ? "−" : "") + format_amount(std::abs(value));
  }
  std::string operator()(Time time) const {
    return format_time(time).substr(0, 16).replace(10, 1, " ");
  }
};

// Sentences wrap, and names do not.
std::string_view style_of(const ReportTable& table, std::size_t column) {
  if (table.columns[column].name == "evidence") return "prose";
  const bool numbers = std::any_of(table.rows.begin(), table.rows.end(), [&](const auto& row) {
    return std::holds_alternative<double>(row[column]) ||
           std::holds_alternative<std::uint64_t>(row[column]);
  });
  return numbers ? "" : "name";
}

std::string body_of(const ReportTable& table, std::size_t most_rows) {
  if (table.rows.empty()) return "";
  const std::size_t shown = rows_shown(table, most_rows);
  std::vector<std::vector<std::string>> rows(1 + shown);
  std::vector<std::string_view> styles;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (!is_for_people(table, column)) continue;
    styles.push_back(style_of(table, column));
    rows[0].emplace_back(table.columns[column].heading);
    for (std::size_t row = 1; row < rows.size(); ++row) {
      rows[row].push_back(std::visit(PageText(), table.rows[row - 1][column]));
    }
  }
  std::string html = (table.chart.empty() ? "" : scrolling(table.chart)) + html_table(rows, styles);
  if (table.rows.size() > shown) html += paragraph("soft", rows_left_out(table, shown));
  return html;
}

}  // namespace

std::string page_of(const SiteReport& report, std::size_t most_rows) {
  std::string body = paragraph("details", fmt::format("{}", fmt::join(report.details, " ")));
  for (const std::string& caution : report.cautions) body += paragraph("caution", caution);
  for (const ReportTable& table : report.tables) {
    if (!table.lead.empty()) body += section(table.title, table.lead, body_of(table, most_rows));
  }
  return html_page("ueguard report", period_of(report) + ". Times are in UTC.", report.verdict,
                   body);
}

}  // namespace ueguard

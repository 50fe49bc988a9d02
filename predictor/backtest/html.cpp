#include "predictor/backtest/html.hpp"

#include <fmt/core.h>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::string_view kPageStyle = R"(<style>
:root { --ink: #1c2530; --soft: #55616e; --line: #d9dee4; --ours: #1668b3; --peer: #9aa5b1; }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: #fff;
       max-width: 900px; margin: 32px auto; padding: 0 20px; }
h1 { font-size: 27px; line-height: 1.25; margin: 4px 0 12px; }
h2 { font-size: 18px; margin: 30px 0 2px; }
p { margin: 4px 0 10px; }
.soft { color: var(--soft); font-size: 14px; }
.caution { background: #fff6e0; border-left: 4px solid #d99400; padding: 8px 12px; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(300px, 1fr)); gap: 0 40px; }
.scroll { overflow-x: auto; }
.scroll svg { min-width: 640px; }
svg { display: block; width: 100%; font-size: 13px; fill: var(--ink); }
.ours { fill: var(--ours); stroke: var(--ours); }
.inflated { fill: #cfe2f3; stroke: var(--ours); stroke-dasharray: 3 2; }
.peer { fill: var(--peer); stroke: var(--peer); }
.bound { fill: #fff; stroke: var(--peer); }
.other { fill: #c2571a; stroke: #c2571a; }
polyline.ours, polyline.peer, polyline.other { fill: none; stroke-width: 2.5; }
.whisker { stroke: var(--ink); stroke-width: 1.4; }
.axis { stroke: var(--soft); }
.grid { stroke: var(--line); }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { text-align: right; padding: 3px 0 3px 12px; border-bottom: 1px solid var(--line); }
th:first-child, td:first-child { padding-left: 0; }
td { white-space: nowrap; vertical-align: top; }
.name, .prose { text-align: left; }
tr > :not(.name) + .name { padding-left: 22px; }
td.prose { white-space: normal; min-width: 300px; }
.scroll + .scroll { margin-top: 10px; }
pre { background: #f3f5f7; padding: 12px 16px; overflow-x: auto; }
section { break-inside: avoid; }
</style>)";

}  // namespace

std::string html_page(std::string_view title, std::string_view subtitle, std::string_view headline,
                      const std::string& body) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{}</title>\n{}\n{}<h1>{}</h1>\n{}</html>\n",
      escape_html(title), kPageStyle, paragraph("soft", fmt::format("{}: {}", title, subtitle)),
      escape_html(headline), body);
}

std::string paragraph(std::string_view style, std::string_view text) {
  return fmt::format("<p class='{}'>{}</p>\n", style, escape_html(text));
}

std::string section(std::string_view title, std::string_view lead, const std::string& body) {
  return fmt::format("<section>\n<h2>{}</h2>\n{}{}</section>\n", escape_html(title),
                     paragraph("soft", lead), body);
}

std::string scrolling(const std::string& body) {
  return "<div class='scroll'>" + body + "</div>\n";
}

std::string html_table(const std::vector<std::vector<std::string>>& rows,
                       const std::vector<std::string_view>& styles) {
  std::string html = "<table>\n";
  for (const auto& row : rows) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool styled = i < styles.size() && !styles[i].empty();
      html += fmt::format("<{0}{1}>{2}</{0}>", &row == rows.data() ? "th" : "td",
                          styled ? fmt::format(" class='{}'", styles[i]) : "",
                          escape_html(printable(row[i])));
    }
    html += "</tr>\n";
  }
  return scrolling(html + "</table>");
}

}  // namespace ueguard

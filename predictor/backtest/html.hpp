// The look of the backtest's and the report's pages, which need no script and no other file.
// Each function escapes the text that it is given, but takes a `body` as HTML.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "predictor/backtest/chart.hpp"

namespace ueguard {

// For a chart across the page, and for one of a pair.
inline constexpr double kWide = 900;
inline constexpr double kNarrow = 430;

std::string html_page(std::string_view title, std::string_view subtitle, std::string_view headline,
                      const std::string& body);

// `style` is a class of the page, such as "soft" or "caution".
std::string paragraph(std::string_view style, std::string_view text);
std::string section(std::string_view title, std::string_view lead, const std::string& body);
// On a narrow screen it scrolls sideways.
std::string scrolling(const std::string& body);

// The first row is the header. `styles` are the columns' classes: "name", "prose", or none for
// numbers.
std::string html_table(const std::vector<std::vector<std::string>>& rows,
                       const std::vector<std::string_view>& styles);

}  // namespace ueguard

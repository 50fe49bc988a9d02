// Charts as inline SVG, styled by the classes of the page that holds them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ueguard {

// Someone else's text, safe between tags and in an attribute.
std::string escape_html(std::string_view text);

struct Bar {
  std::string label;
  double value = 0;
  // Shown beside the bar.
  std::string text;
  // A class of the page.
  std::string_view style;
  std::optional<std::pair<double, double>> interval = std::nullopt;
};

// Bars that lie flat. Values below -100 run off the chart, so that they do not squash the rest.
std::string bar_chart(std::string_view title, const std::vector<Bar>& bars, double width);

struct Curve {
  std::string label;
  std::string_view style;
  // Percentages at even steps from 0 to 1.
  std::vector<double> values;
};

// Values below -50 run off the chart.
std::string curve_chart(std::string_view title, const std::vector<Curve>& curves, double width);

}  // namespace ueguard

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

// The range in which a count mostly falls, if so many are predicted.
std::pair<double, double> likely_counts(double predicted);
// The failures that came, with that range as its interval.
Bar observed_bar(std::string label, std::size_t observed, double predicted);

// Bars that lie flat. Values below -100 run off the chart, so that they do not squash the rest.
std::string bar_chart(std::string_view title, const std::vector<Bar>& bars, double width);

struct Curve {
  std::string label;
  std::string_view style;
  std::vector<double> values;
};

// The values are percentages at even steps from 0 to 1. Those below -50 run off the chart.
std::string curve_chart(std::string_view title, const std::vector<Curve>& curves, double width);

// A column for each label, in which the layers' counts are stacked.
std::string column_chart(std::string_view title, const std::vector<std::string>& labels,
                         const std::vector<Curve>& layers, double width);

}  // namespace ueguard

#include "predictor/backtest/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// The width of a letter, roughly.
constexpr double kLetter = 7.4;

// From values to pixels.
struct Axis {
  double least;
  double most;
  double from;
  double to;

  double operator()(double value) const {
    return from + (std::clamp(value, least, most) - least) / (most - least) * (to - from);
  }
};

std::string svg(std::string_view title, double width, double height, const std::string& body) {
  return fmt::format("<svg viewBox='0 0 {:.0f} {:.0f}' role='img' aria-label='{}'>\n{}</svg>\n",
                     width, height, escape_html(title), body);
}

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y + 4.5, anchor,
                     escape_html(text));
}

std::string svg_line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format("<line class='{}' x1='{:.1f}' y1='{:.1f}' x2='{:.1f}' y2='{:.1f}'/>\n", style,
                     x1, y1, x2, y2);
}

Axis bar_axis(const std::vector<Bar>& bars, double width) {
  Axis axis{0, 1, 0, width};
  for (const Bar& bar : bars) {
    const auto [low, high] = bar.interval.value_or(std::pair(bar.value, bar.value));
    axis.least = std::max(std::min({axis.least, low, bar.value}), -100.0);
    axis.most = std::max({axis.most, high, bar.value});
    axis.from = std::max(axis.from, kLetter * bar.label.size() + 10);
    axis.to = std::min(axis.to, width - kLetter * bar.text.size() - 10);
  }
  return axis;
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    safe += contains("<>&'\"", {&c, 1}) ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

std::string bar_chart(std::string_view title, const std::vector<Bar>& bars, double width) {
  constexpr double kRow = 27;
  const Axis x = bar_axis(bars, width);
  std::string body;
  double y = kRow / 2;
  for (const Bar& bar : bars) {
    body += svg_text(x.from - 10, y, "end", bar.label);
    body +=
        fmt::format("<rect class='{}' x='{:.1f}' y='{:.1f}' width='{:.1f}' height='17'/>\n",
                    bar.style, x(std::min(bar.value, 0.0)), y - 8.5, std::abs(x(bar.value) - x(0)));
    if (bar.interval) {
      const auto [low, high] = *bar.interval;
      body += svg_line(x(low), y, x(high), y, "whisker");
      for (const double end : {low, high})
        body += svg_line(x(end), y - 4, x(end), y + 4, "whisker");
    }
    body += svg_text(width, y, "end", bar.text);
    y += kRow;
  }
  const double height = kRow * bars.size();
  return svg(title, width, height, body + svg_line(x(0), 0, x(0), height, "axis"));
}

std::string curve_chart(std::string_view title, const std::vector<Curve>& curves, double width) {
  constexpr double kHeight = 230;
  constexpr double kStep = 25;
  Axis y{0, kStep, kHeight - 26, 34};
  for (const Curve& curve : curves) {
    const auto [low, high] = std::minmax_element(curve.values.begin(), curve.values.end());
    y.least = std::max(std::min(y.least, kStep * std::floor(*low / kStep)), -50.0);
    y.most = std::max(y.most, kStep * std::ceil(*high / kStep));
  }
  const Axis x{0, 1, 48, width - 10};
  std::string body;
  for (int step = y.least / kStep; step <= y.most / kStep; ++step) {
    const double at = y(step * kStep);
    body += svg_line(x.from, at, x.to, at, step == 0 ? "axis" : "grid");
    body += svg_text(x.from - 6, at, "end", fmt::format("{:.0f}%", step * kStep));
  }
  for (const double tick : {0.0, 0.2, 0.4, 0.6, 0.8, 1.0}) {
    body += svg_text(x(tick), kHeight - 10, "middle", format_number(tick));
  }
  double legend = x.from;
  for (const Curve& curve : curves) {
    std::string points;
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      points +=
          fmt::format("{:.1f},{:.1f} ", x(i / (curve.values.size() - 1.0)), y(curve.values[i]));
    }
    body += fmt::format("<polyline class='{}' points='{}'/>\n", curve.style, points);
    body += fmt::format("<polyline class='{}' points='{:.0f},10 {:.0f},10'/>\n", curve.style,
                        legend, legend + 16);
    body += svg_text(legend + 21, 10, "start", curve.label);
    legend += 34 + kLetter * curve.label.size();
  }
  return svg(title, width, kHeight, body);
}

}  // namespace ueguard

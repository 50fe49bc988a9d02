#include "predictor/backtest/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// Roughly.
double width_of(std::string_view text) {
  const auto is_wide = [](char c) { return c >= 'A' && c <= 'Z'; };
  return 7.4 * text.size() + 2.0 * std::count_if(text.begin(), text.end(), is_wide);
}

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
    axis.from = std::max(axis.from, width_of(bar.label) + 10);
    axis.to = std::min(axis.to, width - width_of(bar.text) - 10);
  }
  return axis;
}

std::string legend_of(const std::vector<Curve>& curves, double x) {
  std::string body;
  for (const Curve& curve : curves) {
    body +=
        fmt::format("<rect class='{}' x='{:.0f}' y='8' width='16' height='4'/>\n", curve.style, x);
    body += svg_text(x + 21, 10, "start", curve.label);
    x += 34 + width_of(curve.label);
  }
  return body;
}

// The least of 1, 2, 5, 10, 20 and so on that is no smaller.
double round_step(double least) {
  const double unit = std::pow(10, std::floor(std::log10(std::max(least, 1.0))));
  for (const double factor : {1, 2, 5}) {
    if (factor * unit >= least) return factor * unit;
  }
  return 10 * unit;
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    safe += contains("<>&'\"", {&c, 1}) ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

// By the square root of a Poisson count, which has a deviation of a half.
std::pair<double, double> likely_counts(double predicted) {
  const double root = std::sqrt(predicted);
  return {std::pow(std::max(root - 1, 0.0), 2), std::pow(root + 1, 2)};
}

Bar observed_bar(std::string label, std::size_t observed, double predicted) {
  return {std::move(label), static_cast<double>(observed),
          fmt::format("{} vs {:.1f}", observed, predicted), "ours", likely_counts(predicted)};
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
  for (const Curve& curve : curves) {
    std::string points;
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      points +=
          fmt::format("{:.1f},{:.1f} ", x(i / (curve.values.size() - 1.0)), y(curve.values[i]));
    }
    body += fmt::format("<polyline class='{}' points='{}'/>\n", curve.style, points);
  }
  return svg(title, width, kHeight, body + legend_of(curves, x.from));
}

std::string column_chart(std::string_view title, const std::vector<std::string>& labels,
                         const std::vector<Curve>& layers, double width) {
  constexpr double kHeight = 200;
  std::vector<double> tops(labels.size());
  for (const Curve& layer : layers) {
    for (std::size_t i = 0; i < tops.size(); ++i) tops[i] += layer.values[i];
  }
  const double most = std::max(*std::max_element(tops.begin(), tops.end()), 1.0);
  const double step = round_step(most / 4);
  const Axis y{0, step * std::ceil(most / step), kHeight - 26, 34};
  const Axis x{0, static_cast<double>(labels.size()), 48, width - 10};
  std::string body;
  for (int line = 0; line * step <= y.most; ++line) {
    body += svg_line(x.from, y(line * step), x.to, y(line * step), line == 0 ? "axis" : "grid");
    body += svg_text(x.from - 6, y(line * step), "end", format_number(line * step));
  }
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
    for (std::size_t i = 0; i < tops.size(); tops[i] -= layer->values[i], ++i) {
      if (layer->values[i] == 0) continue;
      body += fmt::format(
          "<rect class='{}' x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}'/>\n", layer->style,
          x(i + 0.2), y(tops[i]), x(0.6) - x(0), y(0) - y(layer->values[i]));
    }
  }
  const double room = width_of(labels.front()) + 24;
  const auto every = static_cast<std::size_t>(std::ceil(room / (x(1) - x(0))));
  for (std::size_t i = 0; i < labels.size() && x(i + 0.5) + room / 2 < width + 12; i += every) {
    body += svg_text(x(i + 0.5), kHeight - 10, "middle", labels[i]);
  }
  return svg(title, width, kHeight, body + legend_of(layers, x.from));
}

}  // namespace ueguard

#include "train/plot.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/fail.h"
#include "train/svg.h"

namespace weft::train {
namespace {

using namespace svg;

constexpr int left = 56, right = 20, top = 32, bottom = 28;
constexpr double least_value_step = 1e-12;

std::string stroke(size_t index) {
  constexpr std::string_view dashes[] = {"none", "6 3", "2 3"};
  return message("stroke='{}' stroke-dasharray='{}'", colour(index),
                 dashes[index / colour_count % std::size(dashes)]);
}

std::string band(const Series& series, const Axis& x, const Axis& y, size_t index) {
  if (std::ranges::none_of(series.points, &Point::spread)) return "";
  std::string corners;
  for (const Point& point : series.points) {
    corners += message("{:.1f},{:.1f} ", x.pixel(point.x), y.pixel(point.y + point.spread));
  }
  for (const Point& point : std::views::reverse(series.points)) {
    corners += message("{:.1f},{:.1f} ", x.pixel(point.x), y.pixel(point.y - point.spread));
  }
  return message("<polygon points='{}' fill='{}' fill-opacity='0.18'/>\n", corners, colour(index));
}

std::string line(const Series& series, const Axis& x, const Axis& y, size_t index) {
  std::string corners, dots;
  for (const Point& point : series.points) {
    corners += message("{:.1f},{:.1f} ", x.pixel(point.x), y.pixel(point.y));
    if (!series.marked && series.points.size() > 1) continue;
    dots += message(
        "<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'><title>step {:.0f}: "
        "{:.5g}</title></circle>",
        x.pixel(point.x), y.pixel(point.y), colour(index), point.x, point.y);
  }
  return message("<polyline points='{}' fill='none' stroke-width='1.5' {}/>\n{}\n", corners,
                 stroke(index), dots);
}

}  // namespace

std::vector<Point> averaged(std::vector<Point> points, size_t limit) {
  std::erase_if(points, [](const Point& point) { return !std::isfinite(point.y); });
  if (points.size() <= limit) return points;
  std::vector<Point> means(limit);
  for (size_t run = 0; run < limit; ++run) {
    const size_t first = run * points.size() / limit, end = (run + 1) * points.size() / limit;
    for (size_t i = first; i < end; ++i) {
      means[run].x += points[i].x / static_cast<double>(end - first);
      means[run].y += points[i].y / static_cast<double>(end - first);
      means[run].spread += points[i].spread / static_cast<double>(end - first);
    }
  }
  return means;
}

std::string line_plot(const std::string& title, std::vector<Series> series, int width, int height) {
  Extent steps, values;
  for (Series& one : series) {
    one.points = averaged(std::move(one.points), width / 2);
    for (const Point& point : one.points) {
      steps.add(point.x);
      values.add(point.y, point.spread);
    }
  }
  if (steps.low > steps.high) return "";
  const Axis x(steps.low, steps.high, left, width - right, 1);
  const Axis y(values.low, values.high, height - bottom, top, least_value_step);

  std::string body, lines;
  for (const double value : y.ticks()) {
    body +=
        message("<path d='M{} {:.1f}H{}' stroke='#8884'/>", left, y.pixel(value), width - right);
    body += label(left - 6, y.pixel(value) + 4, "end", message("{:.5g}", value));
  }
  for (const double value : x.ticks()) {
    body += label(x.pixel(value), height - bottom + 18, "middle", message("{:.0f}", value));
  }
  Legend legend(left, width - right, height);
  for (size_t i = 0; i < series.size(); ++i) {
    if (series[i].points.empty()) continue;
    body += band(series[i], x, y, i);
    lines += line(series[i], x, y, i);
    if (!series[i].name.empty()) legend.add(series[i].name, stroke(i));
  }
  return picture(title, width, legend.bottom(), body + lines + legend.markup());
}

std::string range_plot(const std::string& title, const std::vector<Range>& rows, RangeStyle style,
                       int width) {
  constexpr double row_height = 20, bar_height = 12;
  Extent values;
  double names_width = 0;
  for (const Range& row : rows) {
    if (std::isfinite(row.value)) values.add(row.value, row.spread);
    names_width = std::max(names_width, text_width(row.name) + 16);
  }
  if (values.low > values.high) return "";
  if (style == RangeStyle::bars) values.add(0);
  // Long names widen the picture, which a page scales down if it must.
  width = std::max(width, static_cast<int>(names_width) + width / 2);
  const Axis x(values.low, values.high, names_width, width - 2 * right, least_value_step, 3);
  const double end = top + row_height * static_cast<double>(rows.size());

  std::string body;
  for (const double value : x.ticks()) {
    body += message("<path d='M{:.1f} {}V{}' stroke='#8884'/>", x.pixel(value), top, end);
    body += label(x.pixel(value), end + 16, "middle", message("{:.5g}", value));
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& [name, value, spread] = rows[i];
    const double y = top + row_height * (static_cast<double>(i) + 0.5);
    body += label(names_width - 8, y + 4, "end", name);
    if (!std::isfinite(value)) continue;
    const bool is_bar = style == RangeStyle::bars;
    body += box(is_bar ? x.pixel(0) : x.pixel(value) - bar_height / 2, y - bar_height / 2,
                is_bar ? x.pixel(value) - x.pixel(0) : bar_height, bar_height, colour(i),
                message("{:.5g}", value));
    body += message("<path d='M{:.1f} {}H{:.1f}' stroke='currentColor'/>\n",
                    x.pixel(value - spread), y, x.pixel(value + spread));
  }
  return picture(title, width, end + bottom, body);
}

}  // namespace weft::train

#include "train/plot.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "io/text_file.h"

namespace weft::train {
namespace {

constexpr int left = 56, right = 20, top = 32, bottom = 28, legend_spacing = 96;
// Distinct to colour-blind readers.
constexpr const char* colours[] = {"#0072b2", "#e69f00"};

/// A range of values, widened to round ticks, and its place in pixels.
class Axis {
 public:
  Axis(const std::vector<Series>& all, double Point::* coordinate, double start, double end,
       double least_step)
      : start_(start), end_(end) {
    for (const Series& series : all) {
      for (const Point& point : series.points) {
        low_ = std::min(low_, point.*coordinate);
        high_ = std::max(high_, point.*coordinate);
      }
    }
    const double rough = std::max({(high_ - low_) / 5, std::abs(high_) / 1000, least_step});
    step_ = std::pow(10, std::floor(std::log10(rough)));
    step_ *= rough > 5 * step_ ? 10 : rough > 2 * step_ ? 5 : rough > step_ ? 2 : 1;
    low_ = std::floor(low_ / step_);
    high_ = std::max(low_ + 1, std::ceil(high_ / step_));
  }

  double pixel(double value) const {
    return start_ + (end_ - start_) * (value / step_ - low_) / (high_ - low_);
  }
  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int i = 0; i <= high_ - low_; ++i) values.push_back((low_ + i) * step_);
    return values;
  }

 private:
  double start_, end_, step_;
  // In steps, once constructed.
  double low_ = std::numeric_limits<double>::max(), high_ = std::numeric_limits<double>::lowest();
};

std::string label(double x, double y, std::string_view anchor, std::string_view text,
                  std::string_view colour = "currentColor") {
  return message("<text x='{:.1f}' y='{:.1f}' text-anchor='{}' fill='{}'>{}</text>\n", x, y, anchor,
                 colour, escape_markup(text));
}

std::string draw(const Series& series, const Axis& x, const Axis& y, std::string_view colour) {
  std::string corners, dots;
  for (const Point& point : series.points) {
    corners += message("{:.1f},{:.1f} ", x.pixel(point.x), y.pixel(point.y));
    if (!series.marked && series.points.size() > 1) continue;
    dots += message(
        "<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'><title>step {:.0f}: "
        "{:.5g}</title></circle>",
        x.pixel(point.x), y.pixel(point.y), colour, point.x, point.y);
  }
  return message("<polyline points='{}' fill='none' stroke='{}' stroke-width='1.5'/>\n{}\n",
                 corners, colour, dots);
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
    }
  }
  return means;
}

std::string line_plot(const std::string& title, std::vector<Series> series, int width, int height) {
  for (Series& one : series) one.points = averaged(std::move(one.points), width / 2);
  std::erase_if(series, [](const Series& one) { return one.points.empty(); });
  if (series.empty()) return "";
  const Axis x(series, &Point::x, left, width - right, 1);
  const Axis y(series, &Point::y, height - bottom, top, 1e-12);

  std::string body = "<g font-weight='bold'>" + label(left, 16, "start", title) + "</g>\n";
  for (const double value : y.ticks()) {
    body +=
        message("<path d='M{} {:.1f}H{}' stroke='#8884'/>", left, y.pixel(value), width - right);
    body += label(left - 6, y.pixel(value) + 4, "end", message("{:.5g}", value));
  }
  for (const double value : x.ticks()) {
    body += label(x.pixel(value), height - bottom + 18, "middle", message("{:.0f}", value));
  }
  for (size_t i = 0; i < series.size(); ++i) {
    const std::string_view colour = colours[i % std::size(colours)];
    const auto from_right = static_cast<double>(legend_spacing * (series.size() - 1 - i));
    body += draw(series[i], x, y, colour);
    body += label(width - right - from_right, 16, "end", series[i].name, colour);
  }
  return message("<svg viewBox='0 0 {0} {1}' width='{0}' font-size='12' role='img'>\n{2}</svg>\n",
                 width, height, body);
}

}  // namespace weft::train

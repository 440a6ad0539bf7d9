#include "train/layer_map.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "core/fail.h"
#include "train/svg.h"

namespace weft::train {
namespace {

using namespace svg;

constexpr double map_left = 64, map_right = 20, map_top = 26;

struct Cell {
  size_t index;  // among all of the grid's
  double x, y, width, height;
};

/// Gives the same steps the same column in every layer.
class Grid {
 public:
  Grid(const LayerCurves& curves, int width, double tallest_row) {
    std::set<double> steps;
    for (const auto& [layer, points] : curves) {
      layers_.push_back(layer);
      for (const Point& point : points) steps.insert(point.x);
    }
    steps_.assign(steps.begin(), steps.end());
    columns_ = std::min(steps_.size(), map_columns);
    column_width_ = (width - map_left - map_right) / static_cast<double>(columns_);
    row_height_ = std::clamp(300 / static_cast<double>(layers_.size()), 12.0, tallest_row);
  }

  size_t size() const { return layers_.size() * columns_; }
  double bottom() const { return map_top + row_height_ * static_cast<double>(layers_.size()); }

  /// Calls `draw` with each cell that has finite values, their mean, and their last step.
  void for_cells(const LayerCurves& curves,
                 const std::function<void(const Cell&, double value, double step)>& draw) const {
    for (size_t row = 0; row < layers_.size(); ++row) {
      const auto found = curves.find(layers_[row]);
      if (found == curves.end()) continue;
      std::map<size_t, std::vector<Point>> columns;
      for (const Point& point : found->second) {
        const size_t place = std::ranges::lower_bound(steps_, point.x) - steps_.begin();
        if (place < steps_.size()) columns[place * columns_ / steps_.size()].push_back(point);
      }
      for (const auto& [column, points] : columns) {
        const Cell cell{row * columns_ + column,
                        map_left + column_width_ * static_cast<double>(column), row_top(row),
                        column_width_, row_height_ - 1};
        for (const Point& mean : averaged(points, 1)) draw(cell, mean.y, points.back().x);
      }
    }
  }

  std::string labels() const {
    std::string text;
    for (size_t row = 0; row < layers_.size(); ++row) {
      text += label(map_left - 6, row_top(row) + row_height_ / 2 + 4, "end",
                    message("layer {}", layers_[row]));
    }
    text += label(map_left, bottom() + 14, "start", message("step {:.0f}", steps_.front()));
    if (columns_ == 1) return text;
    return text + label(map_left + column_width_ * static_cast<double>(columns_), bottom() + 14,
                        "end", message("{:.0f}", steps_.back()));
  }

 private:
  double row_top(size_t row) const { return bottom() - row_height_ * static_cast<double>(row + 1); }

  std::vector<int> layers_;
  std::vector<double> steps_;
  size_t columns_ = 0;
  double column_width_ = 0, row_height_ = 0;
};

/// From dark blue at 0 through green to yellow at 1, ever lighter.
std::string heat_colour(double share) {
  constexpr double stops[3][3] = {{40, 30, 110}, {30, 150, 140}, {250, 230, 60}};
  const double place = 2 * std::clamp(share, 0.0, 1.0);
  const int from = place < 1 ? 0 : 1;
  std::string text = "#";
  for (int i = 0; i < 3; ++i) {
    text +=
        message("{:02x}", std::lround(std::lerp(stops[from][i], stops[from + 1][i], place - from)));
  }
  return text;
}

std::string colour_bar(const Extent& scale, double middle, double y) {
  constexpr int shades = 12;
  constexpr double shade_width = 10, half = shades * shade_width / 2;
  std::string bar = label(middle - half - 6, y + 9, "end", message("{:.4g}", scale.low)) +
                    label(middle + half + 6, y + 9, "start", message("{:.4g}", scale.high));
  for (int i = 0; i < shades; ++i) {
    bar +=
        box(middle - half + i * shade_width, y, shade_width, 10, heat_colour(i / (shades - 1.0)));
  }
  return bar;
}

std::string crisp(std::string_view cells) {
  return message("<g shape-rendering='crispEdges'>{}</g>\n", cells);
}

}  // namespace

std::string heat_map(const std::string& title, const LayerCurves& curves, const Extent& scale,
                     int width) {
  const Grid grid(curves, width, 16);
  const double span = scale.high - scale.low;
  std::string cells;
  grid.for_cells(curves, [&](const Cell& cell, double value, double step) {
    cells += box(cell.x, cell.y, cell.width, cell.height,
                 heat_colour(span > 0 ? (value - scale.low) / span : 0.5),
                 message("step {:.0f}: {:.4g}", step, value));
  });
  if (cells.empty()) return "";
  cells += colour_bar(scale, (map_left + width - map_right) / 2, grid.bottom() + 22);
  return picture(title, width, grid.bottom() + 44, crisp(cells) + grid.labels());
}

std::string share_map(const std::string& title, const std::vector<Share>& shares, int width) {
  constexpr std::string_view colours[] = {"#0072b2", "#56b4e9", "#bbbbbb", "#e69f00", "#d55e00"};
  const Grid grid(shares.front().curves, width, 36);
  std::vector<double> filled(grid.size());
  Legend legend(map_left, width - map_right, grid.bottom() + 22);
  std::string cells;
  for (size_t i = 0; i < shares.size(); ++i) {
    const std::string_view fill = colours[i % std::size(colours)];
    legend.add(shares[i].name, message("stroke='{}'", fill));
    grid.for_cells(shares[i].curves, [&](const Cell& cell, double value, double step) {
      const double share = std::min(value, 1 - filled[cell.index]);
      if (share <= 0) return;
      filled[cell.index] += share;
      cells += box(cell.x, cell.y + cell.height * (1 - filled[cell.index]), cell.width,
                   cell.height * share, fill, message("step {:.0f}: {:.3f}", step, value));
    });
  }
  if (cells.empty()) return "";
  return picture(title, width, legend.bottom(), crisp(cells) + grid.labels() + legend.markup());
}

}  // namespace weft::train

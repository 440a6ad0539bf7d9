#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

namespace weft::train {

struct Point {
  double x = 0, y = 0;
  double spread = 0;  ///< a band reaches this far above and below
};

struct Series {
  std::string name;
  std::vector<Point> points;  ///< in order of x
  bool marked = false;        ///< each point has a dot
};

/// The least and the greatest of some values.
struct Extent {
  void add(double value, double spread = 0) {
    low = std::min(low, value - spread);
    high = std::max(high, value + spread);
  }

  double low = std::numeric_limits<double>::max(), high = std::numeric_limits<double>::lowest();
};

/// At most `limit` points, each the mean of a run of the finite ones.
std::vector<Point> averaged(std::vector<Point> points, size_t limit);

/// An <svg> element with a line for each series, over axes that fit them all. Each plot is empty if
/// it has nothing to show.
std::string line_plot(const std::string& title, std::vector<Series> series, int width, int height);

struct Range {
  std::string name;
  double value = 0;  ///< NaN leaves its row empty
  double spread = 0;
};

enum class RangeStyle { dots, bars };  ///< bars start at zero

/// A row for each range, with whiskers, in the colour that line_plot() gives that place.
std::string range_plot(const std::string& title, const std::vector<Range>& rows, RangeStyle style,
                       int width);

}  // namespace weft::train

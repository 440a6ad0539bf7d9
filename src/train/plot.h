#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace weft::train {

struct Point {
  double x = 0, y = 0;
};

struct Series {
  std::string name;
  std::vector<Point> points;  ///< in order of x
  bool marked = false;        ///< each point has a dot
};

/// At most `limit` points, each the mean of a run of the finite ones.
std::vector<Point> averaged(std::vector<Point> points, size_t limit);

/// An <svg> element with a line for each series, over axes that fit them all.
std::string line_plot(const std::string& title, std::vector<Series> series, int width, int height);

}  // namespace weft::train

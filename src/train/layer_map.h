// Plots with a row for each layer, the first at the bottom, and a column for each step.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "train/plot.h"

namespace weft::train {

/// More steps than this are averaged, to keep a page small.
inline constexpr size_t map_columns = 32;

using LayerCurves = std::map<int, std::vector<Point>>;

/// An <svg> element that shows each value as a colour on `scale`.
std::string heat_map(const std::string& title, const LayerCurves& curves, const Extent& scale,
                     int width);

struct Share {
  std::string name;
  LayerCurves curves;
};

/// The same for up to five shares that add up to 1, stacked in each cell.
std::string share_map(const std::string& title, const std::vector<Share>& shares, int width);

}  // namespace weft::train

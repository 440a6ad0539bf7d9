// The CPU transforms a tile of lines at once, with its vectors running across the lines.
#pragma once

#include "sci/fft/plan.h"
#include "sci/fft/tables.h"

namespace weft::fft {

template <class T>
constexpr int64_t tile_lines = cpu_tile_bytes / sizeof(Point<T>);

/// Each array is (points, tile_lines), and aligned for any vector.
template <class T>
struct Tile {
  const Stages<T>* stages;
  /// length + 1 points. Term k is left at stages->places[k].
  Point<T>* points;
  /// If not null, point r is first multiplied by fine[r % 2^shift] coarse[r / 2^shift].
  const Point<T>* fine;
  const Point<T>* coarse;
  int shift;
  bool twisted_source, twisted_sink;
};

void transform_tile(const Tile<float>& tile);
void transform_tile(const Tile<double>& tile);

}  // namespace weft::fft

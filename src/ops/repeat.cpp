// Ops whose result holds entries several times: repeat, tile, and padding with entries.
#include <algorithm>

#include "core/rounding.h"
#include "ops/parts.h"
#include "ops/shared.h"
#include "weft/ops/index.h"
#include "weft/ops/order.h"
#include "weft/ops/rearrange.h"
#include "weft/ops/search.h"

namespace weft {

using namespace ops;

namespace {

int64_t repeated_size(std::string_view op, int64_t size, int64_t count) {
  if (count < 0) fail<ArgumentError>(op, "a count must not be negative, but is {}", count);
  return Shape{size, count}.numel();
}

/// Copies x, seen as `source`, into `target`, which it broadcasts to; then sees that as `result`.
Tensor spread_copy(const Tensor& x, const Shape& source, const Shape& target, const Shape& result) {
  return reshape(clone(broadcast_to(reshape(x, source), target)), result);
}

/// The `width` entries that pad an axis before x, or after it.
Tensor margin(const Tensor& x, int axis, int64_t width, PadMode mode, bool before) {
  const auto end_of = [axis](const Tensor& t, bool front, int64_t count) {
    return front ? slice(t, axis, 0, count) : slice(t, axis, -count);
  };
  // The margin is the end of a repeated cycle that touches x. Only near entries can reach it.
  Tensor cycle;
  if (mode == PadMode::wrap) {
    cycle = end_of(x, !before, width);
  } else if (mode == PadMode::edge || x.size(axis) == 1) {
    cycle = end_of(x, before, 1);
  } else {
    const Tensor near = end_of(x, before, width + 1);
    const int64_t kept = near.size(axis) - (mode == PadMode::reflect ? 1 : 0);
    cycle = end_of(flip(near, {axis}), before, kept);
    if (kept < width) {
      const Tensor beyond = end_of(near, before, kept);
      cycle = before ? concat({beyond, cycle}, axis) : concat({cycle, beyond}, axis);
    }
  }
  if (cycle.size(axis) < width) {
    Shape counts = {ceil_div(width, cycle.size(axis))};
    while (counts.rank() < x.rank() - axis) counts.push_back(1);
    cycle = tile(cycle, counts);
  }
  return end_of(cycle, !before, width);
}

}  // namespace

Tensor repeat(const Tensor& x, int64_t count, int axis) {
  check_not_quantized("repeat", x.dtype());
  const int along = checked_axis("repeat", x.shape(), axis);
  Shape result = x.shape();
  result[along] = repeated_size("repeat", x.size(along), count);
  Shape source = {1, 1, 1};
  for (int i = 0; i < x.rank(); ++i) source[i <= along ? 0 : 2] *= x.size(i);
  return spread_copy(x, source, {source[0], count, source[2]}, result);
}

Tensor repeat(const Tensor& x, const Tensor& counts, int axis) {
  const int64_t length = x.size(checked_axis("repeat", x.shape(), axis));
  if (!is_integer(counts.dtype()) && counts.dtype() != DType::boolean && counts.numel() > 0) {
    fail<ArgumentError>("repeat", "counts must be integers, but are {}", describe(counts));
  }
  if (counts.rank() > 1 || (counts.numel() != length && counts.numel() != 1)) {
    fail<ShapeError>("repeat", "{} counts do not suit axis {} of {}", counts.shape(), axis,
                     x.shape());
  }
  const std::vector<int64_t> times = to(counts, Device::cpu()).to_vector<int64_t>();
  if (times.size() == 1) return repeat(x, times[0], axis);
  std::vector<int32_t> ends;
  ends.reserve(times.size());
  int64_t total = 0;
  for (const int64_t count : times) {
    if (repeated_size("repeat", 1, count) > INT32_MAX - total) {
      fail<UnsupportedError>("repeat", "the counts add up to more than i32 holds");
    }
    total += count;
    ends.push_back(static_cast<int32_t>(total));
  }
  // An entry of the result comes from the number of runs that have ended by then.
  return take(x, cumsum(count_bins(Tensor::from(ends, {length}, x.device()), total)), axis);
}

Tensor tile(const Tensor& x, const Shape& counts) {
  check_not_quantized("tile", x.dtype());
  const Tensor whole = atleast_nd(x, counts.rank());
  Shape left = counts;
  while (left.rank() < whole.rank()) left.insert(0, 1);
  // A tiled axis becomes two, which absorb the plain axes after it. One pass has room for three.
  Shape source = {1};
  Shape target = {1};
  Shape result = whole.shape();
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (left[axis] != 1 && source.rank() + 2 < Shape::max_rank) {
      result[axis] = repeated_size("tile", result[axis], left[axis]);
      source.push_back(1);
      target.push_back(std::exchange(left[axis], 1));
      source.push_back(1);
      target.push_back(1);
    }
    source[-1] *= whole.size(axis);
    target[-1] = source[-1];
  }
  const Tensor tiled = spread_copy(whole, source, target, result);
  return std::ranges::count(left, 1) == left.rank() ? tiled : tile(tiled, left);
}

Tensor pad(const Tensor& x, const std::vector<Padding>& widths, PadMode mode) {
  check_not_quantized("pad", x.dtype());
  const int first = first_padded_axis(x.shape(), widths);
  Tensor result = x;
  for (int axis = x.rank() - 1; axis >= first; --axis) {
    const auto [before, after] = widths[axis - first];
    if (before == 0 && after == 0) continue;
    if (x.size(axis) == 0) {
      fail<ShapeError>("pad", "axis {} of {} has no entries to pad with", axis, x.shape());
    }
    Tensors pieces = {result};
    if (before > 0) pieces.insert(pieces.begin(), margin(result, axis, before, mode, true));
    if (after > 0) pieces.push_back(margin(result, axis, after, mode, false));
    result = concat(pieces, axis);
  }
  return result.shape() == x.shape() ? clone(x) : result;
}

}  // namespace weft

// Reordering axes and entries, and more ways to join and to cut.
#include "weft/ops/rearrange.h"

#include <algorithm>

#include "core/rounding.h"
#include "ops/shared.h"

namespace weft {

using namespace ops;

namespace {

Shape distinct_axes(std::string_view op, const Shape& shape, const Shape& axes) {
  Shape result;
  for (const int64_t axis : axes) {
    const int index = checked_axis(op, shape, axis);
    if (std::ranges::count(result, index) > 0) {
      fail<ShapeError>(op, "{} names an axis of {} twice", axes, shape);
    }
    result.push_back(index);
  }
  return result;
}

/// A view with negative strides. Nothing but a copy within one dtype can read it.
Tensor backwards_view(const Tensor& x, const Shape& axes) {
  auto impl = std::make_shared<TensorImpl>(view::narrow(x, 0, 0, x.size(0)).impl());
  for (const int64_t entry : axes) {
    const auto axis = static_cast<int>(entry);
    impl->offset += (x.size(axis) - 1) * x.stride(axis);
    impl->strides[axis] = -x.stride(axis);
  }
  return Tensor(std::move(impl));
}

/// Copies a block for each way of taking the head or the tail of every shifted axis.
void copy_rolled(const Tensor& source, const Tensor& destination, const Shape& shifts, int axis) {
  if (axis == source.rank()) return view::copy(source, destination);
  const int64_t shift = shifts[axis];
  const int64_t rest = source.size(axis) - shift;
  copy_rolled(view::narrow(source, axis, 0, rest), view::narrow(destination, axis, shift, rest),
              shifts, axis + 1);
  if (shift == 0) return;
  copy_rolled(view::narrow(source, axis, rest, shift), view::narrow(destination, axis, 0, shift),
              shifts, axis + 1);
}

/// `shifts` has one entry an axis, from 0 to below its size.
Tensor rolled(const Tensor& x, const Shape& shifts) {
  Tensor result = ops::empty_like(x);
  copy_rolled(x, result, shifts, 0);
  return record_linear(
      "roll", x, std::move(result), [&](const Tensor& t) { return rolled(t, shifts); },
      [shifts](const Tensor& g) {
        Shape back = shifts;
        for (int axis = 0; axis < g.rank(); ++axis) {
          if (back[axis] > 0) back[axis] = g.size(axis) - back[axis];
        }
        return rolled(g, back);
      });
}

void check_piece_count(std::string_view op, int64_t count) {
  constexpr int64_t most_pieces = 1 << 24;
  if (count < 1 || count > most_pieces) {
    fail<ArgumentError>(op, "there must be 1 to {} pieces, not {}", most_pieces, count);
  }
}

Tensors each_at_least(Tensors tensors, int rank) {
  for (Tensor& x : tensors) x = atleast_nd(x, rank);
  return tensors;
}

}  // namespace

Tensor moveaxis(const Tensor& x, int source, int destination) {
  return moveaxis(x, Shape{source}, Shape{destination});
}

Tensor moveaxis(const Tensor& x, const Shape& sources, const Shape& destinations) {
  if (sources.rank() != destinations.rank()) {
    fail<ShapeError>("moveaxis", "{} and {} differ in length", sources, destinations);
  }
  const Shape from = distinct_axes("moveaxis", x.shape(), sources);
  const Shape to = distinct_axes("moveaxis", x.shape(), destinations);
  Shape order;
  int next = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto moved = static_cast<int>(std::ranges::find(to, axis) - to.begin());
    while (std::ranges::count(from, next) > 0) ++next;
    order.push_back(moved < to.rank() ? from[moved] : next++);
  }
  return permute(x, order);
}

Tensor atleast_nd(const Tensor& x, int rank) {
  Shape shape = x.shape();
  while (shape.rank() < rank) shape.insert(0, 1);
  return shape.rank() == x.rank() ? x : reshape(x, shape);
}

std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors) {
  Shape shape;
  for (const Tensor& x : tensors) shape = broadcast_shapes(shape, x.shape());
  Tensors results = tensors;
  for (Tensor& x : results) x = broadcast_to(x, shape);
  return results;
}

std::vector<Tensor> array_split(const Tensor& x, int64_t count, int axis) {
  const int64_t length = x.size(checked_axis("array_split", x.shape(), axis));
  check_piece_count("array_split", count);
  std::vector<int64_t> sizes(count, length / count);
  std::fill_n(sizes.begin(), length % count, length / count + 1);
  return split_sizes(x, sizes, axis);
}

std::vector<Tensor> split_at(const Tensor& x, const std::vector<int64_t>& positions, int axis) {
  checked_axis("split", x.shape(), axis);
  Tensors pieces;
  int64_t start = 0;
  for (const int64_t position : positions) {
    pieces.push_back(slice(x, axis, start, position));
    start = position;
  }
  pieces.push_back(slice(x, axis, start));
  return pieces;
}

std::vector<Tensor> chunk(const Tensor& x, int64_t count, int axis) {
  const int64_t length = x.size(checked_axis("chunk", x.shape(), axis));
  check_piece_count("chunk", count);
  return length == 0 ? array_split(x, count, axis) : split(x, ceil_div(length, count), axis);
}

std::vector<Tensor> unstack(const Tensor& x, int axis) {
  Tensors entries(x.size(checked_axis("unstack", x.shape(), axis)));
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = select(x, axis, static_cast<int64_t>(i));
  return entries;
}

Tensor hstack(const std::vector<Tensor>& tensors) {
  return concat(each_at_least(tensors, 1), !tensors.empty() && tensors[0].rank() > 1 ? 1 : 0);
}

Tensor vstack(const std::vector<Tensor>& tensors) { return concat(each_at_least(tensors, 2), 0); }

Tensor column_stack(const std::vector<Tensor>& tensors) {
  Tensors columns = tensors;
  for (Tensor& x : columns) {
    if (x.rank() < 2) x = reshape(x, {x.numel(), 1});
  }
  return concat(columns, 1);
}

Tensor flip(const Tensor& x, const Shape& axes) {
  check_not_quantized("flip", x.dtype());
  const Shape reversed = distinct_axes("flip", x.shape(), axes);
  Tensor result = ops::empty_like(x);
  view::copy(x.numel() > 1 ? backwards_view(x, reversed) : x, result);
  const auto again = [reversed](const Tensor& t) { return flip(t, reversed); };
  return record_linear("flip", x, std::move(result), again, again);
}

Tensor roll(const Tensor& x, int64_t shift, int axis) { return roll(x, Shape{shift}, Shape{axis}); }

Tensor roll(const Tensor& x, const Shape& shifts, const Shape& axes) {
  check_not_quantized("roll", x.dtype());
  if (shifts.rank() != axes.rank()) {
    fail<ShapeError>("roll", "shifts {} and axes {} differ in length", shifts, axes);
  }
  Shape totals;
  while (totals.rank() < x.rank()) totals.push_back(0);
  for (int i = 0; i < axes.rank(); ++i) {
    const int axis = checked_axis("roll", x.shape(), axes[i]);
    const int64_t size = std::max<int64_t>(x.size(axis), 1);
    totals[axis] = (totals[axis] + shifts[i] % size + size) % size;
  }
  return rolled(x, totals);
}

Tensor rot90(const Tensor& x, int64_t turns, int first, int second) {
  distinct_axes("rot90", x.shape(), {first, second});
  const int64_t quarters = (turns % 4 + 4) % 4;
  if (quarters % 2 == 0) return flip(x, quarters == 0 ? Shape() : Shape{first, second});
  return transpose(flip(x, {quarters == 1 ? second : first}), first, second);
}

Tensor diff(const Tensor& x, int64_t order, int axis) {
  const int64_t length = x.size(checked_axis("diff", x.shape(), axis));
  if (order < 0) fail<ArgumentError>("diff", "the order must not be negative, but is {}", order);
  if (order >= length) return slice(x, axis, 0, 0);
  Tensor result = x;
  for (int64_t pass = 0; pass < order; ++pass) {
    const Tensor later = slice(result, axis, 1);
    const Tensor earlier = slice(result, axis, 0, -1);
    result = x.dtype() == DType::boolean ? later != earlier : later - earlier;
  }
  return result;
}

}  // namespace weft

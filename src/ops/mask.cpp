#include "weft/ops/mask.h"

#include "core/index_kernel_args.h"
#include "ops/places.h"
#include "ops/truth.h"

namespace weft {

using namespace ops;

namespace {

/// (rank, count) i32, with the mask taken in the given shape.
Tensor true_coordinates(std::string_view op, const Tensor& x, const Shape& shape) {
  if (x.numel() > INT32_MAX) {
    fail<UnsupportedError>(op, "{} elements are more than i32 counts", x.numel());
  }
  const Tensor mask = view::reshape(view::contiguous(truth_of(op, x)), shape);
  const auto count = sum(mask).item<int64_t>();
  Tensor coordinates = Tensor::empty({shape.rank(), count}, DType::i32, x.device());
  if (coordinates.numel() > 0) backend_of(x).compact({mask, coordinates});
  return coordinates;
}

/// The entries of an axis at which a mask, taken as a vector, is true.
Places entries_under(std::string_view op, const Tensor& x, int axis, const Tensor& mask) {
  const Tensor found = view::select(true_coordinates(op, mask, {mask.numel()}), 0, 0);
  if (mask.numel() > x.size(axis)) check_index_range(found, x.size(axis));
  Places places = entries_of_axis(op, x.shape(), axis, narrow_indices(op, found, x.device()));
  places.layout.distinct = true;
  return places;
}

Tensor mask_over(std::string_view op, const Tensor& x, const Tensor& mask) {
  if (!broadcasts_to(mask.shape(), x.shape())) {
    fail<ShapeError>(op, "a mask of shape {} does not broadcast to {}", mask.shape(), x.shape());
  }
  return view::broadcast(mask, x.shape());
}

}  // namespace

Tensor flatnonzero(const Tensor& x) {
  return view::select(true_coordinates("flatnonzero", x, {x.numel()}), 0, 0);
}

std::vector<Tensor> nonzero(const Tensor& x) {
  if (x.rank() == 0) fail<ShapeError>("nonzero", "a tensor without axes has no coordinates");
  const Tensor coordinates = true_coordinates("nonzero", x, x.shape());
  Tensors rows;
  rows.reserve(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) rows.push_back(view::select(coordinates, 0, axis));
  return rows;
}

Tensor argwhere(const Tensor& x) {
  return view::transpose(true_coordinates("argwhere", x, x.shape()));
}

Tensor count_nonzero(const Tensor& x, const Axes& axes, bool keepdims) {
  return sum(truth_of("count_nonzero", x), axes, keepdims);
}

Tensor masked_select(const Tensor& x, const Tensor& mask) {
  const Shape shape = broadcast_shapes(x.shape(), mask.shape());
  const Tensor flat = reshape(broadcast_to(x, shape), {shape.numel()});
  return read_places(flat, entries_under("masked_select", flat, 0, view::broadcast(mask, shape)));
}

Tensor compress(const Tensor& condition, const Tensor& x, int axis) {
  if (condition.rank() != 1) {
    fail<ShapeError>("compress", "the condition must be a vector, not {}", condition.shape());
  }
  return read_places(
      x, entries_under("compress", x, checked_axis("compress", x.shape(), axis), condition));
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value) {
  constexpr std::string_view op = "masked_fill";
  const Tensor filler = values_like(op, x, value);
  if (!broadcasts_to(filler.shape(), x.shape())) {
    fail<ShapeError>(op, "{} does not broadcast to {}", filler.shape(), x.shape());
  }
  const Tensor flags = mask.device().is_cpu() ? to(truth_of(op, mask), x.device()) : mask;
  return where(mask_over(op, x, flags), filler, x);
}

Tensor masked_scatter(const Tensor& x, const Tensor& mask, const Tensor& source) {
  constexpr std::string_view op = "masked_scatter";
  const Tensor flat = reshape(x, {x.numel()});
  const Places places = entries_under(op, flat, 0, mask_over(op, x, mask));
  const int64_t count = places.layout.chosen[0];
  if (source.numel() < count) {
    fail<ShapeError>(op, "the mask has {} places, and the source only {} elements", count,
                     source.numel());
  }
  const Tensor values = slice(reshape(source, {source.numel()}), 0, 0, count);
  return reshape(write_places(flat, places, values, Combine::replace), x.shape());
}

}  // namespace weft

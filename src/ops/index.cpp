// Indexing along one axis.
#include "weft/ops/index.h"

#include "ops/places.h"

namespace weft {

using namespace ops;

namespace {

Places whole_entries(std::string_view op, const Tensor& x, int axis, const Tensor& indices) {
  const int along = checked_axis(op, x.shape(), axis);
  return entries_of_axis(op, x.shape(), along,
                         axis_indices(op, indices, x.size(along), x.device()));
}

/// How the other axes of the indices must compare with x's.
enum class OtherAxes { no_longer, broadcast_both, broadcast_to_x };

Places single_elements(std::string_view op, const Tensor& x, int axis, const Tensor& indices,
                       OtherAxes rule) {
  const int along = checked_axis(op, x.shape(), axis);
  Places places = {{.op = op, .indexed = {along}},
                   {axis_indices(op, indices, x.size(along), x.device())}};
  if (indices.rank() != x.rank()) {
    fail<ShapeError>(op, "the indices, {}, must have as many axes as {}", indices.shape(),
                     x.shape());
  }
  for (int other = 0; other < x.rank(); ++other) {
    const int64_t count = indices.size(other);
    const int64_t size = x.size(other);
    const bool broadcasts = rule != OtherAxes::no_longer;
    if (other == along || (rule == OtherAxes::broadcast_both && size == 1)) {
      places.layout.add_axis(count, PlaceLayout::no_axis);
    } else if (broadcasts ? count == size || count == 1 : count <= size) {
      places.layout.add_axis(broadcasts ? size : count, other);
    } else {
      fail<ShapeError>(op, "the indices, {}, do not fit {} along axis {}", indices.shape(),
                       x.shape(), other);
    }
  }
  return places;
}

Tensor scatter_with(std::string_view op, const Tensor& x, int axis, const Tensor& indices,
                    Operand values, Combine combine, bool include_self = true) {
  const Places places = single_elements(op, x, axis, indices, OtherAxes::no_longer);
  Tensor& source = values.tensor;
  for (int i = 0; source.defined() && source.rank() == x.rank() && i < x.rank(); ++i) {
    if (source.size(i) > indices.size(i)) source = slice(source, i, 0, indices.size(i));
  }
  return write_places(x, places, values, combine, include_self);
}

}  // namespace

Tensor take(const Tensor& x, const Tensor& indices, int axis) {
  return read_places(x, whole_entries("take", x, axis, indices));
}

Tensor take(const Tensor& x, const Tensor& indices) {
  return take(reshape(x, {x.numel()}), indices, 0);
}

Tensor index_select(const Tensor& x, int axis, const Tensor& indices) {
  if (indices.rank() > 1) {
    fail<ShapeError>("index_select", "the indices must be a vector, not {}", indices.shape());
  }
  return read_places(x,
                     whole_entries("index_select", x, axis, reshape(indices, {indices.numel()})));
}

Tensor take_along_axis(const Tensor& x, const Tensor& indices, int axis) {
  return read_places(
      x, single_elements("take_along_axis", x, axis, indices, OtherAxes::broadcast_both));
}

Tensor gather(const Tensor& x, int axis, const Tensor& indices) {
  return read_places(x, single_elements("gather", x, axis, indices, OtherAxes::no_longer));
}

Tensor put_along_axis(const Tensor& x, const Tensor& indices, const Operand& values, int axis) {
  return write_places(
      x, single_elements("put_along_axis", x, axis, indices, OtherAxes::broadcast_to_x), values,
      Combine::replace);
}

Tensor scatter(const Tensor& x, int axis, const Tensor& indices, const Operand& values) {
  return scatter_with("scatter", x, axis, indices, values, Combine::replace);
}

Tensor scatter_add(const Tensor& x, int axis, const Tensor& indices, const Operand& values) {
  return scatter_with("scatter_add", x, axis, indices, values, Combine::sum);
}

Tensor scatter_reduce(const Tensor& x, int axis, const Tensor& indices, const Operand& values,
                      Combine combine, bool include_self) {
  return scatter_with("scatter_reduce", x, axis, indices, values, combine, include_self);
}

Tensor index_add(const Tensor& x, int axis, const Tensor& indices, const Operand& values) {
  return write_places(x, whole_entries("index_add", x, axis, indices), values, Combine::sum);
}

Tensor index_reduce(const Tensor& x, int axis, const Tensor& indices, const Operand& values,
                    Combine combine, bool include_self) {
  return write_places(x, whole_entries("index_reduce", x, axis, indices), values, combine,
                      include_self);
}

}  // namespace weft

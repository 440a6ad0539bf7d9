#include "weft/ops/diagonals.h"

#include <algorithm>
#include <cstdlib>

#include "ops/parts.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/grids.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

Part diagonal_part(std::string_view op, const Shape& shape, int64_t offset, int first, int second) {
  const int down = checked_axis(op, shape, first);
  const int across = checked_axis(op, shape, second);
  if (down == across) fail<ShapeError>(op, "axes {} and {} of {} are one", first, second, shape);
  const int64_t top = -std::clamp<int64_t>(offset, -shape[down], 0);
  const int64_t left = std::clamp<int64_t>(offset, 0, shape[across]);
  const int64_t length = std::min(shape[down] - top, shape[across] - left);
  const auto diagonal_view = [=](const Tensor& t) {
    Shape sizes = t.shape();
    Shape strides = t.strides();
    for (const int axis : {std::max(down, across), std::min(down, across)}) {
      sizes.erase(axis);
      strides.erase(axis);
    }
    sizes.push_back(length);
    strides.push_back(t.stride(down) + t.stride(across));
    const int64_t corner = sizes.numel() > 0 ? top * t.stride(down) + left * t.stride(across) : 0;
    return view::strided(t, sizes, strides, t.offset() + corner);
  };
  return {op, diagonal_view};
}

/// Which entries of x's matrices lie on or below a diagonal.
Tensor lower_mask(std::string_view op, const Tensor& x, int64_t offset) {
  check_not_quantized(op, x.dtype());
  if (x.rank() < 2) fail<ShapeError>(op, "it needs matrices, not a tensor of shape {}", x.shape());
  return tri(x.size(-2), x.size(-1), offset, DType::boolean, x.device());
}

}  // namespace

Tensor diagonal(const Tensor& x, int64_t offset, int first, int second) {
  check_not_quantized("diagonal", x.dtype());
  return take_part(x, diagonal_part("diagonal", x.shape(), offset, first, second));
}

Tensor diag_embed(const Tensor& x, int64_t offset, int first, int second) {
  if (x.rank() == 0) fail<ShapeError>("diag_embed", "the diagonal needs an axis");
  if (offset < -INT32_MAX || offset > INT32_MAX) {
    fail<ArgumentError>("diag_embed", "the offset {} makes too large a matrix", offset);
  }
  Shape whole = x.shape();
  whole.push_back(1);
  const int down = checked_axis("diag_embed", whole, first);
  const int across = checked_axis("diag_embed", whole, second);
  for (int axis = 0, next = 0; axis < whole.rank(); ++axis) {
    whole[axis] = axis == down || axis == across ? x.size(-1) + std::abs(offset) : x.size(next++);
  }
  return place_part(x, diagonal_part("diag_embed", whole, offset, first, second), whole);
}

Tensor diag(const Tensor& x, int64_t offset) {
  if (x.rank() != 1 && x.rank() != 2) {
    fail<ShapeError>("diag", "it needs a vector or a matrix, not a tensor of shape {}", x.shape());
  }
  return x.rank() == 1 ? diag_embed(x, offset) : diagonal(x, offset);
}

Tensor diagflat(const Tensor& x, int64_t offset) { return diag_embed(flatten(x), offset); }

Tensor trace(const Tensor& x, int64_t offset, int first, int second) {
  check_not_quantized("trace", x.dtype());
  return sum(take_part(x, diagonal_part("trace", x.shape(), offset, first, second)), -1);
}

Tensor triu(const Tensor& x, int64_t offset) {
  const Tensor dropped = lower_mask("triu", x, std::max(offset, -INT64_MAX) - 1);
  return where(dropped, zeros({}, x.dtype(), x.device()), x);
}

Tensor tril(const Tensor& x, int64_t offset) {
  const Tensor kept = lower_mask("tril", x, offset);
  return where(kept, x, zeros({}, x.dtype(), x.device()));
}

}  // namespace weft

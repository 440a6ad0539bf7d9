#include "weft/sci/norms.h"

#include <cmath>
#include <limits>

#include "sci/linalg/matrices.h"
#include "weft/ops/rearrange.h"

namespace weft::linalg {

using namespace dense;

namespace {

/// Of magnitudes, so the largest of none is 0.
Tensor extreme_magnitude(const Tensor& sizes, bool largest, const Axes& axes, bool keepdims) {
  if (!largest) return min(sizes, axes, keepdims);
  return sizes.numel() == 0 ? sum(sizes, axes, keepdims) : max(sizes, axes, keepdims);
}

/// x to a power, with a gradient of 0 at 0, where a norm has a corner.
Tensor power_with_corner(const Tensor& x, double power) {
  if (!autograd::is_tracked(x)) return pow(x, power);
  const Tensor is_zero = x == 0;
  return where(is_zero, std::pow(0.0, power), pow(where(is_zero, 1, x), power));
}

Tensor power_norm(const Tensor& sizes, double order, const Axes& axes, bool keepdims) {
  if (sizes.numel() == 0) return power_with_corner(sum(sizes, axes, keepdims), 1 / order);
  // Between these bounds, a GPU can divide by it.
  const double bound = sizes.dtype() == DType::f64 ? 0x1p1022 : 0x1p126;
  const Tensor scale =
      clamp(extreme_magnitude(detach(sizes), order > 0, axes, true), 1 / bound, bound);
  const Tensor total = sum(power_with_corner(sizes / scale, order), axes, keepdims);
  return power_with_corner(total, 1 / order) * reshape(scale, total.shape());
}

/// Norms of narrow floats keep their dtype.
Tensor in_dtype_of(const Tensor& x, const Tensor& result) {
  return is_floating(x.dtype()) ? cast(result, x.dtype()) : result;
}

Tensor working_matrix_norm(const Tensor& a, const NormOrder& order) {
  if (order == NormOrder(NamedNorm::frobenius)) return vector_norm(a, 2, {-2, -1});
  if (order == NormOrder(NamedNorm::nuclear)) return sum(svdvals(a), -1);
  const double number = std::get<double>(order);
  if (std::abs(number) == 2) return extreme_magnitude(svdvals(a), number > 0, -1, false);
  if (std::abs(number) != 1 && !std::isinf(number)) {
    fail<ArgumentError>("norm", "a matrix has no norm of order {}", number);
  }
  return extreme_magnitude(sum(abs(a), std::isinf(number) ? -1 : -2), number > 0, -1, false);
}

}  // namespace

Tensor vector_norm(const Tensor& x, double order, const Axes& axes, bool keepdims) {
  if (std::isnan(order)) fail<ArgumentError>("norm", "the order is NaN");
  const Tensor entries = as_working_type("norm", x);
  if (order == 2 && x.numel() > 0) return in_dtype_of(x, euclidean_norm(entries, axes, keepdims));
  const Tensor sizes = abs(entries);
  if (order == 0) return in_dtype_of(x, sum(cast(sizes != 0, sizes.dtype()), axes, keepdims));
  if (order == 1) return in_dtype_of(x, sum(sizes, axes, keepdims));
  if (std::isinf(order)) return in_dtype_of(x, extreme_magnitude(sizes, order > 0, axes, keepdims));
  return in_dtype_of(x, power_norm(sizes, order, axes, keepdims));
}

Tensor matrix_norm(const Tensor& a, const NormOrder& order, bool keepdims) {
  const Tensor result = in_dtype_of(a, working_matrix_norm(as_matrices("norm", a), order));
  return keepdims ? reshape(result, batch_and(a, {1, 1})) : result;
}

Tensor norm(const Tensor& x, const std::optional<NormOrder>& order, const Axes& axes,
            bool keepdims) {
  const int count = axes.list ? axes.list->rank() : x.rank();
  if (!order && (!axes.list || count == 1 || count == 2)) return vector_norm(x, 2, axes, keepdims);
  if (count == 1) {
    const double* number = std::get_if<double>(&*order);
    if (number == nullptr) fail<ArgumentError>("norm", "a vector's order is a number, not a name");
    return vector_norm(x, *number, axes, keepdims);
  }
  if (count != 2) fail<ShapeError>("norm", "it takes one axis or two, not {}", count);
  const Shape both = axes.list.value_or(Shape{0, 1});
  const int rows = ops::checked_axis("norm", x.shape(), both[0]);
  const int columns = ops::checked_axis("norm", x.shape(), both[1]);
  if (rows == columns) fail<ShapeError>("norm", "axis {} is given twice", rows);
  const Tensor result = matrix_norm(moveaxis(x, Shape{rows, columns}, Shape{-2, -1}), *order);
  Shape kept = x.shape();
  kept[rows] = kept[columns] = 1;
  return keepdims ? reshape(result, kept) : result;
}

Tensor cond(const Tensor& a, const NormOrder& order) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Tensor matrices = as_matrices("cond", a);
  if (shorter_side(a) == 0) fail<ShapeError>("cond", "a matrix of {} has no entries", a.shape());
  if (order == NormOrder(2.0) || order == NormOrder(-2.0)) {
    const Tensor s = svdvals(matrices);
    const Tensor above = select(s, -1, order == NormOrder(2.0) ? 0 : -1);
    const Tensor below = select(s, -1, order == NormOrder(2.0) ? -1 : 0);
    return where(below == 0, infinity, above / below);
  }
  const Attempt inverse = inv_ex(as_square_matrices("cond", matrices));
  const Tensor failed = reshape(inverse.info, batch_and(a, {1, 1}));
  const Tensor product =
      matrix_norm(matrices, order) * matrix_norm(where(failed, 0, inverse.value), order);
  return where(inverse.info > 0, infinity, product);
}

}  // namespace weft::linalg

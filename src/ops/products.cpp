#include "weft/ops/products.h"

#include <algorithm>

#include "ops/contraction.h"
#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/linear.h"
#include "weft/ops/rearrange.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

DType ops::product_dtype(DType dtype) {
  return is_integer(dtype) && byte_size(dtype) < 4 ? DType::i32 : dtype;
}

Tensor ops::sum_or_any(const Tensor& x, const Shape& axes) {
  const Tensor total = sum(x, axes);
  return x.dtype() == DType::boolean ? total != 0 : total;
}

Tensor ops::sum_of_products(const Tensor& a, const Tensor& b) {
  const DType dtype = product_dtype(promote(a.dtype(), b.dtype()));
  const DType wide = is_floating(dtype) ? compute_dtype(dtype) : dtype;
  return cast(sum_or_any(cast(a, wide) * b, {-1}), dtype);
}

namespace {

void check_factors(std::string_view op, const Tensor& a, const Tensor& b) {
  check_device(op, a, b);
  check_not_quantized(op, a.dtype());
  check_not_quantized(op, b.dtype());
}

/// Throws unless the axes before the last `core` broadcast.
void check_batches(std::string_view op, const Tensor& a, const Tensor& b, int core) {
  for (int axis = -std::min(a.rank(), b.rank()); axis < -core; ++axis) {
    if (a.size(axis) != b.size(axis) && a.size(axis) != 1 && b.size(axis) != 1) {
      fail<ShapeError>(op, "the other axes of {} and {} do not broadcast", a.shape(), b.shape());
    }
  }
}

/// x as a matrix with a column for each entry of the summed axes. Appends the others' sizes.
Tensor rows_over(std::string_view op, const Tensor& x, const Shape& summed, Shape& result) {
  Shape last;
  int64_t depth = 1;
  for (const int64_t axis : summed) {
    depth *= x.size(checked_axis(op, x.shape(), axis));
    last.push_back(last.rank() - summed.rank());
  }
  const Tensor moved = moveaxis(x, summed, last);
  int64_t rows = 1;
  for (int axis = 0; axis < x.rank() - summed.rank(); ++axis) {
    rows *= moved.size(axis);
    result.push_back(moved.size(axis));
  }
  return reshape(moved, {rows, depth});
}

Tensor contract_axes(std::string_view op, const Tensor& a, const Tensor& b, const Shape& a_axes,
                     const Shape& b_axes) {
  check_factors(op, a, b);
  bool matches = a_axes.rank() == b_axes.rank();
  for (int i = 0; matches && i < a_axes.rank(); ++i) {
    matches = a.size(checked_axis(op, a.shape(), a_axes[i])) ==
              b.size(checked_axis(op, b.shape(), b_axes[i]));
  }
  if (!matches) {
    fail<ShapeError>(op, "axes {} of {} do not match axes {} of {}", a_axes, a.shape(), b_axes,
                     b.shape());
  }
  Shape shape;
  const Tensor left = rows_over(op, a, a_axes, shape);
  const Tensor right = rows_over(op, b, b_axes, shape);
  return reshape(shape.numel() == 1 ? sum_of_products(left, right) : matmul(left, transpose(right)),
                 shape);
}

/// The cheapest way to bracket a chain of matrices.
class MatrixChain {
 public:
  explicit MatrixChain(const Tensors& matrices)
      : matrices_(matrices), best_(matrices.size() * matrices.size()) {
    for (size_t span = 1; span < matrices.size(); ++span) {
      for (size_t first = 0; first + span < matrices.size(); ++first) plan(first, first + span);
    }
  }

  Tensor product(size_t first, size_t last) {
    if (first == last) return matrices_[first];
    const size_t cut = best(first, last).cut;
    return dot(product(first, cut), product(cut + 1, last));
  }

 private:
  struct Bracketing {
    double cost = 0;
    size_t cut = 0;  // the last matrix on the left
  };

  Bracketing& best(size_t first, size_t last) { return best_[first * matrices_.size() + last]; }

  void plan(size_t first, size_t last) {
    const auto size = [&](size_t i, int axis) {
      return static_cast<double>(matrices_[i].rank() == 1 ? 1 : matrices_[i].size(axis));
    };
    for (size_t cut = first; cut < last; ++cut) {
      const double cost =
          best(first, cut).cost + best(cut + 1, last).cost +
          size(first, 0) * static_cast<double>(matrices_[cut].size(-1)) * size(last, 1);
      if (cut == first || cost < best(first, last).cost) best(first, last) = {cost, cut};
    }
  }

  const Tensors& matrices_;
  std::vector<Bracketing> best_;
};

}  // namespace

Tensor dot(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) return a * b;
  return contract_axes("dot", a, b, {-1}, {b.rank() == 1 ? -1 : -2});
}

Tensor vdot(const Tensor& a, const Tensor& b) {
  return contract_axes("vdot", conj(flatten(a)), flatten(b), {0}, {0});
}

Tensor vecdot(const Tensor& a, const Tensor& b, int axis) {
  check_factors("vecdot", a, b);
  const Tensor left = moveaxis(a, checked_axis("vecdot", a.shape(), axis), -1);
  const Tensor right = moveaxis(b, checked_axis("vecdot", b.shape(), axis), -1);
  if (left.size(-1) != right.size(-1)) {
    fail<ShapeError>("vecdot", "{} and {} differ along axis {}", a.shape(), b.shape(), axis);
  }
  check_batches("vecdot", left, right, 1);
  return sum_of_products(conj(left), right);
}

Tensor inner(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) return a * b;
  return contract_axes("inner", a, b, {-1}, {-1});
}

Tensor outer(const Tensor& a, const Tensor& b) {
  check_factors("outer", a, b);
  return unsqueeze(flatten(a), 1) * flatten(b);
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Shape& a_axes, const Shape& b_axes) {
  return contract_axes("tensordot", a, b, a_axes, b_axes);
}

Tensor tensordot(const Tensor& a, const Tensor& b, int count) {
  if (count < 0 || count > std::min(a.rank(), b.rank())) {
    fail<ShapeError>("tensordot", "{} and {} cannot share {} axes", a.shape(), b.shape(), count);
  }
  Shape a_axes;
  Shape b_axes;
  for (int i = 0; i < count; ++i) {
    a_axes.push_back(i - count);
    b_axes.push_back(i);
  }
  return tensordot(a, b, a_axes, b_axes);
}

Tensor cross(const Tensor& a, const Tensor& b, int axis) {
  check_factors("cross", a, b);
  const DType dtype = promote(a.dtype(), b.dtype());
  if (dtype == DType::boolean) fail<ArgumentError>("cross", "it needs numbers, not {}", dtype);
  const DType wide = is_floating(dtype) ? compute_dtype(dtype) : dtype;
  const Tensor u = moveaxis(cast(a, wide), checked_axis("cross", a.shape(), axis), -1);
  const Tensor v = moveaxis(cast(b, wide), checked_axis("cross", b.shape(), axis), -1);
  if (u.size(-1) != 3 || v.size(-1) != 3) {
    fail<ShapeError>("cross", "axis {} of {} and {} must have size 3", axis, a.shape(), b.shape());
  }
  check_batches("cross", u, v, 1);
  const Tensors us = unstack(u, -1);
  const Tensors vs = unstack(v, -1);
  const auto minor_of = [&](int i, int j) { return us[i] * vs[j] - us[j] * vs[i]; };
  return cast(stack({minor_of(1, 2), minor_of(2, 0), minor_of(0, 1)}, axis), dtype);
}

Tensor multi_dot(const std::vector<Tensor>& matrices) {
  if (matrices.size() < 2) fail<ArgumentError>("multi_dot", "it needs at least two tensors");
  if (matrices.size() == 2) return dot(matrices[0], matrices[1]);
  for (size_t i = 0; i < matrices.size(); ++i) {
    const Tensor& x = matrices[i];
    const bool is_end = i == 0 || i + 1 == matrices.size();
    if (x.rank() != 2 && !(is_end && x.rank() == 1)) {
      fail<ShapeError>("multi_dot", "tensor {}, of shape {}, is not a matrix", i, x.shape());
    }
    if (i > 0 && matrices[i - 1].size(-1) != x.size(0)) {
      fail<ShapeError>("multi_dot", "inner sizes differ before tensor {}: {} and {}", i,
                       matrices[i - 1].shape(), x.shape());
    }
  }
  return MatrixChain(matrices).product(0, matrices.size() - 1);
}

Tensor kron(const Tensor& a, const Tensor& b) {
  check_factors("kron", a, b);
  Tensor left = atleast_nd(a, b.rank());
  const Tensor right = atleast_nd(b, a.rank());
  Shape shape = left.shape();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape[axis] = Shape{shape[axis], right.size(axis)}.numel();
  }
  if (2 * shape.rank() >= Shape::max_rank) {  // no room for two axes each
    const Tensor tiled = tile(right, left.shape());
    for (int axis = 0; axis < shape.rank(); ++axis) left = repeat(left, right.size(axis), axis);
    return left * tiled;
  }
  Shape slow;
  Shape fast;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    for (const int64_t size : {left.size(axis), int64_t{1}}) slow.push_back(size);
    for (const int64_t size : {int64_t{1}, right.size(axis)}) fast.push_back(size);
  }
  return reshape(reshape(left, slow) * reshape(right, fast), shape);
}

Tensor khatri_rao(const Tensor& a, const Tensor& b) {
  check_factors("khatri_rao", a, b);
  if (a.rank() < 2 || b.rank() < 2 || a.size(-1) != b.size(-1)) {
    fail<ShapeError>("khatri_rao", "{} and {} must be matrices with equally many columns",
                     a.shape(), b.shape());
  }
  check_batches("khatri_rao", a, b, 2);
  return flatten(unsqueeze(a, -2) * unsqueeze(b, -3), -3, -2);
}

}  // namespace weft

// Products of a sparse matrix and a dense one, and their derivatives.
#include "ops/shared.h"
#include "sci/sparse/kernels.h"
#include "weft/ops/complex.h"
#include "weft/ops/index.h"
#include "weft/ops/reduce.h"

namespace weft::sparse {
namespace {

/// x and y are contiguous matrices of one dtype.
void multiply_into(const Matrix& a, const Tensor& x, const Tensor& y) {
  const Pattern& pattern = *a.pattern();
  const bool on_cpu = a.device().is_cpu();
  const bool halves = a.dtype() == DType::f16 || a.dtype() == DType::bf16;
  Tensor values = view::contiguous(detach(a.values()), halves && !on_cpu ? a.dtype() : y.dtype());
  if (on_cpu && !(pattern.is_compressed() && a.row_axis() == 0)) {
    ScatteredProduct kernel{.rows = a.row_indices(), .values = values, .x = x, .y = y};
    if (pattern.is_compressed()) {
      kernel.column_starts = pattern.grouping(0).starts;
    } else {
      kernel.columns = a.column_indices();
    }
    return kernel.on_cpu();
  }
  const auto& [starts, columns, order] = pattern.grouping(a.row_axis());
  if (order.defined()) values = take(values, order);
  const Tiles* tiles =
      on_cpu ? nullptr : &pattern.tiles(a.row_axis(), GroupedProduct::tile_steps(y));
  sci::run_kernel(a.device(), GroupedProduct{starts, columns, values, x, y, tiles});
}

/// The gradient of the stored values: g xᴴ at a's entries, a bounded number at a time.
Tensor sampled_product(const Pattern& pattern, int row_axis, const Tensor& g, const Tensor& x) {
  const int64_t chunk = std::max<int64_t>((1 << 24) / std::max<int64_t>(x.size(1), 1), 1);
  const Tensor conjugate = weft::conj(x);
  std::vector<Tensor> parts;
  for (int64_t start = 0; start == 0 || start < pattern.entries(); start += chunk) {
    const auto rows_of = [&](const Tensor& matrix, int axis) {
      return ops::widened(
          take(matrix, slice(pattern.coordinates(axis), 0, start, start + chunk), 0));
    };
    parts.push_back(weft::sum(rows_of(g, row_axis) * rows_of(conjugate, 1 - row_axis), 1));
  }
  return parts.size() == 1 ? parts[0] : concat(parts);
}

/// a x, for a matrix x. Both are complex, or neither is.
Tensor product_of_like_kinds(const Matrix& a, const Tensor& x) {
  const DType dtype = promote(a.dtype(), x.dtype());
  const Tensor y = Tensor::empty({a.rows(), x.size(1)}, compute_dtype(dtype), x.device());
  if (a.nnz() == 0 || y.numel() == 0) {
    view::fill(y, 0);
  } else {
    multiply_into(a, view::contiguous(x, y.dtype()), y);
  }
  Tensor result = view::contiguous(y, dtype);
  if (!ops::any_tracked(a.values(), x)) return result;

  const auto backward = [pattern = a.pattern(), axis = a.row_axis()](ops::Backward& pass) {
    if (pass.wants(0))
      pass.give(0, sampled_product(*pattern, axis, pass.gradient(), pass.saved(1)));
    if (!pass.wants(1)) return;
    const Matrix flipped(Format::coo, pattern, 1 - axis, weft::conj(pass.saved(0)));
    pass.give(1, product_of_like_kinds(flipped, pass.gradient()));
  };
  const auto tangent = [&](const ops::Tensors& t) {
    return autograd::combine(t[0].defined() ? product_of_like_kinds(a.with_values(t[0]), x) : t[0],
                             t[1].defined() ? product_of_like_kinds(a, t[1]) : t[1], dtype);
  };
  const ops::Tensors saved = {ops::needs_grad(x) ? a.values() : Tensor(),
                              ops::needs_grad(a.values()) ? x : Tensor()};
  return ops::record(result, {"sparse matmul", {a.values(), x}, saved, backward, tangent});
}

Tensor product_with_matrix(const Matrix& a, const Tensor& x) {
  if (is_complex(a.dtype()) == is_complex(x.dtype())) return product_of_like_kinds(a, x);
  if (is_complex(a.dtype()))
    return product_of_like_kinds(a, cast(x, promote(a.dtype(), x.dtype())));
  // A real matrix multiplies the real and the imaginary parts as columns of their own.
  const Tensor parts = reshape(view_as_real(x), {x.size(0), 2 * x.size(1)});
  return view_as_complex(reshape(product_of_like_kinds(a, parts), {a.rows(), x.size(1), 2}));
}

void check_dense_factor(const Matrix& a, const Tensor& x, bool x_is_first) {
  ops::check_device("matmul", a.values(), x);
  ops::check_not_quantized("matmul", x.dtype());
  const bool fits = x_is_first ? x.rank() >= 1 && x.size(-1) == a.rows()
                               : (x.rank() == 1 || x.rank() == 2) && x.size(0) == a.columns();
  if (!fits) {
    fail<ShapeError>("matmul", "{} and {} do not fit a sparse product",
                     x_is_first ? x.shape() : a.shape(), x_is_first ? a.shape() : x.shape());
  }
}

}  // namespace

Tensor matmul(const Matrix& a, const Tensor& x) {
  check_dense_factor(a, x, false);
  if (x.rank() == 2) return product_with_matrix(a, x);
  return squeeze(product_with_matrix(a, unsqueeze(x, 1)), 1);
}

Tensor matmul(const Tensor& x, const Matrix& a) {
  check_dense_factor(a, x, true);
  Shape shape = ops::leading_shape(x);
  const Tensor rows = reshape(x, {shape.numel(), a.rows()});
  shape.push_back(a.columns());
  return reshape(weft::transpose(product_with_matrix(transpose(a), weft::transpose(rows))), shape);
}

}  // namespace weft::sparse

// Sums, extremes and norms of sparse matrices.
#include <cmath>

#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/index.h"
#include "weft/ops/reduce.h"
#include "weft/sci/sparse.h"

namespace weft::sparse {
namespace {

/// `a` turned so that reducing an axis means reducing each row.
Matrix as_reduced_rows(std::string_view op, const Matrix& a, int axis) {
  return ops::checked_axis(op, a.shape(), axis) == 1 ? a : transpose(a);
}

/// Integers as f32, and narrow floats widened.
DType averaging_dtype(DType dtype) {
  return is_floating(dtype) || is_complex(dtype) ? compute_dtype(dtype) : DType::f32;
}

Matrix magnitudes_of(const Matrix& a) { return abs(cast(a, averaging_dtype(a.dtype()))); }

/// A result that was computed in averaging_dtype, as narrow as a's values were.
Tensor in_precision_of(const Matrix& a, const Tensor& result) {
  return is_floating(a.dtype()) ? cast(result, a.dtype()) : result;
}

Tensor count_in_rows(const Matrix& a) {
  return sum(a.with_values(ones({a.nnz()}, DType::i32, a.device())), 1);
}

Tensor extreme_of(std::string_view op, const Matrix& a, std::optional<int> axis, Combine combine) {
  const auto with_zero = [&](const Tensor& x) {
    return combine == Combine::max ? maximum(x, zeros_like(x)) : minimum(x, zeros_like(x));
  };
  if (is_complex(a.dtype())) fail<ArgumentError>(op, "{} has no order", a.dtype());
  const Matrix rows = as_reduced_rows(op, sum_duplicates(a), axis.value_or(1));
  if ((axis ? rows.columns() : a.shape().numel()) == 0) {
    fail<ShapeError>(op, "an empty axis of {} has no extreme", a.shape());
  }
  if (!axis) {
    const Tensor all = pad(rows.values(), {{0, rows.nnz() < a.shape().numel() ? 1 : 0}});
    return combine == Combine::max ? weft::max(all) : weft::min(all);
  }
  const Tensor stored = index_reduce(zeros({rows.rows()}, a.dtype(), a.device()), 0,
                                     rows.row_indices(), rows.values(), combine, false);
  return where(count_in_rows(rows) == rows.columns(), stored, with_zero(stored));
}

Tensor norms_of_rows(const Matrix& magnitudes, double order) {
  const Tensor& values = magnitudes.values();
  if (order == 1 || magnitudes.columns() == 0) return sum(magnitudes, 1);
  if (std::isinf(order)) return order > 0 ? max(magnitudes, 1) : min(magnitudes, 1);
  if (order == 0) return sum(magnitudes.with_values(cast(values != 0, values.dtype())), 1);
  const Tensor powers = order == 2 ? square(values) : weft::pow(values, order);
  const Tensor totals = sum(magnitudes.with_values(powers), 1);
  // An empty row would give the root an infinite slope, and one zero ends a negative order's norm.
  const Tensor vanishes =
      order > 0 ? totals == 0 : count_in_rows(magnitudes) < magnitudes.columns();
  return where(vanishes, 0, weft::pow(where(vanishes, 1, totals), 1 / order));
}

}  // namespace

Tensor sum(const Matrix& a, std::optional<int> axis) {
  if (a.dtype() == DType::boolean) return sum(cast(a, DType::i32), axis);
  if (!axis) return weft::sum(a.values());
  const Matrix rows = as_reduced_rows("sum", a, *axis);
  const DType dtype = is_integer(a.dtype()) ? compute_dtype(a.dtype()) : a.dtype();
  return matmul(rows, ones({rows.columns()}, dtype, a.device()));
}

Tensor mean(const Matrix& a, std::optional<int> axis) {
  const int64_t count = axis ? as_reduced_rows("mean", a, *axis).columns() : a.shape().numel();
  return in_precision_of(a, sum(cast(a, averaging_dtype(a.dtype())), axis) / count);
}

Tensor max(const Matrix& a, std::optional<int> axis) {
  return extreme_of("max", a, axis, Combine::max);
}

Tensor min(const Matrix& a, std::optional<int> axis) {
  return extreme_of("min", a, axis, Combine::min);
}

Tensor trace(const Matrix& a, int64_t offset) { return weft::sum(diagonal(a, offset)); }

Tensor frobenius_norm(const Matrix& a) {
  return in_precision_of(a, sqrt(weft::sum(square(magnitudes_of(a).values()))));
}

Tensor matrix_norm(const Matrix& a, double order) {
  if (std::abs(order) != 1 && !std::isinf(order)) {
    fail<ArgumentError>("norm", "a sparse matrix has no norm of order {}", order);
  }
  Tensor sums = sum(magnitudes_of(a), std::isinf(order) ? 1 : 0);
  if (sums.numel() == 0) sums = pad(sums, {{0, 1}});
  return in_precision_of(a, order > 0 ? weft::max(sums) : weft::min(sums));
}

Tensor vector_norms(const Matrix& a, double order, int axis) {
  return in_precision_of(a, norms_of_rows(as_reduced_rows("norm", magnitudes_of(a), axis), order));
}

}  // namespace weft::sparse

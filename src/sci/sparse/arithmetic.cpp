// Elementwise arithmetic on sparse matrices.
#include "ops/shared.h"
#include "sci/sparse/entries.h"
#include "weft/ops/complex.h"
#include "weft/ops/index.h"
#include "weft/ops/mask.h"

namespace weft::sparse {
namespace {

/// The entries of both, a's first.
EntryList entries_of_both(std::string_view op, const Matrix& a, const Matrix& b) {
  ops::check_device(op, a.values(), b.values());
  if (a.shape() != b.shape()) {
    fail<ShapeError>(op, "the shapes differ: {} and {}", a.shape(), b.shape());
  }
  return EntryList::of(a, a.format()).followed_by(EntryList::of(b, a.format()));
}

/// An entry that happens to be zero may still have a derivative.
Matrix without_idle_zeros(const Matrix& a) {
  return autograd::is_tracked(a.values()) ? a : eliminate_zeros(a);
}

/// What stands in `dense`, broadcast to a's shape, at each of a's entries.
Operand at_entries(std::string_view op, const Matrix& a, const Operand& dense) {
  const Tensor& b = dense.tensor;
  if (!b.defined() || b.rank() == 0) return dense;
  ops::check_device(op, a.values(), b);
  if (!ops::broadcasts_to(b.shape(), a.shape())) {
    fail<ShapeError>(op, "{} does not broadcast to the sparse matrix's {}", b.shape(), a.shape());
  }
  if (b.numel() == 1) return reshape(b, {1});
  if (b.rank() == 1 || b.size(0) == 1) return take(b, a.column_indices());
  if (b.size(1) == 1) return take(b, a.row_indices());
  return index(b, {a.row_indices(), a.column_indices()});
}

void check_factors(std::string_view op, const Tensor& factors, int64_t count) {
  if (factors.shape() != Shape{count}) {
    fail<ShapeError>(op, "the factors must have the shape ({}), not {}", count, factors.shape());
  }
}

}  // namespace

Matrix add(const Matrix& a, const Matrix& b) {
  return without_idle_zeros(entries_of_both("add", a, b).summed().matrix(true));
}

Matrix subtract(const Matrix& a, const Matrix& b) {
  const DType dtype = promote(a.dtype(), b.dtype());
  if (dtype == DType::boolean) fail<UnsupportedError>("subtract", "it does not take {}", dtype);
  const Matrix negated = negative(cast(b, dtype));
  return without_idle_zeros(entries_of_both("subtract", a, negated).summed().matrix(true));
}

Matrix multiply(const Matrix& a, const Matrix& b) {
  const EntryList all = entries_of_both("multiply", sum_duplicates(a), sum_duplicates(b)).sorted();
  const Tensor firsts = flatnonzero(all.repeats());
  EntryList shared = all.at(firsts);
  shared.values = shared.values * take(all.values, firsts + 1);
  return without_idle_zeros(shared.matrix(true));
}

Matrix multiply(const Matrix& a, const Operand& b) {
  return a.with_values(a.values() * at_entries("multiply", a, b));
}

Matrix divide(const Matrix& a, const Operand& b) {
  return a.with_values(a.values() / at_entries("divide", a, b));
}

Matrix scale_rows(const Matrix& a, const Tensor& factors) {
  check_factors("scale_rows", factors, a.rows());
  return multiply(a, unsqueeze(factors, 1));
}

Matrix scale_columns(const Matrix& a, const Tensor& factors) {
  check_factors("scale_columns", factors, a.columns());
  return multiply(a, factors);
}

Matrix negative(const Matrix& a) { return a.with_values(-a.values()); }
Matrix conj(const Matrix& a) { return a.with_values(weft::conj(a.values())); }
Matrix adjoint(const Matrix& a) { return transpose(conj(a)); }

Matrix abs(const Matrix& a) {
  const Matrix distinct = sum_duplicates(a);
  return distinct.with_values(weft::abs(distinct.values()));
}

Matrix pow(const Matrix& a, const Operand& exponent) {
  if (exponent.tensor.defined() || !(exponent.number > 0)) {
    fail<ArgumentError>("power", "the exponent must be a number above 0, or zeros would not stay");
  }
  const Matrix distinct = sum_duplicates(a);
  return distinct.with_values(weft::pow(distinct.values(), exponent));
}

}  // namespace weft::sparse

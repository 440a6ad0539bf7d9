// The sparse matrix type, and its construction from parts that nobody has checked.
#include "ops/checks.h"
#include "sci/sparse/pattern.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"

namespace weft::sparse {
namespace {

void check_stored_values(std::string_view op, const Tensor& values) {
  ops::check_not_quantized(op, values.dtype());
  if (values.rank() != 1) {
    fail<ShapeError>(op, "the values must be a vector, not {}", values.shape());
  }
}

/// A private i32 copy, on `device`, of `count` indices from 0 to `highest`.
Tensor own_indices(std::string_view op, std::string_view name, const Tensor& indices, int64_t count,
                   int64_t highest, const Device& device) {
  if (indices.shape() != Shape{count}) {
    fail<ShapeError>(op, "{} must have the shape ({}), not {}", name, count, indices.shape());
  }
  if (count == 0) return Tensor::empty({0}, DType::i32, device);
  if (!is_integer(indices.dtype())) {
    fail<ArgumentError>(op, "{} must be integers, not {}", name, indices.dtype());
  }
  for (const double extreme : stack({min(indices), max(indices)}).to_vector<double>()) {
    if (extreme < 0 || extreme > static_cast<double>(highest)) {
      fail<IndexError>(op, "{} holds {}, which is outside 0 to {}", name, extreme, highest);
    }
  }
  const Tensor moved = contiguous(to(cast(indices, DType::i32), device));
  return moved.shares_memory_with(indices) ? clone(moved) : moved;
}

/// CSR, whatever `op` calls it.
Matrix checked_csr(std::string_view op, const Tensor& values, const Tensor& indices,
                   const Tensor& indptr, const Shape& shape) {
  check_stored_values(op, values);
  const int64_t count = values.numel();
  check_sparse_shape(op, shape, count);
  const Tensor others = own_indices(op, "indices", indices, count, shape[1] - 1, values.device());
  const Tensor starts = own_indices(op, "indptr", indptr, shape[0] + 1, count, values.device());
  const Tensor rises = slice(starts, 0, 1) - slice(starts, 0, 0, -1);
  const Tensor slack = concat({-slice(starts, 0, 0, 1), rises, slice(starts, 0, -1) - count});
  if (min(slack).item<int32_t>() < 0) {
    fail<ArgumentError>(op, "indptr must rise from 0 to the number of entries, {}", count);
  }
  return {Format::csr, make_pattern({shape, {Tensor(), others}, starts}), 0, values};
}

void check_compressed(std::string_view name, Format format) {
  if (format == Format::coo) fail<ArgumentError>("sparse", "a COO matrix has no {}", name);
}

}  // namespace

Matrix::Matrix(Format format, std::shared_ptr<const Pattern> pattern, int row_axis, Tensor values)
    : format_(format),
      pattern_(std::move(pattern)),
      row_axis_(row_axis),
      values_(std::move(values)),
      shape_{pattern_->size(row_axis), pattern_->size(1 - row_axis)} {}

Matrix Matrix::coo(const Tensor& values, const Tensor& rows, const Tensor& columns,
                   const Shape& shape) {
  check_stored_values("coo", values);
  const int64_t count = values.numel();
  check_sparse_shape("coo", shape, count);
  const Tensor own_rows = own_indices("coo", "rows", rows, count, shape[0] - 1, values.device());
  const Tensor own_columns =
      own_indices("coo", "columns", columns, count, shape[1] - 1, values.device());
  return {Format::coo, make_pattern({shape, {own_rows, own_columns}}), 0, values};
}

Matrix Matrix::csr(const Tensor& values, const Tensor& indices, const Tensor& indptr,
                   const Shape& shape) {
  return checked_csr("csr", values, indices, indptr, shape);
}

Matrix Matrix::csc(const Tensor& values, const Tensor& indices, const Tensor& indptr,
                   const Shape& shape) {
  check_sparse_shape("csc", shape);
  return transpose(checked_csr("csc", values, indices, indptr, {shape[1], shape[0]}));
}

Matrix Matrix::with_values(const Tensor& values) const {
  check_stored_values("with_values", values);
  ops::check_device("with_values", values_, values);
  if (values.numel() != nnz()) {
    fail<ShapeError>("with_values", "{} values were given for {} entries", values.numel(), nnz());
  }
  return {format_, pattern_, row_axis_, values};
}

Tensor Matrix::row_indices() const { return pattern_->coordinates(row_axis_); }
Tensor Matrix::column_indices() const { return pattern_->coordinates(1 - row_axis_); }

Tensor Matrix::indices() const {
  check_compressed("indices", format_);
  return pattern_->coordinates(1);
}

Tensor Matrix::indptr() const {
  check_compressed("indptr", format_);
  return pattern_->grouping(0).starts;
}

bool Matrix::is_canonical() const {
  return pattern_->is_canonical(format_ == Format::coo ? row_axis_ : 0);
}

Matrix transpose(const Matrix& a) {
  const Format flipped = a.format() == Format::csr ? Format::csc : Format::csr;
  return {a.format() == Format::coo ? Format::coo : flipped, a.pattern(), 1 - a.row_axis(),
          a.values()};
}

}  // namespace weft::sparse

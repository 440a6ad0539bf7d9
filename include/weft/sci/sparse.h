// Sparse matrices on either device. Indices are i32, so sizes and entries stay below 2³¹.
//
// Whatever gives values is differentiable in the stored values and in dense operands. Whatever
// must learn how many entries its result has waits for the GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "weft/tensor.h"

namespace weft::sparse {

enum class Format { coo, csr, csc };

class Pattern;

/// Values and the places where they stand. Entries may come in any order, and those at one place
/// add up. Copies share memory, and share what products have learnt about the places.
class Matrix {
 public:
  // These copy the indices, which may be of any integer dtype, to the values' device. They throw
  // IndexError at one outside the shape, and ArgumentError if `indptr` does not rise from 0 to the
  // number of entries.
  static Matrix coo(const Tensor& values, const Tensor& rows, const Tensor& columns,
                    const Shape& shape);
  static Matrix csr(const Tensor& values, const Tensor& indices, const Tensor& indptr,
                    const Shape& shape);
  static Matrix csc(const Tensor& values, const Tensor& indices, const Tensor& indptr,
                    const Shape& shape);

  Format format() const { return format_; }
  const Shape& shape() const { return shape_; }
  int64_t rows() const { return shape_[0]; }
  int64_t columns() const { return shape_[1]; }
  /// The stored entries, zeros and duplicates among them.
  int64_t nnz() const { return values_.numel(); }
  DType dtype() const { return values_.dtype(); }
  const Device& device() const { return values_.device(); }

  /// A vector of any stride, which may be changed in place.
  const Tensor& values() const { return values_; }
  /// Other values at the same places, of any dtype.
  Matrix with_values(const Tensor& values) const;

  // Contiguous i32 vectors, which are the matrix's own: never change them.
  /// Each entry's row and column, in any format.
  Tensor row_indices() const;
  Tensor column_indices() const;
  /// Of CSR, each entry's column and where each row starts. Of CSC, the reverse. COO has neither.
  Tensor indices() const;
  Tensor indptr() const;

  /// Whether entries are sorted (by column first in CSC, else by row first) with no duplicates.
  bool is_canonical() const;

  // For the library's own use.
  Matrix(Format format, std::shared_ptr<const Pattern> pattern, int row_axis, Tensor values);
  const std::shared_ptr<const Pattern>& pattern() const { return pattern_; }
  int row_axis() const { return row_axis_; }

 private:
  Format format_;
  std::shared_ptr<const Pattern> pattern_;
  int row_axis_;  // which of the pattern's axes counts rows
  Tensor values_;
  Shape shape_;
};

/// The entries that are not zero.
Matrix from_dense(const Tensor& dense, Format format = Format::csr);
/// Ones on the diagonal that is `offset` above the main one.
Matrix eye(const Shape& shape, int64_t offset = 0, DType dtype = DType::f32,
           const Device& device = Device::cpu());
/// CSR with the given diagonals. Each has at least its diagonal's length, or one value to repeat.
Matrix diags(const std::vector<Tensor>& diagonals, const std::vector<int64_t>& offsets,
             const Shape& shape);

Tensor to_dense(const Matrix& a);
/// `a` itself if it has the format. From COO the result is canonical.
Matrix to_format(const Matrix& a, Format format);
Matrix to(const Matrix& a, const Device& device);
Matrix cast(const Matrix& a, DType dtype);
/// The canonical form, in the same format.
Matrix sum_duplicates(const Matrix& a);
/// Sorted as the canonical form is, but with duplicates kept.
Matrix sort_indices(const Matrix& a);
Matrix eliminate_zeros(const Matrix& a);
/// The entries on and above, or on and below, a diagonal.
Matrix triu(const Matrix& a, int64_t offset = 0);
Matrix tril(const Matrix& a, int64_t offset = 0);

/// Shares a's memory: CSR becomes CSC, and the reverse.
Matrix transpose(const Matrix& a);
Matrix conj(const Matrix& a);
/// The conjugate transpose.
Matrix adjoint(const Matrix& a);

/// Canonical, in a's format. Zeros are dropped, unless derivatives are being tracked.
Matrix add(const Matrix& a, const Matrix& b);
Matrix subtract(const Matrix& a, const Matrix& b);
/// Elementwise, at the places that both have.
Matrix multiply(const Matrix& a, const Matrix& b);
/// Elementwise, at a's places, with a number or a tensor that broadcasts to a's shape.
Matrix multiply(const Matrix& a, const Operand& b);
Matrix divide(const Matrix& a, const Operand& b);
Matrix negative(const Matrix& a);
Matrix abs(const Matrix& a);
/// Elementwise. The exponent is a number above zero.
Matrix pow(const Matrix& a, const Operand& exponent);
/// diag(factors) · a, and a · diag(factors).
Matrix scale_rows(const Matrix& a, const Tensor& factors);
Matrix scale_columns(const Matrix& a, const Tensor& factors);

/// Over one axis, or by default both. The result is dense.
Tensor sum(const Matrix& a, std::optional<int> axis = {});
Tensor mean(const Matrix& a, std::optional<int> axis = {});
Tensor max(const Matrix& a, std::optional<int> axis = {});
Tensor min(const Matrix& a, std::optional<int> axis = {});
Tensor diagonal(const Matrix& a, int64_t offset = 0);
Tensor trace(const Matrix& a, int64_t offset = 0);
Tensor frobenius_norm(const Matrix& a);
/// The largest sum of magnitudes in a column (order 1) or a row (∞), or the least (-1, -∞).
Tensor matrix_norm(const Matrix& a, double order);
/// NumPy's vector norm of any order, along an axis.
Tensor vector_norms(const Matrix& a, double order, int axis);

/// With a dense vector or matrix, in the promoted dtype. The first product analyses the places,
/// which may wait for the GPU. Later ones do not wait.
Tensor matmul(const Matrix& a, const Tensor& x);
Tensor matmul(const Tensor& x, const Matrix& a);

inline Matrix operator-(const Matrix& a) { return negative(a); }
inline Matrix operator+(const Matrix& a, const Matrix& b) { return add(a, b); }
inline Matrix operator-(const Matrix& a, const Matrix& b) { return subtract(a, b); }

}  // namespace weft::sparse

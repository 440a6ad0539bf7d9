// Products and factorisations of sparse matrices. They are computed on the host in double
// precision, so they wait for a GPU. Results have the matrix's device and precision; integers and
// narrow floats count as f32, except in the product. A right-hand side b is (n) or (n, k).
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "weft/sci/linalg.h"
#include "weft/sci/linear_operator.h"

namespace weft::sparse {

/// Canonical CSR, or CSC if `a` is, in the promoted dtype. Entries that cancel stay, as stored
/// zeros. Differentiable.
Matrix matmul(const Matrix& a, const Matrix& b);

// These three read the places of the stored entries alone. Permutations are i32 vectors.

enum class Ordering : uint8_t {
  natural,
  amd,     ///< approximate minimum degree of a + aᵀ, for a nearly symmetric pattern
  colamd,  ///< the same of aᵀ a, for any pattern
  rcm,     ///< reverse Cuthill-McKee on a + aᵀ, which narrows the band
};

/// The columns in their new order. Only natural and colamd take a matrix that is not square.
Tensor ordering(const Matrix& a, Ordering method);
/// For each row, the column that a largest matching gives it, or -1.
Tensor maximum_matching(const Matrix& a);
/// The highest rank that any values at these places give.
int64_t structural_rank(const Matrix& a);

/// What factorisations learn from the places of a square matrix: its ordering, and that it is not
/// structurally singular. It serves every matrix with the same places, and they refuse any other.
class Analysis {
 public:
  explicit Analysis(const Matrix& a, Ordering method = Ordering::colamd);

  /// The columns in their new order, on the CPU.
  Tensor permutation() const;

  // For the library's own use.
  struct State;
  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

/// Triangles with (l u)[rows[i], columns[j]] = a[i, j]. They never change, so threads may share
/// them.
class Factors {
 public:
  /// Differentiable in b, and in a's values unless the factors are incomplete.
  Tensor solve(const Tensor& b, linalg::Transposition transposition = {}) const;
  /// `solve` as an operator, such as a preconditioner.
  LinearOperator inverse() const;
  /// Factors of the same kind for new values at the same places, by the same analysis.
  Factors refactor(const Matrix& a) const;

  /// CSC, with no derivative.
  Matrix lower() const;
  Matrix upper() const;
  Tensor row_permutation() const;
  Tensor column_permutation() const;
  const Shape& shape() const { return matrix_.shape(); }
  /// The entries of both triangles.
  int64_t nnz() const;

  // For the library's own use.
  struct State;
  Factors(Matrix matrix, std::shared_ptr<const State> state)
      : matrix_(std::move(matrix)), state_(std::move(state)) {}

 private:
  Matrix matrix_;
  std::shared_ptr<const State> state_;
};

/// LU with partial pivoting; l has a unit diagonal. The diagonal entry is the pivot if it is at
/// least `pivot_threshold` times the largest candidate. Throws LinAlgError if a is singular.
Factors lu(const Matrix& a, const Analysis& analysis, double pivot_threshold = 1);
Factors lu(const Matrix& a, Ordering method = Ordering::colamd);
/// u = lᴴ. Throws LinAlgError unless a is Hermitian and positive definite.
Factors cholesky(const Matrix& a, const Analysis& analysis);
Factors cholesky(const Matrix& a, Ordering method = Ordering::amd);

/// By LU. Differentiable.
Tensor solve(const Matrix& a, const Tensor& b, Ordering method = Ordering::colamd);
/// Reads one triangle of `a`. Differentiable.
Tensor solve_triangular(const Matrix& a, const Tensor& b,
                        const linalg::TriangularOptions& options = {});

struct QrOptions {
  Ordering ordering = Ordering::colamd;
  /// A column counts as dependent if the earlier ones leave less than this of its length. By
  /// default it is the rounding error of the longest column.
  std::optional<double> tolerance;
};

/// a[:, permutation] = q r, for any shape, with dependent columns last. It has no derivative.
class Qr {
 public:
  explicit Qr(const Matrix& a, const QrOptions& options = {});

  /// An x that minimises ‖a x - b‖, with zeros for the dependent columns.
  Tensor solve(const Tensor& b) const;
  /// q b, or qᴴ b, with the square q.
  Tensor apply_q(const Tensor& b, bool adjoint = false) const;

  int64_t rank() const;
  /// CSC, with a's shape.
  Matrix r() const;
  Tensor permutation() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace weft::sparse

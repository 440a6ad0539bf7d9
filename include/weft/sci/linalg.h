// Dense linear algebra on matrices (…, m, n), real or complex, whose leading axes broadcast.
// Integers count as f32, and narrow floats compute in it.
//
// A function that can fail waits for a GPU once, at its end, and throws LinAlgError with the cause
// and the batch entry. Its _ex form returns a status instead. Norms are in weft/sci/norms.h.
#pragma once

#include <cstdint>
#include <optional>

#include "weft/sci/error.h"
#include "weft/tensor.h"

namespace weft::linalg {

/// The half of a matrix that is read or returned, with the diagonal.
enum class Triangle : uint8_t { lower, upper };

/// The matrix of a system: a, aᵀ or aᴴ.
enum class Transposition : uint8_t { none, transpose, adjoint };

/// A result and its i32 `info` (…): 0 on success, i > 0 if the i-th pivot, counted from 1, is zero
/// (for Cholesky, not positive), and `not_finite` if the matrix holds NaN or infinity. A failed
/// entry's values are arbitrary.
struct Attempt {
  static constexpr int not_finite = -1;

  Tensor value, info;
};

/// The conjugate transpose of the last two axes; a view if `a` is real.
Tensor adjoint(const Tensor& a);

// LU with partial pivoting. A singular matrix has factors too, so these three do not fail or wait.

/// `lu` holds U, and L below the diagonal. Step i swapped row i with row pivots[i], counted from 0.
struct LuFactors {
  Tensor lu;      ///< (…, m, n)
  Tensor pivots;  ///< (…, min(m, n)), i32
  Tensor info;    ///< as in Attempt
};
LuFactors lu_factor(const Tensor& a);

/// a = p l u, where row i of p l is row rows[i] of l.
struct LuResult {
  Tensor p, l, u;
  Tensor rows;  ///< (…, m), i32
};
LuResult lu(const Tensor& a);

// In every solver, b is (…, n, k), or one vector (n).
/// Reads `lu` and `pivots` alone. A zero pivot gives infinities or NaN.
Tensor lu_solve(const LuFactors& factors, const Tensor& b,
                Transposition transposition = Transposition::none);

Tensor solve(const Tensor& a, const Tensor& b);
Attempt solve_ex(const Tensor& a, const Tensor& b);
Tensor inv(const Tensor& a);
Attempt inv_ex(const Tensor& a);

struct TriangularOptions {
  Triangle triangle = Triangle::upper;
  Transposition transposition = Transposition::none;
  bool unit_diagonal = false;  ///< takes the diagonal for ones, and then never fails or waits
};
Tensor solve_triangular(const Tensor& a, const Tensor& b, const TriangularOptions& options = {});
/// Its status tells of the diagonal alone.
Attempt solve_triangular_ex(const Tensor& a, const Tensor& b,
                            const TriangularOptions& options = {});

/// l with a = l lᴴ from a's lower triangle, or u with a = uᴴ u from its upper one.
Tensor cholesky(const Tensor& a, Triangle triangle = Triangle::lower);
Attempt cholesky_ex(const Tensor& a, Triangle triangle = Triangle::lower);
/// Solves a x = b from a's Cholesky factor, without waiting.
Tensor cho_solve(const Tensor& factor, const Tensor& b, Triangle triangle = Triangle::lower);

/// 0 for a singular matrix. Neither this nor slogdet fails or waits.
Tensor det(const Tensor& a);

/// det = sign · exp(logabsdet); 0 and -inf for a singular matrix.
struct SlogdetResult {
  Tensor sign, logabsdet;
};
SlogdetResult slogdet(const Tensor& a);

/// A negative power inverts first.
Tensor matrix_power(const Tensor& a, int64_t power);

/// With k = min(m, n): q (m, k) and r (k, n); q (m, m) and r (m, n); or r (k, n) alone.
enum class QrMode : uint8_t { reduced, complete, r };

struct QrResult {
  Tensor q, r;
};
/// Householder QR, with LAPACK's signs. It does not fail or wait.
QrResult qr(const Tensor& a, QrMode mode = QrMode::reduced);

// The rest iterate, and wait for a GPU once a sweep.

struct EighResult {
  Tensor values;   ///< (…, n), real and ascending
  Tensor vectors;  ///< orthonormal columns
};
/// For the Hermitian matrix that one triangle of `a` defines.
EighResult eigh(const Tensor& a, Triangle triangle = Triangle::lower);
Tensor eigvalsh(const Tensor& a, Triangle triangle = Triangle::lower);

/// a = u diag(s) vh, with s real and descending.
struct SvdResult {
  Tensor u, s, vh;
};
/// u and vh are square if `full_matrices`, else (m, k) and (k, n) with k = min(m, n).
SvdResult svd(const Tensor& a, bool full_matrices = true);
Tensor svdvals(const Tensor& a);

/// Singular values up to max(absolute, relative · the largest) count as zero. Each broadcasts over
/// the batch. With neither, `relative` is max(m, n) times the dtype's epsilon.
struct RankTolerance {
  std::optional<Operand> relative, absolute;
};

/// (…), i32.
Tensor matrix_rank(const Tensor& a, const RankTolerance& tolerance = {});
Tensor pinv(const Tensor& a, const RankTolerance& tolerance = {});

struct LstsqResult {
  Tensor solution;   ///< the shortest x that minimises ‖a x - b‖
  Tensor residuals;  ///< (…, k): ‖a x - b‖² for each column of b
  Tensor rank, singular_values;
};
LstsqResult lstsq(const Tensor& a, const Tensor& b, const RankTolerance& tolerance = {});

}  // namespace weft::linalg

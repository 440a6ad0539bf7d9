// Checks, shapes, layouts and statuses that the dense routines share.
#pragma once

#include <string_view>

#include "ops/shared.h"
#include "sci/linalg/kernels.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/grids.h"
#include "weft/ops/linear.h"
#include "weft/ops/reduce.h"
#include "weft/sci/linalg.h"

namespace weft::linalg::dense {

using autograd::Tensors;

/// x as f32, f64, c64 or c128. Throws if its device cannot compute with that.
Tensor as_working_type(std::string_view op, const Tensor& x);
/// The same for a tensor that must have two axes or more.
Tensor as_matrices(std::string_view op, const Tensor& a);
Tensor as_square_matrices(std::string_view op, const Tensor& a);

/// a x = b in one dtype, with b as matrices that have the whole broadcast batch.
struct System {
  Tensor a, b;
  bool is_vector = false;

  /// Drops the axis that a vector b was given.
  Tensor shaped(const Tensor& x) const { return is_vector ? squeeze(x, -1) : x; }
};
/// `a` has been through as_matrices.
System as_system(std::string_view op, const Tensor& a, const Tensor& b);

/// The shape of a's leading axes, followed by `rest`.
Shape batch_and(const Tensor& a, const Shape& rest = {});
inline int64_t shorter_side(const Tensor& a) { return std::min(a.size(-2), a.size(-1)); }
/// The gap between 1 and the next number.
double epsilon_of(DType dtype);

// These four are unseen by autograd.
/// x with all but its last `kept` axes merged into one; undefined if x is.
Tensor stacked(const Tensor& x, int kept = 2);
/// Matrices with a's batch, dtype and device, and arbitrary contents, column by column.
Tensor column_major(const Tensor& a, int64_t rows, int64_t columns);
Tensor column_major_copy(const Tensor& a);
/// (…): the largest magnitude of a real or imaginary part. NaN wins.
Tensor largest_part(const Tensor& a);

/// Identity matrices with a's batch, dtype and device, as a broadcast view.
Tensor identity_like(const Tensor& a, int64_t rows, int64_t columns);
/// The lower triangle with half of the diagonal, so that a Hermitian h is that plus its adjoint.
Tensor lower_half(const Tensor& a);
Tensor hermitian_part(const Tensor& a);
/// 1 / x, but 0 at 0.
Tensor reciprocal_or_zero(const Tensor& x);

/// An Attempt's info from booleans (…, k) that mark bad pivots, and from the matrices, if given.
Tensor status_of(const Tensor& bad_pivots, const Tensor& matrices = {});

enum class Failure : uint8_t { singular, indefinite, unconverged };
/// Waits for `info`, and throws LinAlgError at its first entry that is not zero.
void check_status(std::string_view op, const Tensor& info, Failure failure);
/// Waits, and throws LinAlgError if a matrix holds NaN or infinity.
void check_finite_matrices(std::string_view op, const Tensor& a);

/// The 2-norm over some axes of a tensor that is not empty. Its gradient at zero is zero.
Tensor euclidean_norm(const Tensor& x, const Axes& axes, bool keepdims);

/// lu_factor without a status or derivatives.
LuFactors plain_lu(const Tensor& a);
/// The permutation that the pivots of m rows make; see RowOrderKernel.
Tensor row_order(const Tensor& pivots, int64_t rows, bool inverse);
/// a⁻¹ b for one triangle of a, unchecked and differentiable. b has the whole batch.
Tensor substitute(const Tensor& a, const Tensor& b, Triangle triangle, bool unit = false);
/// b a⁻¹ for a's upper triangle.
Tensor divide_by_upper(const Tensor& b, const Tensor& a);
/// a⁻¹ b, or a⁻ᴴ b, from plain_lu(a). It is differentiable in a and in b.
Tensor solve_factored(const Tensor& a, const LuFactors& factors, const Tensor& b,
                      bool adjoined = false);

}  // namespace weft::linalg::dense

// A few eigenvalues or singular values of a large operator. Vectors stay on the device, in f32 or
// wider. The host reads one short column a step, and solves the small projected problems in double
// precision. Nothing here is differentiated, and NaN or infinity in a product is an ArgumentError.
#pragma once

#include "weft/sci/solvers.h"

namespace weft::sparse {

// In both factorisations of m steps, the basis (n, m + 1) has orthonormal columns and starts with
// the direction of `start`. Where its span becomes invariant, the subdiagonal gets a zero and the
// basis goes on in a new direction. If m is n, its last column is zero.

/// A basis[:, :m] = basis h.
struct ArnoldiResult {
  Tensor basis;
  Tensor h;  ///< (m + 1, m), zero below its subdiagonal
};
ArnoldiResult arnoldi(const LinearOperator& a, const Tensor& start, int64_t steps);

/// For a Hermitian A, h is real and tridiagonal.
struct LanczosResult {
  Tensor basis;
  Tensor diagonal, subdiagonal;  ///< (m) each
};
LanczosResult lanczos(const LinearOperator& a, const Tensor& start, int64_t steps);

/// For a real operator, imaginary parts count by their magnitude.
enum class Which {
  largest_magnitude,
  smallest_magnitude,
  largest_real,
  smallest_real,
  largest_imaginary,
  smallest_imaginary,
  both_ends,  ///< half from each end of a Hermitian spectrum, and an odd one from the top
};

struct SpectrumOptions {
  int64_t count = 6;
  Which which = Which::largest_magnitude;
  /// The first direction, whose device the work is on. By default a seeded random one, on the
  /// operator's device or else the CPU.
  Tensor start;
  std::optional<int64_t> basis_size;    ///< by default 2 count + 1, and at least 20
  std::optional<int64_t> max_restarts;  ///< by default 10 n
  double tolerance = 0;                 ///< relative; 0 is the dtype's precision
};

/// Turns the problem into A v = λ mass v, or seeks λ near a shift, or both.
struct Transformation {
  std::optional<LinearOperator> mass;  ///< for eigsh, Hermitian and positive definite
  /// With it, `which` applies to 1 / (λ - shift). For eigsh it is real.
  std::optional<Operand> shift;
  /// Needed with either: that of A - shift mass if there is a shift, and else that of the mass.
  std::optional<LinearOperator> inverse;
};

/// At the iteration limit, these hold only what has converged.
struct Eigenpairs {
  Tensor values;
  Tensor vectors;  ///< columns
  SolverStatus status = SolverStatus::converged;
  int64_t restarts = 0;
};

/// Thick-restart Lanczos for a Hermitian operator. The values are real and ascending.
Eigenpairs eigsh(const LinearOperator& a, const SpectrumOptions& options = {},
                 const Transformation& transformation = {});
/// Krylov-Schur for any square operator. The results are complex, and the most wanted come first.
Eigenpairs eigs(const LinearOperator& a, const SpectrumOptions& options = {},
                const Transformation& transformation = {});

/// A vhᴴ = u diag(s), with s ascending. At the iteration limit it holds only what has converged.
struct SingularTriplets {
  Tensor u, s, vh;
  SolverStatus status = SolverStatus::converged;
  int64_t restarts = 0;
};

/// Restarted Golub-Kahan bidiagonalisation, for the largest or the smallest magnitudes. The
/// operator needs its adjoint. `start` has the length of its shorter side.
SingularTriplets svds(const LinearOperator& a, const SpectrumOptions& options = {});

}  // namespace weft::sparse

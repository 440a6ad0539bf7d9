// Approximate inverses for the iterative solvers, and relaxation. All but Jacobi's work on the
// host, on the terms of weft/sci/sparse_direct.h. A zero pivot throws LinAlgError, with its row.
// None has a derivative in the matrix.
#pragma once

#include <cstdint>
#include <vector>

#include "weft/sci/solvers.h"
#include "weft/sci/sparse_direct.h"

namespace weft::sparse {

/// Divides by the diagonal, on a's device.
LinearOperator jacobi_preconditioner(const Matrix& a);

/// ILU(level), without pivoting: l u equals a wherever either triangle has an entry. Level 0 keeps
/// a's places and the diagonal. Give a solver its inverse().
Factors incomplete_lu(const Matrix& a, int64_t level = 0);
/// IC(0) of a Hermitian matrix: l lᴴ equals a at a's places.
Factors incomplete_cholesky(const Matrix& a);

struct MultigridOptions {
  /// Unknowns i and j may share an aggregate if |aij| exceeds this times √|aii ajj|.
  double strength = 0;
  /// A level this small is solved directly. At most 2000.
  int64_t coarsest = 100;
  int64_t max_levels = 20;
  /// Symmetric Gauss-Seidel sweeps on each side of a coarse correction.
  int64_t sweeps = 1;
  /// (n): a vector that a nearly annuls. By default ones.
  Tensor near_null;
};

struct Multigrid {
  /// One V-cycle from zero. It has an adjoint, itself, if a is Hermitian.
  LinearOperator cycle;
  /// Each level's unknowns and entries, from the finest.
  std::vector<int64_t> sizes, entries;
};

/// Algebraic multigrid by smoothed aggregation, for elliptic problems.
Multigrid smoothed_aggregation(const Matrix& a, const MultigridOptions& options = {});

enum class Sweep : uint8_t { forward, backward, symmetric };

struct Relaxation {
  double omega = 1;  ///< between 0 and 2; 1 is Gauss-Seidel
  Sweep sweep = Sweep::forward;
};

/// Successive over-relaxation. It takes no preconditioner.
SolverResult sor(const Matrix& a, const Tensor& b, const Relaxation& relaxation = {},
                 const SolverOptions& options = {});

}  // namespace weft::sparse

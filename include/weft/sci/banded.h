// Banded and tridiagonal matrices. They are solved on the host, on the terms of
// weft/sci/spectral.h. Leading axes broadcast. b is (…, n, k), or one vector (n).
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "weft/sci/linalg.h"

namespace weft::linalg {

/// How many diagonals lie on each side of the main one.
struct Bandwidth {
  int64_t lower = 0, upper = 0;
};

/// `band` is (…, lower + 1 + upper, n), with a[i, j] at band[upper + i - j, j]. Differentiable.
/// Throws LinAlgError if a is singular.
Tensor solve_banded(Bandwidth width, const Tensor& band, const Tensor& b);
/// For a Hermitian positive definite matrix, of which `band` holds one triangle. Differentiable.
Tensor solveh_banded(const Tensor& band, const Tensor& b, Triangle triangle = Triangle::upper);
/// `middle` is (…, n), and the diagonals below and above it are (…, n - 1). Differentiable.
Tensor solve_tridiagonal(const Tensor& below, const Tensor& middle, const Tensor& above,
                         const Tensor& b);

struct TridiagonalOptions {
  bool vectors = true;
  /// Only the eigenvalues from the first of these places, counted from 0, to the second, inclusive.
  std::optional<std::pair<int64_t, int64_t>> places;
  /// Only those above the first value and up to the second. It takes one matrix, and no batch.
  std::optional<std::pair<double, double>> interval;
};

/// For the real symmetric matrix with diagonals `middle` (…, n) and `beside` (…, n - 1). It has no
/// derivative.
EighResult eigh_tridiagonal(const Tensor& middle, const Tensor& beside,
                            const TridiagonalOptions& options = {});

}  // namespace weft::linalg

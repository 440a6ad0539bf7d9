// Eigenvalues and triangular forms of general square matrices (…, n, n).
//
// They are computed on the host in double precision, so they wait for a GPU. Results have the
// argument's device and precision; integers and narrow floats count as f32. NaN or infinity in an
// argument is an error. Only eig, eigvals and polar have derivatives: the rest refuse tracked
// arguments.
#pragma once

#include <complex>
#include <functional>

#include "weft/tensor.h"

namespace weft::linalg {

struct EigOptions {
  Tensor b;  ///< makes the problem a v = λ b v, which has no derivative here
  bool left = false;
  bool right = true;
};

/// All are complex. The vectors are columns of length 1, and undefined unless asked for.
struct EigResult {
  Tensor values;  ///< (…, n), unordered; a real matrix's conjugate pairs are adjacent
  Tensor right;   ///< a v = λ v
  Tensor left;    ///< vᴴ a = λ vᴴ
};

EigResult eig(const Tensor& a, const EigOptions& options = {});
Tensor eigvals(const Tensor& a, const Tensor& b = {});

/// Says whether an eigenvalue belongs at the top left. Either of a real form's pair moves both.
using EigenvalueFilter = std::function<bool(std::complex<double>)>;

struct SchurOptions {
  /// Otherwise a real matrix gets the real form, with a 2 × 2 block for each conjugate pair.
  bool complex_form = false;
  EigenvalueFilter first;
};

/// a = z t zᴴ, with z unitary and t upper triangular.
struct SchurResult {
  Tensor t, z;
  Tensor values;    ///< (…, n), complex: the eigenvalues in t's order
  Tensor selected;  ///< (…), i32: how many of them `first` moved to the top left
};

SchurResult schur(const Tensor& a, const SchurOptions& options = {});

/// a = q s zᴴ and b = q t zᴴ, with q and z unitary, and s and t upper triangular.
struct QzResult {
  Tensor s, t, q, z;
  Tensor alpha, beta;  ///< (…, n): the eigenvalues are alpha / beta
};

QzResult qz(const Tensor& a, const Tensor& b, const SchurOptions& options = {});

/// a = q h qᴴ, with q unitary and h zero below its first subdiagonal.
struct HessenbergResult {
  Tensor h, q;
};

HessenbergResult hessenberg(const Tensor& a);

enum class PolarSide : uint8_t { right, left };

/// a (…, m, n) = u p, or p u for the left side. u has orthonormal columns or rows, and p is
/// Hermitian and positive semidefinite.
struct PolarResult {
  Tensor u, p;
};

PolarResult polar(const Tensor& a, PolarSide side = PolarSide::right);

}  // namespace weft::linalg

// The Arnoldi and Lanczos factorisations, and the eigensolvers that restart them.
#include "weft/sci/eigensolvers.h"

#include "core/fail.h"
#include "sci/krylov/spectrum.h"
#include "weft/autograd.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/in_place.h"
#include "weft/ops/index.h"
#include "weft/ops/linear.h"
#include "weft/ops/order.h"
#include "weft/sci/linalg.h"
#include "weft/sci/spectral.h"

namespace weft::sparse {
namespace krylov {
namespace {

/// A V[:m] = V H, with the basis V on the device and H (m + 1, m) on the host.
class Factorisation {
 public:
  Factorisation(std::string_view op, LinearOperator a, const Tensor& start, int64_t steps,
                std::optional<LinearOperator> weight = {})
      : op_(op),
        a_(std::move(a)),
        basis_(steps + 1, start, std::move(weight)),
        h_(zeros({steps + 1, steps}, host_dtype(start.dtype()))) {
    if (real(basis_.extend(op, start)).item<double>() == 0) {
      fail<ArgumentError>(op, "the start must not be zero");
    }
    complete();
  }

  const Basis& basis() const { return basis_; }
  const Tensor& h() const { return h_; }
  Tensor projection() const { return slice(h_, 0, 0, -1); }
  /// The residual of each column of `coefficients`, if they are eigenvectors of the projection.
  Tensor residuals(const Tensor& coefficients) const {
    return matmul(cast(select(h_, 0, -1), coefficients.dtype()), coefficients);
  }

  void check_hermitian() const {
    const Tensor s = projection();
    if (max(abs(s - conj(transpose(s)))).item<double>() > 0.01 * max(abs(s)).item<double>()) {
      fail<ArgumentError>(op_, "the operator is not Hermitian");
    }
  }

  /// Keeps an invariant subspace of the projection, where it acts as `block`, and fills up again.
  void restart(const Tensor& orthonormal, const Tensor& block) {
    const int64_t kept = block.size(0);
    const Tensor head = concat({block, unsqueeze(residuals(orthonormal), 0)});
    fill(h_, 0);
    assign(corner(h_, kept + 1, kept), head);
    basis_.shrink(orthonormal);
    complete();
  }

 private:
  void complete() {
    for (int64_t j = basis_.size() - 1; j < h_.size(1); ++j) {
      assign(slice(select(h_, 1, j), 0, 0, j + 2), basis_.extend(op_, product_like(a_, basis_[j])));
    }
  }

  std::string_view op_;
  LinearOperator a_;
  Basis basis_;
  Tensor h_;
};

Factorisation factorised(std::string_view op, const LinearOperator& a, const Tensor& start,
                         int64_t steps) {
  const int64_t n = a.shape()[0];
  check_order(op, "A", a, n);
  if (steps < 1 || steps > n) fail<ArgumentError>(op, "it takes 1 to {} steps, not {}", n, steps);
  return {op, a, in_working_dtype(a, checked_vector(op, "the start", start, n)), steps};
}

Tensor beside_basis(const Tensor& host, const Tensor& basis) {
  const DType dtype = is_complex(host.dtype()) ? basis.dtype() : real_dtype(basis.dtype());
  return to(contiguous(cast(host, dtype)), basis.device());
}

/// The operator whose eigenvectors are the problem's.
LinearOperator transformed(std::string_view op, const LinearOperator& a,
                           const Transformation& how) {
  const int64_t n = a.shape()[0];
  check_order(op, "A", a, n);
  if (how.inverse.has_value() != (how.mass || how.shift)) {
    fail<ArgumentError>(op, "an inverse goes with a mass or a shift, and they need one");
  }
  if (!how.inverse) return a;
  check_order(op, "the inverse", *how.inverse, n);
  if (how.mass) check_order(op, "the mass", *how.mass, n);
  const std::optional<LinearOperator> first = how.shift ? how.mass : a;
  const auto product = [first, inverse = *how.inverse](const Tensor& x) {
    return inverse(first ? (*first)(x) : x);
  };
  const DType dtype = is_complex(how.inverse->dtype()) ? promote(a.dtype(), DType::c64) : a.dtype();
  return {a.shape(), dtype, product, {}, a.device()};
}

Tensor untransformed(const Tensor& values, const Transformation& how) {
  return how.shift ? 1 / values + *how.shift : values;
}

/// Restarts with the Schur vectors of the most wanted values, which keeps a real basis real.
void restart_by_schur(Factorisation& factorisation, const Search& search, const Tensor& values,
                      const std::vector<int32_t>& ranking) {
  // Values that tie with the first one dropped stay behind, or ties could fill the whole basis.
  const double bar =
      search.merit(select(values, 0, ranking[search.kept()]).item<std::complex<double>>()) +
      1e-12 * max(abs(values)).item<double>();
  const linalg::SchurResult form = linalg::schur(
      factorisation.projection(),
      {.first = [&](std::complex<double> value) { return search.merit(value) > bar; }});
  int64_t kept = form.selected.item<int64_t>();
  if (kept < search.count() || kept >= search.basis_size()) kept = search.kept();
  // A conjugate pair's 2 × 2 block cannot be cut.
  if (abs(select(select(form.t, 0, kept), 0, kept - 1)).item<double>() != 0) {
    kept += kept + 1 < search.basis_size() ? 1 : -1;
  }
  factorisation.restart(slice(form.z, 1, 0, kept), corner(form.t, kept, kept));
}

}  // namespace
}  // namespace krylov

ArnoldiResult arnoldi(const LinearOperator& a, const Tensor& start, int64_t steps) {
  const NoGrad untracked;
  const krylov::Factorisation done = krylov::factorised("arnoldi", a, start, steps);
  const Tensor basis = weft::transpose(done.basis().vectors());
  return {basis, krylov::beside_basis(done.h(), basis)};
}

LanczosResult lanczos(const LinearOperator& a, const Tensor& start, int64_t steps) {
  const NoGrad untracked;
  const krylov::Factorisation done = krylov::factorised("lanczos", a, start, steps);
  done.check_hermitian();
  const Tensor basis = weft::transpose(done.basis().vectors());
  const auto band = [&](int64_t offset) {
    return krylov::beside_basis(weft::diagonal(real(done.h()), offset), basis);
  };
  return {basis, band(0), band(-1)};
}

Eigenpairs eigsh(const LinearOperator& a, const SpectrumOptions& options,
                 const Transformation& transformation) {
  const NoGrad untracked;
  if (options.which == Which::largest_imaginary || options.which == Which::smallest_imaginary ||
      (transformation.shift && transformation.shift->is_complex)) {
    fail<ArgumentError>("eigsh", "a Hermitian operator's eigenvalues have no imaginary parts");
  }
  const LinearOperator op = krylov::transformed("eigsh", a, transformation);
  const krylov::Search search("eigsh", op, options);
  krylov::Factorisation factorisation("eigsh", op, search.start(), search.basis_size(),
                                      transformation.mass);
  factorisation.check_hermitian();
  for (int64_t restarts = 0;; ++restarts) {
    const auto [values, vectors] = linalg::eigh(factorisation.projection());
    const std::vector<int32_t> ranking = search.ranking(values);
    const std::vector<int32_t> good =
        search.converged(ranking, values, factorisation.residuals(vectors));
    if (const std::optional<SolverStatus> status = search.ending(good, restarts)) {
      const Tensor places = krylov::as_indices(good);
      const Sorted found =
          sort_with_indices(krylov::untransformed(take(values, places), transformation));
      const Tensor rows =
          factorisation.basis().combinations(take(vectors, take(places, found.indices), 1));
      return {search.delivered(found.values), weft::transpose(rows), *status, restarts};
    }
    const Tensor kept = slice(krylov::as_indices(ranking), 0, 0, search.kept());
    factorisation.restart(take(vectors, kept, 1), diag(take(values, kept)));
  }
}

Eigenpairs eigs(const LinearOperator& a, const SpectrumOptions& options,
                const Transformation& transformation) {
  const NoGrad untracked;
  if (options.which == Which::both_ends) {
    fail<ArgumentError>("eigs", "only a Hermitian spectrum has two ends");
  }
  const LinearOperator op = krylov::transformed("eigs", a, transformation);
  const krylov::Search search("eigs", op, options);
  krylov::Factorisation factorisation("eigs", op, search.start(), search.basis_size());
  for (int64_t restarts = 0;; ++restarts) {
    const linalg::EigResult ritz = linalg::eig(factorisation.projection());
    const std::vector<int32_t> ranking = search.ranking(ritz.values);
    const std::vector<int32_t> good =
        search.converged(ranking, ritz.values, factorisation.residuals(ritz.right));
    if (const std::optional<SolverStatus> status = search.ending(good, restarts)) {
      const Tensor places = krylov::as_indices(good);
      const Tensor values = krylov::untransformed(take(ritz.values, places), transformation);
      const Tensor rows = factorisation.basis().combinations(take(ritz.right, places, 1));
      return {search.delivered(values), weft::transpose(rows), *status, restarts};
    }
    krylov::restart_by_schur(factorisation, search, ritz.values, ranking);
  }
}

}  // namespace weft::sparse

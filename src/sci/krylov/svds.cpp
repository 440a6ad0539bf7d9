// Partial SVD. Two bases keep A P = Q B with B triangular, so singular values are never squared.
#include <algorithm>

#include "core/fail.h"
#include "sci/krylov/spectrum.h"
#include "weft/autograd.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/in_place.h"
#include "weft/ops/index.h"
#include "weft/sci/linalg.h"

namespace weft::sparse {
namespace krylov {
namespace {

/// With more columns than rows, P would gather null vectors, which pass for zero singular values.
SingularTriplets triplets_of_tall(const LinearOperator& a, const SpectrumOptions& options) {
  const LinearOperator adjoint = a.adjoint();
  const Search search("svds", a, options);
  const Tensor& start = search.start();
  const int64_t size = search.basis_size();
  Basis right(size + 1, start);
  Basis left(size, Tensor::empty({a.shape()[0]}, start.dtype(), start.device()));
  const Tensor b = zeros({size, size}, host_dtype(start.dtype()));
  if (real(right.extend("svds", start)).item<double>() == 0) {
    fail<ArgumentError>("svds", "the start must not be zero");
  }
  for (int64_t restarts = 0;; ++restarts) {
    Tensor beyond;  // the part of the adjoint's last product that P lacks
    for (int64_t j = left.size(); j < size; ++j) {
      assign(slice(select(b, 1, j), 0, 0, j + 1), left.extend("svds", product_like(a, right[j])));
      beyond = select(right.extend("svds", product_like(adjoint, left[j])), 0, -1);
    }
    const auto [u, s, vh] = linalg::svd(b);
    const Tensor v = conj(transpose(vh));
    const std::vector<int32_t> ranking = search.ranking(s);
    std::vector<int32_t> good = search.converged(ranking, s, select(u, 0, -1) * beyond);
    if (const std::optional<SolverStatus> status = search.ending(good, restarts)) {
      std::ranges::sort(good, std::greater());
      const Tensor places = as_indices(good);
      return {transpose(left.combinations(take(u, places, 1))), search.delivered(take(s, places)),
              conj(right.combinations(take(v, places, 1))), *status, restarts};
    }
    const Tensor kept = slice(as_indices(ranking), 0, 0, search.kept());
    left.shrink(take(u, kept, 1));
    right.shrink(take(v, kept, 1));
    fill(b, 0);
    assign(corner(b, search.kept(), search.kept()), diag(take(s, kept)));
  }
}

}  // namespace
}  // namespace krylov

SingularTriplets svds(const LinearOperator& a, const SpectrumOptions& options) {
  const NoGrad untracked;
  if (options.which != Which::largest_magnitude && options.which != Which::smallest_magnitude) {
    fail<ArgumentError>("svds", "it finds the largest or the smallest magnitudes alone");
  }
  if (a.shape()[0] >= a.shape()[1]) return krylov::triplets_of_tall(a, options);
  SingularTriplets found = krylov::triplets_of_tall(a.adjoint(), options);
  const Tensor u = weft::conj(weft::transpose(found.vh));
  found.vh = weft::conj(weft::transpose(found.u));
  found.u = u;
  return found;
}

}  // namespace weft::sparse

// Triangular factors on the host, and solving with them.
#pragma once

#include "sci/direct/host_csr.h"
#include "weft/sci/sparse_direct.h"

namespace weft::sparse {

/// (lower upper)[rows[i], columns[j]] = a[i, j]. Their rows are sorted, and hold the diagonal.
template <class T>
struct Triangles {
  HostCsr<T> lower, upper;
  std::vector<int> rows = natural_order(lower.rows()), columns = rows;
};

/// Overwrites x with the solution for a triangle such as those, or for its adjoint.
template <class T>
void substitute(const HostCsr<T>& a, linalg::Triangle triangle, bool adjoint, T* x);

using Refactor = std::function<Factors(const Matrix&)>;

/// `is_exact` says that the triangles multiply to `a`, so that solving has a derivative in it.
template <class T>
Factors make_factors(const Matrix& a, Triangles<T> triangles, bool is_exact, Refactor refactor);

/// Throws ArgumentError unless a matrix to be factored has the places that were analysed.
void check_same_places(std::string_view op, const CsrPlaces& analysed, const CsrPlaces& given);

/// Throws LinAlgError unless `values`, which were read from `a`, are Hermitian.
template <class T>
void check_hermitian(std::string_view op, const HostCsr<T>& values, const Matrix& a) {
  if (!values.is_hermitian(host::result_epsilon(a.dtype()))) {
    fail<LinAlgError>(op, "the matrix is not Hermitian");
  }
}

}  // namespace weft::sparse

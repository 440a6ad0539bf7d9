// Eigen's sparse orderings and factorisations, behind plain types. Its headers are slow to compile,
// so only this folder's sources include them.
#pragma once

#include <optional>

#include "sci/direct/triangles.h"

namespace weft::sparse::eigen {

// Both give the columns in their new order.
/// For symmetric places that include the diagonal.
std::vector<int> minimum_degree(const CsrPlaces& graph);
std::vector<int> column_minimum_degree(const CsrPlaces& a);

// These take a matrix that is already in a good order, and whose rows need not be sorted. The first
// two give nothing at a bad pivot.

/// `a` must have full structural rank. Unless `keep_order`, columns may move to form supernodes.
template <class T>
std::optional<Triangles<T>> lu(const HostCsr<T>& a, double pivot_threshold, bool keep_order);
template <class T>
std::optional<Triangles<T>> cholesky(const HostCsr<T>& a);

template <class T>
struct QrFactors {
  HostCsr<T> r;
  std::vector<int> order;
  int rank;
  std::function<void(T* x, bool adjoint)> apply_q;
};

template <class T>
QrFactors<T> qr(const HostCsr<T>& a, double tolerance);

}  // namespace weft::sparse::eigen

#pragma once

#include <algorithm>

#include "sci/direct/host_csr.h"
#include "weft/sci/preconditioners.h"

namespace weft::sparse {

/// A square matrix that is ready for sweeps of successive over-relaxation.
template <class T>
struct Relaxer {
  Relaxer(std::string_view op, HostCsr<T> matrix)
      : a(std::move(matrix)), inverse_diagonal(nonzero_diagonal(op, a)) {
    for (T& entry : inverse_diagonal) entry = 1.0 / entry;
  }

  void sweep(const Relaxation& how, const T* b, T* x) const {
    const auto relax = [&](int i) {
      x[i] += how.omega * inverse_diagonal[i] * (b[i] - a.row_times(i, x));
    };
    for (int i = 0; how.sweep != Sweep::backward && i < a.rows(); ++i) relax(i);
    for (int i = a.rows() - 1; how.sweep != Sweep::forward && i >= 0; --i) relax(i);
  }

  HostCsr<T> a;
  std::vector<T> inverse_diagonal;
};

/// The Euclidean length, without overflow on the way. NaN wins.
template <class T>
double host_length(const std::vector<T>& x) {
  double largest = 0, squares = 0;
  for (const T value : x)
    largest = std::max({largest, std::abs(std::real(value)), std::abs(std::imag(value))});
  for (const T value : x) squares += std::norm(largest > 0 ? value / largest : value);
  return largest * std::sqrt(squares);
}

}  // namespace weft::sparse

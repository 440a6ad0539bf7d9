// What eigsh, eigs and svds share: their settings, and the choice among Ritz values.
#pragma once

#include <complex>
#include <vector>

#include "sci/krylov/basis.h"
#include "weft/sci/eigensolvers.h"

namespace weft::sparse::krylov {

/// The dtype in which the host solves a projected problem.
inline DType host_dtype(DType dtype) { return is_complex(dtype) ? DType::c128 : DType::f64; }

/// The first rows and columns of a matrix, as a view.
inline Tensor corner(const Tensor& matrix, int64_t rows, int64_t columns) {
  return slice(slice(matrix, 0, 0, rows), 1, 0, columns);
}

/// Places as an i32 tensor on the host.
Tensor as_indices(const std::vector<int32_t>& places);

/// Checked options, with their defaults filled in.
class Search {
 public:
  Search(std::string_view op, const LinearOperator& a, const SpectrumOptions& options);

  const Tensor& start() const { return start_; }
  int64_t count() const { return count_; }
  int64_t basis_size() const { return basis_size_; }
  /// How many Ritz vectors a restart keeps.
  int64_t kept() const { return (count_ + basis_size_) / 2; }

  /// Higher for a value that is more wanted.
  double merit(std::complex<double> value) const;
  /// The places of host values, the most wanted first. They ascend if both ends are wanted.
  std::vector<int32_t> ranking(const Tensor& values) const;
  /// Those of the wanted places whose residuals, given for every value, are small enough.
  std::vector<int32_t> converged(const std::vector<int32_t>& ranking, const Tensor& values,
                                 const Tensor& residuals) const;
  /// Nothing if the search goes on.
  std::optional<SolverStatus> ending(const std::vector<int32_t>& converged, int64_t restarts) const;

  /// Host results on the search's device, in its precision.
  Tensor delivered(const Tensor& values) const;

 private:
  Tensor start_;
  Which which_;
  int64_t count_, basis_size_, max_restarts_;
  double tolerance_;
};

}  // namespace weft::sparse::krylov

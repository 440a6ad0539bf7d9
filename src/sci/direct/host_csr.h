// Sparse matrices in the host's own arrays.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sci/host.h"
#include "weft/sci/sparse.h"

namespace weft::sparse {

/// Where a CSR matrix's entries stand.
struct CsrPlaces {
  int columns = 0;
  std::vector<int> starts{0};
  std::vector<int> indices;

  int rows() const { return static_cast<int>(starts.size()) - 1; }
  std::span<const int> row(int i) const {
    return {indices.data() + starts[i], indices.data() + starts[i + 1]};
  }
  /// Closes the row that entries are being appended to. Throws past 2³¹ entries.
  void end_row();
  /// Each row is sorted. `sources`, if given, gets the entry that each came from.
  CsrPlaces transposed_places(std::vector<int>* sources = nullptr) const;

  bool operator==(const CsrPlaces&) const = default;
};

/// Of double or Complex.
template <class T>
struct HostCsr : CsrPlaces {
  std::vector<T> values;

  void append(int column, T value) {
    indices.push_back(column);
    values.push_back(value);
  }
  T row_times(int i, const T* x) const {
    T sum = 0;
    for (int entry = starts[i]; entry < starts[i + 1]; ++entry)
      sum += values[entry] * x[indices[entry]];
    return sum;
  }

  HostCsr transposed() const;
  HostCsr adjoint() const;
  /// Rows and columns in these orders. No order leaves them as they are.
  HostCsr permuted(const std::vector<int>& row_order, const std::vector<int>& column_order) const;
  std::vector<T> diagonal() const;
  /// To within rounding in a precision of `epsilon`. The rows must be sorted.
  bool is_hermitian(double epsilon) const;

  /// On the CPU.
  Matrix matrix() const;
};

/// The places of a's canonical form.
CsrPlaces read_places(const Matrix& a);
/// The canonical form, unseen by autograd. Throws LinAlgError at NaN or infinity.
template <class T>
HostCsr<T> read_csr(std::string_view op, const Matrix& a);

/// Where each of 0 … n - 1 stands in `order`.
std::vector<int> inverse_order(const std::vector<int>& order);
std::vector<int> natural_order(int size);
inline Tensor index_vector(const std::vector<int>& indices, const Device& device = Device::cpu()) {
  return Tensor::from(indices, {std::ssize(indices)}, device);
}

void check_square_matrix(std::string_view op, const Matrix& a);
/// Throws LinAlgError at a zero.
template <class T>
std::vector<T> nonzero_diagonal(std::string_view op, const HostCsr<T>& a);

/// A linear map of host vectors, whose entries are double if its `dtype` is real, and else Complex.
struct HostMap {
  std::string_view op;
  Shape shape;
  DType dtype;
  std::function<void(const void* x, void* result)> apply;

  /// Maps a vector, or a matrix's columns, of any dtype and device, unseen by autograd. The result
  /// is on the CPU, in double precision.
  Tensor operator()(const Tensor& x) const;
};

template <class T>
HostMap host_map(std::string_view op, const Shape& shape, const auto& apply) {
  return {op, shape, dtype_of<T>(), [apply](const void* x, void* result) {
            apply(static_cast<const T*>(x), static_cast<T*>(result));
          }};
}

}  // namespace weft::sparse

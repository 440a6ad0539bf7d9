#pragma once

#include <functional>
#include <optional>

#include "weft/sci/sparse.h"

namespace weft::sparse {

/// A matrix known by its products with vectors: what an iterative method takes as its matrix or
/// its preconditioner. Sparse and dense matrices convert to it.
class LinearOperator {
 public:
  /// Takes a vector that it must not change, of any floating or complex dtype, and returns a vector
  /// on the same device.
  using Product = std::function<Tensor(const Tensor& x)>;

  /// Make it again after changing a sparse matrix's values: it may hold a copy.
  LinearOperator(const Matrix& matrix);
  LinearOperator(const Tensor& matrix);
  /// `dtype` is that of the entries. `adjoint` multiplies by the conjugate transpose, which few
  /// methods need. `device` is where vectors must be, if that matters.
  LinearOperator(const Shape& shape, DType dtype, Product product, Product adjoint = {},
                 std::optional<Device> device = {});

  const Shape& shape() const { return shape_; }
  DType dtype() const { return dtype_; }
  const std::optional<Device>& device() const { return device_; }
  bool has_adjoint() const { return static_cast<bool>(adjoint_); }

  /// The product with a vector. Throws unless both it and the result fit the operator.
  Tensor operator()(const Tensor& x) const;
  /// Throws ArgumentError if there is none.
  LinearOperator adjoint() const;

 private:
  Shape shape_;
  DType dtype_;
  Product product_;
  Product adjoint_;
  std::optional<Device> device_;
};

}  // namespace weft::sparse

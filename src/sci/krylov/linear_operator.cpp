#include "weft/sci/linear_operator.h"

#include <mutex>

#include "ops/checks.h"
#include "weft/ops/complex.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"

namespace weft::sparse {
namespace {

// Entries that are not grouped by row would be gathered for every product on a GPU.
Matrix ready_for_products(const Matrix& a) {
  return a.device().is_cpu() ? a : to_format(a, Format::csr);
}

LinearOperator operator_of(const Matrix& a) {
  struct Adjoint {
    std::once_flag made;
    std::optional<Matrix> matrix;
  };
  const auto adjoint_product = [a, later = std::make_shared<Adjoint>()](const Tensor& x) {
    std::call_once(later->made, [&] { later->matrix = ready_for_products(adjoint(a)); });
    return matmul(*later->matrix, x);
  };
  return {a.shape(), a.dtype(),
          [rows = ready_for_products(a)](const Tensor& x) { return matmul(rows, x); },
          adjoint_product, a.device()};
}

LinearOperator operator_of(const Tensor& a) {
  return {a.shape(), a.dtype(), [a](const Tensor& x) { return weft::matmul(a, x); },
          [a](const Tensor& x) { return weft::conj(weft::matmul(weft::conj(x), a)); }, a.device()};
}

}  // namespace

LinearOperator::LinearOperator(const Matrix& matrix) : LinearOperator(operator_of(matrix)) {}
LinearOperator::LinearOperator(const Tensor& matrix) : LinearOperator(operator_of(matrix)) {}

LinearOperator::LinearOperator(const Shape& shape, DType dtype, Product product, Product adjoint,
                               std::optional<Device> device)
    : shape_(shape),
      dtype_(dtype),
      product_(std::move(product)),
      adjoint_(std::move(adjoint)),
      device_(std::move(device)) {
  if (shape.rank() != 2 || shape[0] < 0 || shape[1] < 0) {
    fail<ShapeError>("LinearOperator", "the shape {} is not a matrix's", shape);
  }
  if (!product_) fail<ArgumentError>("LinearOperator", "there is no product");
}

Tensor LinearOperator::operator()(const Tensor& x) const {
  if (x.shape() != Shape{shape_[1]}) {
    fail<ShapeError>("LinearOperator", "one of shape {} cannot multiply {}", shape_, x.shape());
  }
  const Tensor y = product_(x);
  if (y.shape() != Shape{shape_[0]} && y.shape() != Shape{shape_[0], 1}) {
    fail<ShapeError>("LinearOperator", "one of shape {} gave a product of shape {}", shape_,
                     y.shape());
  }
  ops::check_device("LinearOperator", x, y);
  return y.rank() == 1 ? y : squeeze(y, 1);
}

LinearOperator LinearOperator::adjoint() const {
  if (!adjoint_) {
    fail<ArgumentError>("LinearOperator", "it has no product with its adjoint (rmatvec)");
  }
  return {{shape_[1], shape_[0]}, dtype_, adjoint_, product_, device_};
}

}  // namespace weft::sparse

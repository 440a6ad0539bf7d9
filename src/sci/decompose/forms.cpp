// Unfoldings, mode products, and the tensors that low-rank forms stand for.
#include "ops/shared.h"
#include "weft/ops/linear.h"
#include "weft/ops/products.h"
#include "weft/ops/rearrange.h"
#include "weft/sci/decomposition.h"

namespace weft::decomposition {

Tensor unfold(const Tensor& x, int mode) {
  Shape others = x.shape();
  others.erase(ops::checked_axis("unfold", x.shape(), mode));
  return reshape(moveaxis(x, mode, 0), {x.size(mode), others.numel()});
}

Tensor fold(const Tensor& matrix, int mode, const Shape& shape) {
  Shape moved = shape;
  moved.erase(ops::checked_axis("fold", shape, mode));
  if (matrix.shape() != Shape{shape[mode], moved.numel()}) {
    fail<ShapeError>("fold", "{} is not unfolding {} of {}", matrix.shape(), mode, shape);
  }
  moved.insert(0, shape[mode]);
  return moveaxis(reshape(matrix, moved), 0, mode);
}

Tensor mode_dot(const Tensor& x, const Tensor& matrix, int mode) {
  const int axis = ops::checked_axis("mode_dot", x.shape(), mode);
  if (matrix.rank() < 1 || matrix.rank() > 2 || matrix.size(-1) != x.size(axis)) {
    fail<ShapeError>("mode_dot", "{} cannot multiply axis {} of {}", matrix.shape(), mode,
                     x.shape());
  }
  const Tensor product = tensordot(matrix, x, {-1}, {axis});
  return matrix.rank() == 1 ? product : moveaxis(product, 0, axis);
}

Tensor reconstruct(const Tucker& form) {
  if (std::ssize(form.factors) != form.core.rank()) {
    fail<ShapeError>("tucker", "a core of shape {} does not take {} factors", form.core.shape(),
                     form.factors.size());
  }
  Tensor x = form.core;
  for (int mode = x.rank() - 1; mode >= 0; --mode) x = mode_dot(x, form.factors[mode], mode);
  return x;
}

Tensor reconstruct(const Cp& form) {
  const std::vector<Tensor>& factors = form.factors;
  if (factors.size() < 2) fail<ArgumentError>("cp", "there must be two factors or more");
  Shape shape;
  for (const Tensor& factor : factors) {
    if (factor.rank() != 2 || factor.size(1) != factors[0].size(1) ||
        (form.weights.defined() && form.weights.shape() != Shape{factor.size(1)})) {
      fail<ShapeError>("cp", "factor {}, of shape {}, needs a column for each component",
                       shape.rank(), factor.shape());
    }
    shape.push_back(factor.size(0));
  }
  Tensor left = form.weights.defined() ? factors.front() * form.weights : factors.front();
  Tensor right = factors.back();
  // The shorter side grows, which keeps both small.
  for (size_t first = 1, last = factors.size() - 1; first < last;) {
    if (left.size(0) <= right.size(0)) {
      left = khatri_rao(left, factors[first++]);
    } else {
      right = khatri_rao(factors[--last], right);
    }
  }
  return reshape(matmul(left, transpose(right)), shape);
}

Tensor reconstruct(const TensorTrain& cores) {
  if (cores.empty()) fail<ArgumentError>("tensor_train", "there are no cores");
  Shape shape;
  Tensor product;  // (the entries so far, rank)
  for (const Tensor& core : cores) {
    if (core.rank() != 3 || core.size(0) != (product.defined() ? product.size(1) : 1) ||
        (&core == &cores.back() && core.size(2) != 1)) {
      fail<ShapeError>("tensor_train", "core {}, of shape {}, does not fit the chain", shape.rank(),
                       core.shape());
    }
    shape.push_back(core.size(1));
    product = flatten(product.defined() ? tensordot(product, core, 1) : core, 0, 1);
  }
  return reshape(product, shape);
}

}  // namespace weft::decomposition

#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "weft/tensor.h"

namespace weft {

/// The axes to reduce: one, a list, or by default all of them.
struct Axes {
  Axes() = default;
  Axes(int axis) : list(Shape{axis}) {}
  Axes(std::initializer_list<int64_t> axes) : list(Shape(axes)) {}
  Axes(const Shape& axes) : list(axes) {}

  std::optional<Shape> list;
};

/// Booleans and integers narrower than 32 bits give i32.
Tensor sum(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor mean(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
/// Divides by the count less `ddof`: 0 as in NumPy, 1 for PyTorch's default.
Tensor var(const Tensor& x, const Axes& axes = {}, bool keepdims = false, int ddof = 0);
/// NaN wins. Ties share the gradient equally.
Tensor max(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor min(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
/// The i32 index of the first extreme, counted row-major over the reduced axes.
Tensor argmax(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor argmin(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor logsumexp(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

/// A row of nothing but -inf gives zeros.
Tensor softmax(const Tensor& x, int axis = -1);
Tensor log_softmax(const Tensor& x, int axis = -1);

}  // namespace weft

// What reductions and statistics share.
#pragma once

#include <string_view>

#include "weft/ops/reduce.h"

namespace weft::ops {

/// A shape's axes, sorted into those that are reduced and those that stay.
struct ReductionPlan {
  ReductionPlan(std::string_view name, const Tensor& x, const Axes& axes, bool keepdims);

  /// x as (outer, count, inner), unseen by autograd: a view if the reduced axes are neighbours and
  /// the strides allow. With `in_any_order`, those axes are taken as they lie in memory.
  Tensor grouped(const Tensor& x, bool in_any_order) const;
  /// x as (results, count). Differentiable.
  Tensor lines(const Tensor& x) const;
  /// A result, spread back over the input's shape.
  Tensor spread(const Tensor& result) const;

  std::string_view op;
  Shape shape;
  Shape kept_shape;  // with the reduced axes at size 1
  Shape result_shape;
  Shape reduced;
  int64_t count = 1;
};

/// Refuses x by its own dtype, before a conversion to f64 hides that from a GPU's kernels.
void check_measurable(std::string_view op, const Tensor& x);
/// The dtype of a mean: f64 for 64-bit integers, f32 for other integers, and else its own.
DType mean_dtype(DType dtype);
/// The type that x's statistics are computed in. For integers that is f64 on the CPU.
DType measuring_dtype(const Tensor& x);
Tensor as_measurements(const Tensor& x);

}  // namespace weft::ops

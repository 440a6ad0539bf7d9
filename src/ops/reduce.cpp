#include "weft/ops/reduce.h"

#include <algorithm>
#include <limits>

#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/summaries.h"

namespace weft {

using namespace ops;

namespace {

/// A shape's axes, sorted into those that are reduced and those that stay.
struct Plan {
  Plan(std::string_view name, const Tensor& x, const Axes& axes, bool keepdims)
      : op(name), shape(x.shape()), kept_shape(shape) {
    check_not_quantized(op, x.dtype());
    unsigned chosen = axes.list ? 0 : ~0U;
    for (const int64_t axis : axes.list.value_or(Shape{})) {
      const unsigned bit = 1U << checked_axis(op, shape, axis);
      if ((chosen & bit) != 0) fail<ShapeError>(op, "axes {} repeat one", *axes.list);
      chosen |= bit;
    }
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const bool is_reduced = (chosen >> axis & 1) != 0;
      if (is_reduced) {
        reduced.push_back(axis);
        count *= shape[axis];
        kept_shape[axis] = 1;
      }
      if (!is_reduced || keepdims) result_shape.push_back(kept_shape[axis]);
    }
  }

  /// x as (outer, count, inner): a view if the reduced axes are neighbours and the strides allow.
  Tensor gather(const Tensor& x) const {
    const int64_t last = reduced.rank() > 0 ? reduced[-1] : -1;
    Shape order;
    int64_t outer = 1;
    for (int axis = 0; axis <= last; ++axis) {
      if (std::find(reduced.begin(), reduced.end(), axis) != reduced.end()) continue;
      order.push_back(axis);
      outer *= shape[axis];
    }
    for (const int64_t axis : reduced) order.push_back(axis);
    for (int64_t axis = last + 1; axis < shape.rank(); ++axis) order.push_back(axis);
    return view::reshape(view::permute(x, order), {outer, count, kept_shape.numel() / outer});
  }

  /// A result, spread back over the input's shape.
  Tensor spread(const Tensor& result) const {
    return broadcast_to(reshape(result, kept_shape), shape);
  }

  std::string_view op;
  Shape shape;
  Shape kept_shape;  // with the reduced axes at size 1
  Shape result_shape;
  Shape reduced;
  int64_t count = 1;
};

Tensor run(Reduction reduction, const Tensor& x, const Plan& plan, DType dtype, double scale = 1) {
  if (is_complex(x.dtype()) && reduction != Reduction::sum) {
    fail<UnsupportedError>(plan.op, "it does not work on {}, which is complex", x.dtype());
  }
  if (plan.count == 0 && reduction != Reduction::sum) {
    fail<ShapeError>(plan.op, "axes {} of {} have no elements", plan.reduced, plan.shape);
  }
  Tensor result = Tensor::empty(plan.result_shape, dtype, x.device());
  if (x.numel() == 0) {
    view::fill(result, 0 * scale);  // the mean of nothing is NaN
    return result;
  }
  Tensor grouped = plan.gather(x);
  Tensor out = result;
  if (is_complex(dtype)) {  // the parts add up apart
    grouped =
        view::reshape(view::as_real(grouped), {grouped.size(0), plan.count, 2 * grouped.size(2)});
    out = view::reinterpret(result, real_dtype(dtype));
  }
  backend_of(x).reduce({.reduction = reduction,
                        .x = grouped,
                        .out = view::reshape(out, {grouped.size(0), grouped.size(2)}),
                        .scale = scale});
  return result;
}

Tensor scaled_sum(const Tensor& x, const Plan& plan, double scale) {
  const DType dtype = is_floating(x.dtype()) ? x.dtype() : compute_dtype(x.dtype());
  return record_linear(
      plan.op, x, run(Reduction::sum, x, plan, dtype, scale),
      [&](const Tensor& t) { return scaled_sum(t, plan, scale); },
      [plan, scale](const Tensor& g) { return plan.spread(scale == 1 ? g : g * scale); });
}

/// Each element's share of an extreme: 1 over the number that tie for it, or 0.
Tensor shares(const Tensor& x, const Tensor& extremes, const Plan& plan) {
  const Tensor wins = cast(x == plan.spread(detach(extremes)), compute_dtype(x.dtype()));
  return wins / plan.spread(scaled_sum(wins, plan, 1));
}

Tensor extreme(Reduction reduction, const Tensor& x, const Plan& plan) {
  Tensor result = run(reduction, x, plan, x.dtype());
  if (!any_tracked(x)) return result;
  const auto backward = [plan](Backward& pass) {
    pass.give(0, plan.spread(pass.gradient()) * shares(pass.saved(0), pass.saved(1), plan));
  };
  const auto tangent = [&](const Tensors& t) {
    return scaled_sum(t[0] * shares(x, result, plan), plan, 1);
  };
  return record(result, {plan.op, {x}, {x, result}, backward, tangent});
}

Tensor position(Reduction reduction, const Tensor& x, const Plan& plan) {
  if (plan.count > INT32_MAX) {
    fail<UnsupportedError>(plan.op, "{} elements are more than i32 counts", plan.count);
  }
  return run(reduction, x, plan, DType::i32);
}

Tensor as_real(const Tensor& x) {
  return is_floating(real_dtype(x.dtype())) ? x : cast(x, DType::f32);
}

}  // namespace

Tensor ops::sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  Shape axes;
  for (int axis = -x.rank(); axis < 0; ++axis) {
    if (-axis > shape.rank() || shape[axis] != x.size(axis)) axes.push_back(axis);
  }
  return reshape(sum(x, axes), shape);
}

Tensor sum(const Tensor& x, const Axes& axes, bool keepdims) {
  return scaled_sum(x, Plan("sum", x, axes, keepdims), 1);
}

Tensor mean(const Tensor& x, const Axes& axes, bool keepdims) {
  const Plan plan("mean", x, axes, keepdims);
  return scaled_sum(as_real(x), plan, 1 / static_cast<double>(plan.count));
}

Tensor var(const Tensor& x, const Axes& axes, bool keepdims, int ddof) {
  const Plan plan("var", x, axes, keepdims);
  if (is_complex(x.dtype())) {
    return var(weft::real(x), axes, keepdims, ddof) + var(imag(x), axes, keepdims, ddof);
  }
  const Tensor real = as_real(x);
  const Tensor wide = widened(real);
  const auto freedom = static_cast<double>(std::max<int64_t>(plan.count - ddof, 0));
  return cast(scaled_sum(square(wide - mean(wide, axes, true)), plan, 1 / freedom), real.dtype());
}

Tensor max(const Tensor& x, const Axes& axes, bool keepdims) {
  return extreme(Reduction::max, x, Plan("max", x, axes, keepdims));
}

Tensor min(const Tensor& x, const Axes& axes, bool keepdims) {
  return extreme(Reduction::min, x, Plan("min", x, axes, keepdims));
}

Tensor argmax(const Tensor& x, const Axes& axes, bool keepdims) {
  return position(Reduction::argmax, x, Plan("argmax", x, axes, keepdims));
}

Tensor argmin(const Tensor& x, const Axes& axes, bool keepdims) {
  return position(Reduction::argmin, x, Plan("argmin", x, axes, keepdims));
}

Tensor prod(const Tensor& x, const Axes& axes, bool keepdims) {
  const Plan plan("prod", x, axes, keepdims);
  const DType dtype = is_floating(x.dtype()) ? x.dtype() : compute_dtype(x.dtype());
  if (x.numel() == 0) return scaled_sum(x, plan, 1) + 1;
  // Halves are multiplied until one entry is left. That has derivatives without a division, and
  // so at zeros too.
  Tensor factors = widened(x);
  for (const int64_t axis : plan.reduced) {
    const auto along = static_cast<int>(axis);
    for (int64_t n = factors.size(along); n > 1; n = factors.size(along)) {
      const Tensor pairs = slice(factors, along, 0, n / 2) * slice(factors, along, n - n / 2);
      factors =
          n % 2 == 0 ? pairs : concat({pairs, slice(factors, along, n / 2, n - n / 2)}, along);
    }
  }
  return reshape(cast(plan.count == 1 ? clone(factors) : factors, dtype), plan.result_shape);
}

Tensor logsumexp(const Tensor& x, const Axes& axes, bool keepdims) {
  const Plan plan("logsumexp", x, axes, keepdims);
  const Tensor real = as_real(x);
  if (plan.count == 0) {
    return scaled_sum(real, plan, 1) - std::numeric_limits<double>::infinity();
  }
  const Tensor wide = widened(real);
  const Tensor peak = run(Reduction::max, wide, plan, wide.dtype());
  const Tensor shift = where(isfinite(peak), peak, 0);
  return cast(log(scaled_sum(exp(wide - plan.spread(shift)), plan, 1)) + shift, real.dtype());
}

}  // namespace weft

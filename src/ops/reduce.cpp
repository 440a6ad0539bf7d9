#include "weft/ops/reduce.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/reduction_plan.h"
#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/summaries.h"

namespace weft {

using namespace ops;

namespace {

/// What the kernel is told beside its tensors.
/// Axes that are not neighbours would have to be copied together, so the longest goes first, alone.
std::optional<int> first_stage_axis(const ReductionPlan& plan) {
  const Shape& axes = plan.reduced;
  if (axes.rank() < 2 || axes[-1] - axes[0] < axes.rank() || plan.shape.numel() < 65536) return {};
  const int longest = static_cast<int>(
      *std::ranges::max_element(axes, {}, [&](int axis) { return plan.shape[axis]; }));
  return plan.shape[longest] >= 8 ? std::optional(longest) : std::nullopt;
}

Tensor run(Reduction reduction, const Tensor& x, const ReductionPlan& plan, DType dtype,
           double scale = 1) {
  const bool totals = reduction == Reduction::sum || reduction == Reduction::sum_of_squares;
  const bool finds_index = reduction == Reduction::argmax || reduction == Reduction::argmin;
  if (is_complex(x.dtype()) && reduction != Reduction::sum) {
    fail<UnsupportedError>(plan.op, "it does not work on {}, which is complex", x.dtype());
  }
  if (plan.count == 0 && !totals) {
    fail<ShapeError>(plan.op, "axes {} of {} have no elements", plan.reduced, plan.shape);
  }
  if (const auto axis = first_stage_axis(plan);
      axis && !finds_index && reduction != Reduction::spread) {
    const DType wide =
        is_floating(dtype) && !is_floating(x.dtype()) ? measuring_dtype(x) : compute_dtype(dtype);
    const Tensor partial = run(reduction, x, ReductionPlan(plan.op, x, *axis, true), wide);
    const ReductionPlan rest(plan.op, partial, plan.reduced, true);
    return view::reshape(run(reduction, partial, rest, dtype, scale), plan.result_shape);
  }

  Tensor result = Tensor::empty(plan.result_shape, dtype, x.device());
  if (x.numel() == 0) {
    view::fill(result, 0 * scale);  // the mean of nothing is NaN
    return result;
  }
  Tensor grouped = plan.grouped(x, !finds_index);
  Tensor out = result;
  if (is_complex(dtype)) {  // the parts add up apart
    if (dtype == DType::c128 && !x.device().is_cpu()) {
      fail<UnsupportedError>(plan.op, "c128 is not available on {}", x.device().info().id);
    }
    grouped =
        view::reshape(view::as_real(grouped), {grouped.size(0), plan.count, 2 * grouped.size(2)});
    out = view::reinterpret(result, real_dtype(dtype));
  }
  const Shape results = {grouped.size(0), grouped.size(2)};
  backend_of(x).reduce(
      {.reduction = reduction, .x = grouped, .out = view::reshape(out, results), .scale = scale});
  return result;
}

DType total_dtype(DType dtype) { return is_floating(dtype) ? dtype : compute_dtype(dtype); }

Tensor scaled_sum(const Tensor& x, const ReductionPlan& plan, double scale) {
  return record_linear(
      plan.op, x, run(Reduction::sum, x, plan, total_dtype(x.dtype()), scale),
      [&](const Tensor& t) { return scaled_sum(t, plan, scale); },
      [plan, scale](const Tensor& g) { return plan.spread(scale == 1 ? g : g * scale); });
}

/// Each element's share of an extreme: 1 over the number that tie for it, or 0.
Tensor shares(const Tensor& x, const Tensor& extremes, const ReductionPlan& plan) {
  const Tensor wins = cast(x == plan.spread(detach(extremes)), compute_dtype(x.dtype()));
  return wins / plan.spread(scaled_sum(wins, plan, 1));
}

Tensor extreme(Reduction reduction, const Tensor& x, const ReductionPlan& plan) {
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

Tensor position(Reduction reduction, const Tensor& x, const ReductionPlan& plan) {
  if (plan.count > INT32_MAX) {
    fail<UnsupportedError>(plan.op, "{} elements are more than i32 counts", plan.count);
  }
  return run(reduction, x, plan, DType::i32);
}

/// Halves are multiplied until one entry is left. That has derivatives without a division, and so
/// at zeros too.
Tensor product_by_halves(const Tensor& x, const ReductionPlan& plan) {
  Tensor factors = widened(plan.lines(x));
  for (int64_t n = plan.count; n > 1; n = factors.size(1)) {
    const Tensor pairs = slice(factors, 1, 0, n / 2) * slice(factors, 1, n - n / 2);
    factors = n % 2 == 0 ? pairs : concat({pairs, slice(factors, 1, n / 2, n - n / 2)}, 1);
  }
  return reshape(cast(clone(factors), x.dtype()), plan.result_shape);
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
  return scaled_sum(x, ReductionPlan("sum", x, axes, keepdims), 1);
}

Tensor mean(const Tensor& x, const Axes& axes, bool keepdims) {
  const ReductionPlan plan("mean", x, axes, keepdims);
  const double scale = 1 / static_cast<double>(plan.count);
  const DType dtype = mean_dtype(x.dtype());
  return dtype == x.dtype() ? scaled_sum(x, plan, scale)
                            : run(Reduction::sum, x, plan, dtype, scale);
}

Tensor var(const Tensor& x, const Axes& axes, bool keepdims, int ddof) {
  const ReductionPlan plan("var", x, axes, keepdims);
  if (is_complex(x.dtype())) {
    return var(weft::real(x), axes, keepdims, ddof) + var(imag(x), axes, keepdims, ddof);
  }
  const auto freedom = static_cast<double>(std::max<int64_t>(plan.count - ddof, 0));
  if (x.numel() > 0 && !any_tracked(x)) {
    return run(Reduction::spread, x, plan, mean_dtype(x.dtype()), 1 / freedom);
  }
  // The second step takes out the rounding of the first mean.
  Tensor centred = as_measurements(x);
  for (int step = 0; step < 2; ++step) centred = centred - mean(centred, axes, true);
  return cast(scaled_sum(square(centred), plan, 1 / freedom), mean_dtype(x.dtype()));
}

Tensor max(const Tensor& x, const Axes& axes, bool keepdims) {
  return extreme(Reduction::max, x, ReductionPlan("max", x, axes, keepdims));
}

Tensor min(const Tensor& x, const Axes& axes, bool keepdims) {
  return extreme(Reduction::min, x, ReductionPlan("min", x, axes, keepdims));
}

Tensor argmax(const Tensor& x, const Axes& axes, bool keepdims) {
  return position(Reduction::argmax, x, ReductionPlan("argmax", x, axes, keepdims));
}

Tensor argmin(const Tensor& x, const Axes& axes, bool keepdims) {
  return position(Reduction::argmin, x, ReductionPlan("argmin", x, axes, keepdims));
}

Tensor prod(const Tensor& x, const Axes& axes, bool keepdims) {
  const ReductionPlan plan("prod", x, axes, keepdims);
  if (x.numel() == 0) return scaled_sum(x, plan, 1) + 1;
  if (any_tracked(x) || is_complex(x.dtype())) return product_by_halves(x, plan);
  return run(Reduction::product, x, plan, total_dtype(x.dtype()));
}

Tensor logsumexp(const Tensor& x, const Axes& axes, bool keepdims) {
  const ReductionPlan plan("logsumexp", x, axes, keepdims);
  const Tensor real = cast(x, mean_dtype(x.dtype()));
  if (plan.count == 0) {
    return scaled_sum(real, plan, 1) - std::numeric_limits<double>::infinity();
  }
  const Tensor wide = widened(real);
  const Tensor peak = run(Reduction::max, wide, plan, wide.dtype());
  const Tensor shift = where(isfinite(peak), peak, 0);
  return cast(log(scaled_sum(exp(wide - plan.spread(shift)), plan, 1)) + shift, real.dtype());
}

}  // namespace weft

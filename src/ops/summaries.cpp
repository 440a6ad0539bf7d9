// Reductions that are built from the others. reduce.cpp has `prod`.
#include "weft/ops/summaries.h"

#include <cmath>

#include "ops/truth.h"

namespace weft {

using namespace ops;

namespace {

bool may_hold_nan(const Tensor& x) { return is_floating(x.dtype()) || is_complex(x.dtype()); }

Tensor with_nan_as(const Tensor& x, double value) {
  return may_hold_nan(x) ? where(isnan(x), value, x) : x;
}

Tensor extreme_of_numbers(bool largest, const Tensor& x, const Axes& axes, bool keepdims) {
  const auto extreme = [&](const Tensor& values) {
    return largest ? max(values, axes, keepdims) : min(values, axes, keepdims);
  };
  if (!is_floating(x.dtype())) return extreme(x);
  const double loser = largest ? -INFINITY : INFINITY;
  const Tensor best = extreme(largest ? fmax(widened(x), loser) : fmin(widened(x), loser));
  // Only such a result can come from nothing but NaN.
  if (x.device().is_cpu() && !any(best == loser).item<bool>()) return cast(best, x.dtype());
  return cast(where(all(isnan(x), axes, keepdims), NAN, best), x.dtype());
}

}  // namespace

Tensor any(const Tensor& x, const Axes& axes, bool keepdims) {
  const Tensor flags = truth_of("any", x);
  return x.numel() > 0 ? max(flags, axes, keepdims) : sum(flags, axes, keepdims) != 0;
}

Tensor all(const Tensor& x, const Axes& axes, bool keepdims) {
  const Tensor flags = truth_of("all", x);
  return x.numel() > 0 ? min(flags, axes, keepdims) : sum(flags, axes, keepdims) == 0;
}

Tensor ptp(const Tensor& x, const Axes& axes, bool keepdims) {
  if (x.dtype() == DType::boolean) fail<ArgumentError>("ptp", "bool has no differences");
  return max(x, axes, keepdims) - min(x, axes, keepdims);
}

Tensor nansum(const Tensor& x, const Axes& axes, bool keepdims) {
  return sum(with_nan_as(x, 0), axes, keepdims);
}

Tensor nanprod(const Tensor& x, const Axes& axes, bool keepdims) {
  return prod(with_nan_as(x, 1), axes, keepdims);
}

Tensor nanmean(const Tensor& x, const Axes& axes, bool keepdims) {
  if (!may_hold_nan(x)) return mean(x, axes, keepdims);
  const Tensor missing = isnan(x);
  const Tensor total = sum(where(missing, 0, widened(x)), axes, keepdims);
  return cast(total / sum(logical_not(missing), axes, keepdims), x.dtype());
}

Tensor nanmax(const Tensor& x, const Axes& axes, bool keepdims) {
  return extreme_of_numbers(true, x, axes, keepdims);
}

Tensor nanmin(const Tensor& x, const Axes& axes, bool keepdims) {
  return extreme_of_numbers(false, x, axes, keepdims);
}

}  // namespace weft

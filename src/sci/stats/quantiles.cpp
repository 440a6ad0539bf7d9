// Statistics that are read from sorted values.
#include <algorithm>
#include <cmath>

#include "ops/places.h"
#include "ops/reduction_plan.h"
#include "weft/ops/creation.h"
#include "weft/ops/order.h"
#include "weft/ops/search.h"
#include "weft/sci/stats.h"

namespace weft::stats {

using namespace ops;

namespace {

/// Where a quantile lies among n sorted values, counted from 0. It may be outside them.
double quantile_position(QuantileMethod method, double n, double fraction) {
  const double spanned = (n - 1) * fraction;
  const auto plotting_position = [&](double alpha, double beta) {
    return n * fraction + (alpha + fraction * (1 - alpha - beta)) - 1;
  };
  const double rank = n * fraction - 1;
  switch (method) {
    case QuantileMethod::lower:
      return std::floor(spanned);
    case QuantileMethod::higher:
      return std::ceil(spanned);
    case QuantileMethod::nearest:
      return std::nearbyint(spanned);
    case QuantileMethod::inverted_cdf:
      return std::ceil(rank);
    case QuantileMethod::closest_observation:
      return std::nearbyint(n * fraction) - 1;
    case QuantileMethod::linear:
      return spanned;
    case QuantileMethod::midpoint:
      return (std::floor(spanned) + std::ceil(spanned)) / 2;
    case QuantileMethod::averaged_inverted_cdf:
      return rank == std::floor(rank) ? rank + 0.5 : std::ceil(rank);
    case QuantileMethod::interpolated_inverted_cdf:
      return plotting_position(0, 1);
    case QuantileMethod::hazen:
      return plotting_position(0.5, 0.5);
    case QuantileMethod::weibull:
      return plotting_position(0, 0);
    case QuantileMethod::median_unbiased:
      return plotting_position(1.0 / 3, 1.0 / 3);
    case QuantileMethod::normal_unbiased:
      return plotting_position(0.375, 0.375);
  }
  return spanned;
}

Tensor sorted_lines(const ReductionPlan& plan, const Tensor& x) {
  if (is_complex(x.dtype())) fail<UnsupportedError>(plan.op, "{} has no order", x.dtype());
  return sort(plan.lines(x));
}

/// The two sorted values around each quantile, as (lines, fractions).
struct Neighbours {
  Tensor nearer, further;
  Tensor weight;  // of the further one, up to a half
};

/// Positions are found on the host in f64, for each count of values that a line may have.
Neighbours neighbours_of(const Tensor& sorted, const std::vector<double>& fractions,
                         QuantileMethod method, bool skip_nan) {
  const int64_t n = sorted.size(1);
  const bool has_nan = is_floating(sorted.dtype());
  Tensor counts;
  int64_t fewest = n;
  int64_t most = n;
  if (skip_nan && has_nan) {
    counts = n - sum(isnan(sorted), 1);
    fewest = 0;
    if (n > 4096) {
      const std::array bounds = index_bounds(counts);
      fewest = static_cast<int64_t>(bounds[0]);
      most = static_cast<int64_t>(bounds[1]);
    }
  }

  std::vector<int32_t> nearer;
  std::vector<int32_t> further;
  std::vector<double> weights;
  for (int64_t count = fewest; count <= most; ++count) {
    const auto last = static_cast<double>(std::max<int64_t>(count, 1) - 1);
    for (const double fraction : fractions) {
      const double found = quantile_position(method, last + 1, fraction);
      const double position = std::clamp(found, 0.0, last);
      const double below = std::floor(position);
      const double above = found < 0 ? 0 : std::min(below + 1, last);
      const bool is_upper_half = position - below >= 0.5;
      nearer.push_back(static_cast<int32_t>(is_upper_half ? above : below));
      further.push_back(static_cast<int32_t>(is_upper_half ? below : above));
      weights.push_back(is_upper_half ? above - position : position - below);
    }
  }

  const Shape shape = {most - fewest + 1, static_cast<int64_t>(fractions.size())};
  const auto for_lines = [&](const Tensor& table) {
    const Tensor there = to(table, sorted.device());
    return counts.defined() ? take(there, counts - fewest, 0) : there;
  };
  const auto values_at = [&](const std::vector<int32_t>& places) {
    Tensor values = take_along_axis(sorted, for_lines(Tensor::from(places, shape)), 1);
    if (skip_nan || !has_nan) return values;
    const Tensor largest = slice(sorted, 1, n - 1);
    return where(isnan(largest), largest, values);
  };
  const DType weight_dtype = sorted.device().is_cpu() ? DType::f64 : DType::f32;
  return {values_at(nearer), values_at(further),
          for_lines(cast(Tensor::from(weights, shape), weight_dtype))};
}

}  // namespace

Tensor quantile(const Tensor& x, const std::vector<double>& fractions, const Axes& axes,
                const QuantileOptions& options) {
  const ReductionPlan plan("quantile", x, axes, options.keepdims);
  for (const double fraction : fractions) {
    if (fraction >= 0 && fraction <= 1) continue;
    fail<ArgumentError>(plan.op, "a quantile must lie from 0 to 1, not {}", fraction);
  }
  Shape shape = plan.result_shape;
  shape.insert(0, static_cast<int64_t>(fractions.size()));
  if (x.numel() == 0) return full(shape, NAN, mean_dtype(x.dtype()), x.device());

  const Neighbours around =
      neighbours_of(sorted_lines(plan, x), fractions, options.method, options.skip_nan);
  Tensor values = around.nearer;
  if (options.method >= QuantileMethod::linear) {
    const Tensor start = as_measurements(around.nearer);
    values = cast(start + (as_measurements(around.further) - start) * around.weight,
                  mean_dtype(x.dtype()));
  }
  return reshape(transpose(values), shape);
}

Tensor median(const Tensor& x, const Axes& axes, bool keepdims, bool skip_nan) {
  const ReductionPlan plan("median", x, axes, keepdims);
  const DType dtype = mean_dtype(x.dtype());
  if (x.numel() == 0) return full(plan.result_shape, NAN, dtype, x.device());
  // A mean of the middle two keeps an infinity, which interpolation would turn into NaN.
  const Neighbours around =
      neighbours_of(sorted_lines(plan, x), {0.5}, QuantileMethod::linear, skip_nan);
  const Tensor middle = as_measurements(around.nearer);
  const Tensor between = middle * 0.5 + as_measurements(around.further) * 0.5;
  return reshape(cast(where(around.weight, between, middle), dtype), plan.result_shape);
}

Mode mode(const Tensor& x, const Axes& axes, bool keepdims, bool skip_nan) {
  const ReductionPlan plan("mode", x, axes, keepdims);
  const Shape& shape = plan.result_shape;
  if (x.numel() == 0) {
    return {full(shape, NAN, mean_dtype(x.dtype()), x.device()),
            zeros(shape, DType::i32, x.device())};
  }
  const Tensor sorted = sorted_lines(plan, x);
  // How many equal values there are up to each one, itself included.
  Tensor runs = arange(1, static_cast<double>(plan.count + 1), 1, DType::i32, x.device()) -
                searchsorted(sorted, sorted);
  if (skip_nan && is_floating(x.dtype())) runs = where(isnan(sorted), 0, runs);
  const Tensor longest = argmax(runs, 1, true);
  return {reshape(gather(sorted, 1, longest), shape), reshape(gather(runs, 1, longest), shape)};
}

}  // namespace weft::stats

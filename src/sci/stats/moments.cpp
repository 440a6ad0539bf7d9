// Statistics that are made from sums of powers.
#include <algorithm>
#include <cmath>

#include "ops/reduction_plan.h"
#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/sci/stats.h"

namespace weft::stats {

using namespace ops;

namespace {

/// Values less their mean. Its tensors keep the reduced axes at size 1.
class Deviations {
 public:
  Deviations(std::string_view op, const Tensor& x, const Axes& axes, bool keepdims, bool skip_nan,
             std::optional<double> centre = {})
      : plan_(op, x, axes, keepdims), dtype_(mean_dtype(x.dtype())) {
    const Tensor wide = as_measurements(x);
    const DType counting = real_dtype(wide.dtype());
    if (skip_nan) missing_ = isnan(wide);
    count = skip_nan ? cast(total(logical_not(missing_)), counting)
                     : full({}, static_cast<double>(plan_.count), counting, x.device());
    if (centre) {
      values = present(wide - *centre);
      return;
    }
    // The mean is rounded, which matters beside a small spread. The second step takes out the rest.
    centre_ = average(present(wide));
    values = present(wide - centre_);
    values = present(values - average(values));
  }

  Tensor total(const Tensor& terms) const { return sum(terms, plan_.reduced, true); }
  Tensor average(const Tensor& terms) const { return total(terms) / count; }

  Tensor variance(double ddof) const {
    const Tensor squares =
        is_complex(values.dtype()) ? square(real(values)) + square(imag(values)) : square(values);
    return total(squares) / maximum(count - ddof, 0);
  }

  /// In units of the standard deviation; NaN where that is no more than the mean's rounding.
  Tensor standardised(double ddof = 0) const {
    const Tensor spread = sqrt(variance(ddof));
    const double epsilon = spread.dtype() == DType::f64 ? 0x1p-52 : 0x1p-23;
    return values / where(spread <= abs(centre_) * epsilon, NAN, spread);
  }

  Tensor result(const Tensor& value) const {
    return reshape(cast(value, is_complex(value.dtype()) ? dtype_ : real_dtype(dtype_)),
                   plan_.result_shape);
  }

  /// In the input's shape.
  Tensor elements(const Tensor& value) const {
    return cast(missing_.defined() ? where(missing_, NAN, value) : value, dtype_);
  }

  Tensor values;  // 0 where one is skipped
  Tensor count;

 private:
  Tensor present(const Tensor& terms) const {
    return missing_.defined() ? where(missing_, 0, terms) : terms;
  }

  ReductionPlan plan_;
  DType dtype_;
  Tensor missing_;
  Tensor centre_;
};

Tensor whole_power(const Tensor& x, int order) {
  if (order == 1) return x;
  return order % 2 == 0 ? square(whole_power(x, order / 2)) : whole_power(x, order - 1) * x;
}

void check_real_sample(std::string_view op, const Tensor& x) {
  if (is_complex(x.dtype())) fail<UnsupportedError>(op, "it does not take {}", x.dtype());
}

/// Narrow floats give f32, since their squares overflow.
Tensor wide_variance(std::string_view op, const Tensor& x, const Axes& axes,
                     const SpreadOptions& options) {
  check_measurable(op, x);
  const Tensor wide = is_floating(x.dtype()) ? widened(x) : x;
  if (!options.skip_nan || !is_floating(real_dtype(x.dtype()))) {
    return var(wide, axes, options.keepdims, options.ddof);
  }
  const Deviations sample(op, wide, axes, options.keepdims, true);
  return sample.result(where(sample.count > options.ddof, sample.variance(options.ddof), NAN));
}

}  // namespace

Tensor variance(const Tensor& x, const Axes& axes, const SpreadOptions& options) {
  return cast(wide_variance("var", x, axes, options), real_dtype(mean_dtype(x.dtype())));
}

Tensor standard_deviation(const Tensor& x, const Axes& axes, const SpreadOptions& options) {
  const Tensor squared = wide_variance("std", x, axes, options);
  const DType dtype = real_dtype(mean_dtype(x.dtype()));
  if (!any_tracked(squared)) return cast(sqrt(squared), dtype);
  // Values that are all alike get no gradient, where the root's would be infinite.
  const Tensor alike = squared == 0;
  return cast(where(alike, 0, sqrt(where(alike, 1, squared))), dtype);
}

Tensor zscore(const Tensor& x, const Axes& axes, const SpreadOptions& options) {
  const Deviations sample("zscore", x, axes, true, options.skip_nan);
  return sample.elements(sample.standardised(options.ddof));
}

Average average(const Tensor& x, const Tensor& weights, const Axes& axes, bool keepdims) {
  const ReductionPlan plan("average", x, axes, keepdims);
  check_device(plan.op, x, weights);
  Tensor aligned = as_measurements(weights);
  if (weights.shape() != x.shape()) {
    // The weights' axes go where the list says, and the others have size 1.
    Shape expected;
    Shape order;
    const Shape listed = axes.list.value_or(Shape{});
    for (const int64_t axis : listed) expected.push_back(x.size(static_cast<int>(axis)));
    if (!axes.list || weights.shape() != expected) {
      fail<ShapeError>(plan.op, "weights of shape {} fit neither {} nor the axes that are given",
                       weights.shape(), x.shape());
    }
    Shape shape = x.shape();
    for (int axis = 0; axis < x.rank(); ++axis) {
      shape[axis] = 1;
      for (int place = 0; place < listed.rank(); ++place) {
        if (x.shape().index(static_cast<int>(listed[place])) != axis) continue;
        order.push_back(place);
        shape[axis] = x.size(axis);
      }
    }
    aligned = reshape(permute(aligned, order), shape);
  }
  const Tensor total = broadcast_to(sum(aligned, axes, keepdims), plan.result_shape);
  if (x.device().is_cpu() && sum(total == 0).item<int64_t>() > 0) {
    fail<ArgumentError>(plan.op, "the weights add up to zero");
  }
  const DType dtype = mean_dtype(promote(x.dtype(), weights.dtype()));
  return {cast(sum(as_measurements(x) * aligned, axes, keepdims) / total, dtype),
          cast(total, dtype)};
}

Tensor moment(const Tensor& x, int order, const Axes& axes, const MomentOptions& options,
              std::optional<double> centre) {
  if (order < 0) fail<ArgumentError>("moment", "the order, {}, is negative", order);
  const Deviations sample("moment", x, axes, options.keepdims, options.skip_nan, centre);
  const Tensor mean_power = sample.average(whole_power(sample.values, std::max(order, 1)));
  if (order > 1 || (order == 1 && centre)) return sample.result(mean_power);
  // These are exact, unless the sample is empty or holds NaN.
  return sample.result(where(isnan(mean_power), mean_power, order == 0 ? 1 : 0));
}

Tensor skewness(const Tensor& x, const Axes& axes, const MomentOptions& options) {
  check_real_sample("skew", x);
  const Deviations sample("skew", x, axes, options.keepdims, options.skip_nan);
  const Tensor biased = sample.average(whole_power(sample.standardised(), 3));
  if (options.bias) return sample.result(biased);
  const Tensor& n = sample.count;
  return sample.result(biased * where(n > 2, sqrt(n * (n - 1)) / (n - 2), 1));
}

Tensor kurtosis(const Tensor& x, const Axes& axes, const MomentOptions& options) {
  check_real_sample("kurtosis", x);
  const Deviations sample("kurtosis", x, axes, options.keepdims, options.skip_nan);
  const Tensor excess = sample.average(whole_power(sample.standardised(), 4)) - 3;
  if (options.bias) return sample.result(excess);
  const Tensor& n = sample.count;
  const Tensor scale = (n - 1) / maximum((n - 2) * (n - 3), 1);
  return sample.result(where(n > 3, ((n + 1) * excess + 6) * scale, excess));
}

}  // namespace weft::stats

// Descriptive statistics, with NumPy's and SciPy's meanings. They are differentiable, but for
// counts. Booleans and integers give the dtype of their mean: f64 from 64 bits, and otherwise f32.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "weft/ops/reduce.h"

namespace weft::stats {

struct SpreadOptions {
  bool keepdims = false;
  int ddof = 0;           ///< taken from the count that divides
  bool skip_nan = false;  ///< otherwise NaN spreads to its result
};

Tensor variance(const Tensor& x, const Axes& axes = {}, const SpreadOptions& options = {});
Tensor standard_deviation(const Tensor& x, const Axes& axes = {},
                          const SpreadOptions& options = {});
/// (x - mean) / standard deviation, in x's shape. NaN where the values are all alike.
Tensor zscore(const Tensor& x, const Axes& axes = {}, const SpreadOptions& options = {});

struct Average {
  Tensor mean;
  Tensor total_weight;  ///< of the same shape
};

/// The weights have x's shape, or that of the reduced axes in the order given.
Average average(const Tensor& x, const Tensor& weights, const Axes& axes = {},
                bool keepdims = false);

struct MomentOptions {
  bool keepdims = false;
  bool skip_nan = false;
  bool bias = true;  ///< false corrects skewness and kurtosis for the size of the sample
};

/// The mean of (x - centre)^order. The centre is by default the mean.
Tensor moment(const Tensor& x, int order, const Axes& axes = {}, const MomentOptions& options = {},
              std::optional<double> centre = {});
/// These two are NaN where the values are all alike.
Tensor skewness(const Tensor& x, const Axes& axes = {}, const MomentOptions& options = {});
/// The excess over a normal distribution's, which is 3.
Tensor kurtosis(const Tensor& x, const Axes& axes = {}, const MomentOptions& options = {});

/// NumPy's methods. The first five pick an element, and keep x's dtype.
enum class QuantileMethod {
  lower,
  higher,
  nearest,
  inverted_cdf,
  closest_observation,
  linear,
  midpoint,
  averaged_inverted_cdf,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased,
};

struct QuantileOptions {
  QuantileMethod method = QuantileMethod::linear;
  bool keepdims = false;
  bool skip_nan = false;  ///< over more than 4,096 elements, this waits for a GPU
};

/// A new first axis has an entry for each fraction, which lies from 0 to 1.
Tensor quantile(const Tensor& x, const std::vector<double>& fractions, const Axes& axes = {},
                const QuantileOptions& options = {});
Tensor median(const Tensor& x, const Axes& axes = {}, bool keepdims = false, bool skip_nan = false);

struct Mode {
  Tensor value;  ///< the least of the most frequent. NaNs count as one value
  Tensor count;  ///< i32
};

Mode mode(const Tensor& x, const Axes& axes = {}, bool keepdims = false, bool skip_nan = false);

/// NumPy's ways to choose a number of bins from the data.
enum class BinRule { automatic, freedman_diaconis, scott, rice, square_root, sturges };

/// Each bin includes its lower edge, and the last its upper one too.
struct Bins {
  int64_t count = 10;           ///< of equal width
  std::optional<BinRule> rule;  ///< in place of a count; it waits for a GPU
  /// By default from the least value to the largest, which waits for a GPU.
  std::optional<std::pair<double, double>> range;
  std::vector<double> edges;  ///< ascending; in place of all the above
};

struct Histogram {
  Tensor values;              ///< i32 counts, sums of weights or densities; an axis a variable
  std::vector<Tensor> edges;  ///< for each variable
};

struct HistogramOptions {
  Tensor weights;        ///< of the data's shape
  bool density = false;  ///< scales the values so that their integral is 1
};

/// Of all x's elements. Those outside the bins, and NaN, are left out.
Histogram histogram(const Tensor& x, const Bins& bins = {}, const HistogramOptions& options = {});
/// Of points whose coordinates are the tensors, which have one shape.
Histogram joint_histogram(const std::vector<Tensor>& variables, const std::vector<Bins>& bins,
                          const HistogramOptions& options = {});

struct CovarianceOptions {
  double ddof = 1;
  Tensor frequencies;  ///< how often each observation occurred
  Tensor weights;      ///< how much each observation counts
};

/// (variables, observations) to (variables, variables). Weights on a GPU are waited for.
Tensor covariance(const Tensor& x, const CovarianceOptions& options = {});
/// Pearson's coefficients, in the same shapes.
Tensor correlation(const Tensor& x);

}  // namespace weft::stats

// Covariance and correlation, as a product of centred observations.
#include "ops/reduction_plan.h"
#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/linear.h"
#include "weft/sci/stats.h"

namespace weft::stats {

using namespace ops;

namespace {

Tensor observation_weights(std::string_view name, const Tensor& weights, const Tensor& x) {
  check_device("cov", x, weights);
  if (weights.shape() != Shape{x.size(1)}) {
    fail<ShapeError>("cov", "the {} must have shape ({}), not {}", name, x.size(1),
                     weights.shape());
  }
  if (sum(weights < 0).item<int64_t>() > 0)
    fail<ArgumentError>("cov", "the {} must not be negative", name);
  return cast(weights, real_dtype(x.dtype()));
}

/// In the type that it is computed in.
Tensor wide_covariance(const Tensor& observations, const CovarianceOptions& options) {
  check_measurable("cov", observations);
  if (observations.rank() != 2) {
    fail<ShapeError>("cov", "it takes a matrix of variables by observations, not {}",
                     observations.shape());
  }
  const Tensor x = as_measurements(observations);
  Tensor weights;
  Tensor reliabilities;
  if (options.weights.defined()) {
    weights = reliabilities = observation_weights("weights", options.weights, x);
  }
  if (options.frequencies.defined()) {
    const Tensor frequencies = observation_weights("frequencies", options.frequencies, x);
    if (sum(frequencies != floor(frequencies)).item<int64_t>() > 0) {
      fail<ArgumentError>("cov", "the frequencies must be whole numbers");
    }
    weights = weights.defined() ? weights * frequencies : frequencies;
  }
  const auto weighted = [&](const Tensor& values) {
    return weights.defined() ? values * weights : values;
  };
  const Tensor total = weights.defined() ? sum(weights)
                                         : full({}, static_cast<double>(x.size(1)),
                                                real_dtype(x.dtype()), x.device());

  // The second step takes out the rounding of the first mean.
  Tensor centred = x;
  for (int step = 0; step < 2; ++step) centred = centred - sum(weighted(centred), 1, true) / total;
  const Tensor freedom = reliabilities.defined()
                             ? total - options.ddof * sum(weights * reliabilities) / total
                             : total - options.ddof;
  return matmul(centred, transpose(conj(weighted(centred)))) / maximum(freedom, 0);
}

}  // namespace

Tensor covariance(const Tensor& x, const CovarianceOptions& options) {
  return cast(wide_covariance(x, options), mean_dtype(x.dtype()));
}

Tensor correlation(const Tensor& x) {
  const Tensor products = wide_covariance(x, {});
  const Tensor spreads = sqrt(real(diagonal(products)));
  const Tensor ratios = products / unsqueeze(spreads, 1) / spreads;
  // Rounding may leave a ratio just past 1.
  const auto bounded = [](const Tensor& part) { return clamp(part, -1, 1); };
  return cast(is_complex(x.dtype()) ? complex(bounded(real(ratios)), bounded(imag(ratios)))
                                    : bounded(ratios),
              mean_dtype(x.dtype()));
}

}  // namespace weft::stats

// Each metric is a change of the points, and then a paired product. That takes differences before
// it squares them, so near-equal points lose no digits.
#include "weft/sci/distance.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "ops/contraction.h"
#include "ops/pairing.h"
#include "ops/shared.h"
#include "sci/spatial/condensed.h"
#include "weft/ops/linear.h"
#include "weft/ops/reduce.h"
#include "weft/sci/linalg.h"

namespace weft::spatial {
namespace {

// In the order of the enum.
constexpr std::string_view metric_names[] = {
    "euclidean",  "sqeuclidean", "cityblock",  "chebyshev", "minkowski",
    "cosine",     "correlation", "hamming",    "jaccard",   "canberra",
    "braycurtis", "seuclidean",  "mahalanobis"};

/// x ^ (1 / p), with a slope of 0 at 0.
Tensor root_of_sum(const Tensor& x, double p) {
  const auto root = [p](const Tensor& t) { return p == 2 ? sqrt(t) : pow(t, 1 / p); };
  if (!ops::any_tracked(x)) return root(x);
  const Tensor is_zero = x == 0;
  return where(is_zero, 0, root(where(is_zero, 1, x)));
}

Metric simplest_metric(const DistanceOptions& options) {
  if (options.metric != Metric::minkowski) return options.metric;
  if (options.p == 1) return Metric::cityblock;
  if (options.p == 2) return Metric::euclidean;
  return std::isinf(options.p) ? Metric::chebyshev : Metric::minkowski;
}

/// One or two sets of points, made ready for a metric.
class PointSets {
 public:
  PointSets(std::string_view op, ops::Tensors sets, const DistanceOptions& options)
      : op_(op), metric_(simplest_metric(options)), p_(options.p), sets_(std::move(sets)) {
    check(options);
    const DType common = promote(sets_.front().dtype(), sets_.back().dtype());
    dtype_ = is_floating(common) ? common : DType::f32;
    wide_ = compute_dtype(dtype_);
    weights_ = parameter("weights", options.weights, {features()});
    // Large integers would round to equal floats.
    const bool counts = metric_ == Metric::hamming && !weights_.defined();
    change([&](const Tensor& x) {
      return cast(metric_ == Metric::jaccard ? x != 0 : x, counts ? compute_dtype(common) : wide_);
    });
    if (metric_ == Metric::correlation) {
      change([&](const Tensor& x) { return x - total(x) / total_weight(); });
    }
    if (metric_ == Metric::cosine || metric_ == Metric::correlation) {
      change([&](const Tensor& x) { return x / sqrt(total(square(x))); });
    } else if (metric_ == Metric::chebyshev && weights_.defined()) {
      const Tensor kept = std::exchange(weights_, {}) > 0;
      change([&](const Tensor& x) { return where(kept, x, 0); });
    } else if (metric_ == Metric::seuclidean) {
      standardise(parameter("variances", options.variances, {features()}));
    } else if (metric_ == Metric::mahalanobis) {
      whiten(parameter("the inverse covariance", options.inverse_covariance,
                       {features(), features()}));
    }
  }

  const Tensor& first() const { return sets_.front(); }
  const Tensor& last() const { return sets_.back(); }

  /// a and b are rows of the sets.
  Tensor distances(const Tensor& a, const Tensor& b) const { return cast(measure(a, b), dtype_); }

 private:
  int64_t features() const { return first().size(-1); }

  void check(const DistanceOptions& options) const {
    ops::check_device(op_, first(), last());
    for (const Tensor& x : sets_) {
      ops::check_not_quantized(op_, x.dtype());
      if (is_complex(x.dtype())) fail<ArgumentError>(op_, "points must be real, not {}", x.dtype());
      if (x.rank() < 2)
        fail<ShapeError>(op_, "points are the rows of a matrix, not of {}", x.shape());
    }
    if (last().size(-1) != features()) {
      fail<ShapeError>(op_, "the points differ in length: {} and {}", first().shape(),
                       last().shape());
    }
    if (options.metric == Metric::minkowski && !(p_ > 0)) {
      fail<ArgumentError>(op_, "p must be above 0, but is {}", p_);
    }
    const bool standardises = metric_ == Metric::seuclidean;
    const bool whitens = metric_ == Metric::mahalanobis;
    if ((options.weights.defined() && (standardises || whitens)) ||
        (options.variances.defined() && !standardises) ||
        (options.inverse_covariance.defined() && !whitens)) {
      fail<ArgumentError>(op_, "{} does not take these weights, variances or covariances",
                          metric_names[static_cast<int>(options.metric)]);
    }
    const Tensor& weights = options.weights;
    if (weights.defined() && sum(weights < 0).item<int64_t>() != 0) {
      fail<ArgumentError>(op_, "weights must not be negative");
    }
  }

  /// An optional argument, in the points' dtype and on their device.
  Tensor parameter(std::string_view name, const Tensor& x, const Shape& shape) const {
    if (!x.defined()) return x;
    if (x.shape() != shape)
      fail<ShapeError>(op_, "{} must have shape {}, not {}", name, shape, x.shape());
    return to(cast(x, wide_), first().device());
  }

  template <class Change>
  void change(const Change& changed) {
    for (Tensor& x : sets_) x = changed(x);
  }

  Tensor total(const Tensor& x) const {
    return sum(weights_.defined() ? x * weights_ : x, -1, true);
  }
  Operand total_weight() const { return weights_.defined() ? Operand(sum(weights_)) : features(); }

  /// The sum of a function of each point, over all sets.
  template <class Sum>
  Tensor pooled(const Sum& sum_of) const {
    return sets_.size() == 1 ? sum_of(first()) : sum_of(first()) + sum_of(last());
  }
  int64_t point_count() const {
    return first().size(-2) + (sets_.size() == 1 ? 0 : last().size(-2));
  }

  /// Before a scaling, which would round away more of points that lie far from the origin.
  void centre() {
    const Tensor middle = pooled([](const Tensor& x) { return sum(x, -2, true); }) / point_count();
    change([&](const Tensor& x) { return x - middle; });
  }

  void standardise(Tensor variances) {
    if (variances.defined() && !ops::any_tracked(variances)) {
      weights_ = 1 / variances;
      return;
    }
    centre();
    if (!variances.defined()) {
      variances =
          pooled([](const Tensor& x) { return sum(square(x), -2, true); }) / (point_count() - 1);
    }
    change([scale = sqrt(variances)](const Tensor& x) { return x / scale; });
  }

  void whiten(const Tensor& inverse_covariance) {
    centre();
    const Tensor basis =
        inverse_covariance.defined() ? square_root_of(inverse_covariance) : own_whitening();
    change([&](const Tensor& x) { return matmul(x, basis); });
  }

  /// A matrix r with r diag(weights) rᵀ = form.
  Tensor square_root_of(const Tensor& form) {
    const Tensor symmetric = (form + transpose(form)) / 2;
    const linalg::Attempt factor = linalg::cholesky_ex(symmetric);
    if (factor.info.item<int32_t>() == 0) return factor.value;
    const linalg::EighResult spectrum = linalg::eigh(symmetric);
    weights_ = spectrum.values;
    return spectrum.vectors;
  }

  Tensor own_whitening() const {
    if (point_count() <= features()) {
      fail<ArgumentError>(op_,
                          "{} points in {} dimensions have a singular covariance; give its inverse",
                          point_count(), features());
    }
    const Tensor scatter = pooled([](const Tensor& x) { return matmul(transpose(x), x); });
    return transpose(linalg::inv(linalg::cholesky(scatter / (point_count() - 1))));
  }

  Tensor paired(TermFold fold, PairTerm term, const Tensor& a, const Tensor& b) const {
    return ops::over_matrices(op_, a, transpose(b), [&](const Tensor& x, const Tensor& y) {
      return ops::paired_product(op_, {fold, term, p_}, x, y, weights_);
    });
  }

  Tensor measure(const Tensor& a, const Tensor& b) const {
    const auto sum_of = [&](PairTerm term) { return paired(TermFold::sum, term, a, b); };
    switch (metric_) {
      case Metric::sqeuclidean:
        return sum_of(PairTerm::squared_gap);
      case Metric::cityblock:
        return sum_of(PairTerm::gap);
      case Metric::chebyshev:
        return paired(features() > 0 ? TermFold::max : TermFold::sum, PairTerm::gap, a, b);
      case Metric::minkowski:
        return root_of_sum(sum_of(PairTerm::gap_power), p_);
      case Metric::cosine:
      case Metric::correlation:  // for unit vectors, 1 - u · v = ‖u - v‖² / 2
        return minimum(sum_of(PairTerm::squared_gap) / 2, 2);
      case Metric::hamming:
        return cast(sum_of(PairTerm::differs), wide_) / total_weight();
      case Metric::jaccard: {
        const Tensor unshared = sum_of(PairTerm::differs);
        const Tensor either = (total(a) + transpose(total(b)) + unshared) / 2;
        return unshared / where(either == 0, 1, either);
      }
      case Metric::canberra:
        return sum_of(PairTerm::relative_gap);
      case Metric::braycurtis:
        return sum_of(PairTerm::gap) / paired(TermFold::sum, PairTerm::gap, a, -b);
      default:
        return root_of_sum(sum_of(PairTerm::squared_gap), 2);
    }
  }

  std::string_view op_;
  Metric metric_;
  double p_;
  ops::Tensors sets_;
  DType dtype_ = DType::f32;  // of the result
  DType wide_ = DType::f32;
  Tensor weights_;
};

}  // namespace

Metric parse_metric(std::string_view name) {
  if (name == "manhattan") return Metric::cityblock;
  const auto* const found = std::ranges::find(metric_names, name);
  if (found != std::end(metric_names)) return static_cast<Metric>(found - metric_names);
  std::string known;
  for (const std::string_view metric : metric_names)
    known.append(known.empty() ? "" : ", ").append(metric);
  fail<ArgumentError>("metric", "'{}' is not one of {}", name, known);
}

Tensor cdist(const Tensor& a, const Tensor& b, const DistanceOptions& options) {
  const PointSets points("cdist", {a, b}, options);
  return points.distances(points.first(), points.last());
}

Tensor pdist(const Tensor& x, const DistanceOptions& options) {
  const PointSets points("pdist", {x}, options);
  const Tensor& all = points.first();
  return condense_strips(x.size(-2), [&](int64_t top, int64_t bottom) {
    return points.distances(slice(all, -2, top, bottom), slice(all, -2, top + 1));
  });
}

}  // namespace weft::spatial

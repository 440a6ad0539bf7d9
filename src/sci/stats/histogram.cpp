// Histograms. Edges are found on the host, and each value is searched for among them.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "ops/reduction_plan.h"
#include "ops/shared.h"
#include "weft/ops/mask.h"
#include "weft/ops/search.h"
#include "weft/sci/stats.h"

namespace weft::stats {

using namespace ops;

namespace {

constexpr int64_t most_histogram_bins = int64_t{1} << 28;

using Interval = std::pair<double, double>;

Interval data_range(const Tensor& x) {
  if (x.numel() == 0) return {0, 1};
  const std::vector<double> ends = stack({min(x), max(x)}).to_vector<double>();
  return {ends[0], ends[1]};
}

/// 0 where the rule has no answer.
double bin_width(BinRule rule, const Tensor& x) {
  const auto n = static_cast<double>(x.numel());
  const auto [least, largest] = data_range(x);
  switch (rule) {
    case BinRule::square_root:
      return (largest - least) / std::sqrt(n);
    case BinRule::sturges:
      return (largest - least) / (std::log2(n) + 1);
    case BinRule::rice:
      return (largest - least) / (2 * std::pow(n, 1.0 / 3));
    case BinRule::scott:
      return std::cbrt(24 * std::sqrt(std::numbers::pi) / n) * standard_deviation(x).item<double>();
    case BinRule::freedman_diaconis: {
      const std::vector<double> quartiles = quantile(x, {0.25, 0.75}).to_vector<double>();
      return 2 * (quartiles[1] - quartiles[0]) / std::cbrt(n);
    }
    case BinRule::automatic:
      break;
  }
  const double robust =
      std::max(bin_width(BinRule::freedman_diaconis, x), bin_width(BinRule::square_root, x) / 2);
  return std::min(robust, bin_width(BinRule::sturges, x));
}

double bin_count(const Tensor& x, const Bins& bins, Interval range) {
  if (!bins.rule) return static_cast<double>(bins.count);
  const Tensor inside =
      bins.range ? masked_select(x, logical_and(x >= range.first, x <= range.second)) : x;
  const double width = inside.numel() > 0 ? bin_width(*bins.rule, inside) : 0;
  if (width == 0) return 1;
  return std::ceil((range.second - range.first) /
                   (is_floating(x.dtype()) ? width : std::max(width, 1.0)));
}

/// With NumPy's roundings, so that a value on an edge falls in the same bin.
template <class T>
std::vector<double> even_edges(Interval range, int64_t count) {
  const auto first = static_cast<T>(range.first);
  const T step = (static_cast<T>(range.second) - first) / static_cast<T>(count);
  std::vector<double> edges(count + 1, range.second);
  for (int64_t i = 0; i < count; ++i) {
    const volatile T distance = static_cast<T>(i) * step;  // not fused with the sum
    edges[i] = distance + first;
  }
  return edges;
}

/// A vector on the CPU. `rounds_to_data` gives f32 data edges of f32 under a given range too.
Tensor edges_of(const Tensor& x, const Bins& bins, bool rounds_to_data) {
  constexpr std::string_view op = "histogram";
  if (!bins.edges.empty()) {
    const auto falls = [](double a, double b) { return !(a <= b); };
    if (bins.edges.size() < 2 ||
        std::ranges::adjacent_find(bins.edges, falls) != bins.edges.end()) {
      fail<ArgumentError>(op, "the edges must be two or more numbers in ascending order");
    }
    return Tensor::from(bins.edges, {static_cast<int64_t>(bins.edges.size())});
  }
  Interval range = bins.range ? *bins.range : data_range(x);
  if (!std::isfinite(range.first) || !std::isfinite(range.second) || range.first > range.second) {
    fail<ArgumentError>(op, "the range, from {} to {}, must be finite and ascending", range.first,
                        range.second);
  }
  if (range.first == range.second) range = {range.first - 0.5, range.second + 0.5};
  const double wanted = bin_count(x, bins, range);
  if (!(wanted >= 1 && wanted <= most_histogram_bins)) {
    fail<ArgumentError>(op, "there must be from 1 to {} bins, not {}", most_histogram_bins, wanted);
  }
  const auto count = static_cast<int64_t>(wanted);
  const bool is_single = x.dtype() == DType::f32 && (rounds_to_data || !bins.range);
  const std::vector<double> edges =
      is_single && !bins.range ? even_edges<float>(range, count) : even_edges<double>(range, count);
  Tensor result = cast(Tensor::from(edges, {count + 1}), is_single ? DType::f32 : DType::f64);
  if (count_nonzero(slice(result, 0, 1) > slice(result, 0, 0, -1)).item<int64_t>() < count) {
    fail<ArgumentError>(op, "the range, from {} to {}, is too narrow for {} bins in {}",
                        range.first, range.second, count, result.dtype());
  }
  return result;
}

/// For each edge, the least T that lies past it: the edge itself counts, unless it is the last.
/// A search among those is exact without wider arithmetic.
template <class T>
Tensor thresholds_of(const std::vector<double>& edges) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> thresholds;
  for (size_t i = 0; i < edges.size(); ++i) {
    const bool is_last = i + 1 == edges.size();
    if constexpr (Limits::is_integer) {
      const double whole = is_last ? std::floor(edges[i]) + 1 : std::ceil(edges[i]);
      if (whole <= Limits::max())
        thresholds.push_back(static_cast<T>(std::max<double>(whole, Limits::min())));
    } else {
      const auto near = static_cast<T>(edges[i]);
      const bool is_past = is_last ? near > edges[i] : near >= edges[i];
      thresholds.push_back(is_past                      ? near
                           : near == Limits::infinity() ? Limits::quiet_NaN()
                                                        : std::nextafter(near, Limits::infinity()));
    }
  }
  return Tensor::from(thresholds, {static_cast<int64_t>(thresholds.size())});
}

/// Bin i is i + 1, between one for what lies below the edges and one for the rest.
Tensor padded_bins(const Tensor& x, const Tensor& edges) {
  const auto thresholds = x.dtype() == DType::f32   ? thresholds_of<float>
                          : x.dtype() == DType::i32 ? thresholds_of<int32_t>
                          : x.dtype() == DType::u32 ? thresholds_of<uint32_t>
                                                    : thresholds_of<double>;
  return searchsorted(to(thresholds(edges.to_vector<double>()), x.device()), x, Side::right);
}

Tensor for_device(const Tensor& host, const Device& device) {
  return device.is_cpu() ? host : to(cast(host, DType::f32), device);
}

Tensor as_density(const Tensor& values, const std::vector<Tensor>& edges) {
  Tensor density = as_measurements(values) / sum(as_measurements(values));
  for (int axis = 0; axis < values.rank(); ++axis) {
    Shape shape = {values.size(axis)};
    while (axis + shape.rank() < values.rank()) shape.push_back(1);
    const Tensor widths = slice(edges[axis], 0, 1) - slice(edges[axis], 0, 0, -1);
    density = density / reshape(for_device(widths, values.device()), shape);
  }
  return density;
}

}  // namespace

Histogram joint_histogram(const std::vector<Tensor>& variables, const std::vector<Bins>& bins,
                          const HistogramOptions& options) {
  constexpr std::string_view op = "histogram";
  if (variables.empty() || variables.size() != bins.size()) {
    fail<ArgumentError>(op, "there are {} variables, and bins for {}", variables.size(),
                        bins.size());
  }
  const Tensor& first = variables[0];
  const auto as_vector = [&](const Tensor& x) {
    check_device(op, first, x);
    check_measurable(op, x);
    if (x.shape() != first.shape()) {
      fail<ShapeError>(op, "shapes {} and {} differ", first.shape(), x.shape());
    }
    return reshape(x, {x.numel()});
  };

  Histogram result;
  Shape padded;
  Tensor cells;
  for (size_t i = 0; i < variables.size(); ++i) {
    const Tensor x = widened(as_vector(detach(variables[i])));
    if (is_complex(x.dtype())) fail<UnsupportedError>(op, "{} has no order", x.dtype());
    result.edges.push_back(edges_of(x, bins[i], variables.size() == 1));
    padded.push_back(result.edges[i].numel() + 1);
    if (padded.numel() > 2 * most_histogram_bins) {
      fail<ArgumentError>(op, "there are more than {} bins in all", most_histogram_bins);
    }
    const Tensor own = padded_bins(x, result.edges[i]);
    cells = i == 0 ? own : multiply_add(cells, padded[-1], own);
  }
  const Tensor weights = options.weights.defined() ? as_vector(options.weights) : Tensor();
  Tensor values = reshape(count_bins(cells, padded.numel(), weights), padded);
  for (int axis = 0; axis < padded.rank(); ++axis) values = slice(values, axis, 1, -1);
  if (weights.defined() && is_integer(weights.dtype())) {
    values = cast(values, compute_dtype(weights.dtype()));
  }
  result.values = options.density ? as_density(values, result.edges) : contiguous(values);
  for (Tensor& edges : result.edges) edges = for_device(edges, first.device());
  return result;
}

Histogram histogram(const Tensor& x, const Bins& bins, const HistogramOptions& options) {
  return joint_histogram({x}, {bins}, options);
}

}  // namespace weft::stats

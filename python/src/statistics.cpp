// Statistics. weft/_statistics.py and weft/stats give them NumPy's and SciPy's arguments.
#include <nanobind/stl/tuple.h>

#include "binding.h"
#include "weft/sci/stats.h"

namespace weft::python {
namespace {

using MaybeAxes = std::optional<Shape>;
/// A count, a rule's name, a range and edges, as in stats::Bins.
using BinsTuple =
    std::tuple<int64_t, std::string, std::optional<std::pair<double, double>>, std::vector<double>>;

Axes chosen_axes(const MaybeAxes& axis) { return axis ? Axes(*axis) : Axes(); }

/// The names are in the order of the enum.
template <class Enum, size_t count>
Enum choice_named(std::string_view op, const std::string_view (&names)[count],
                  std::string_view name) {
  std::string known;
  for (size_t i = 0; i < count; ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
    known.append(i > 0 ? ", " : "").append(names[i]);
  }
  fail<ArgumentError>(op, "'{}' is not one of {}", name, known);
}

Tensor quantile_by_name(const Tensor& x, const std::vector<double>& fractions,
                        const MaybeAxes& axis, std::string_view method, bool keepdims,
                        bool skip_nan) {
  constexpr std::string_view methods[] = {"lower",
                                          "higher",
                                          "nearest",
                                          "inverted_cdf",
                                          "closest_observation",
                                          "linear",
                                          "midpoint",
                                          "averaged_inverted_cdf",
                                          "interpolated_inverted_cdf",
                                          "hazen",
                                          "weibull",
                                          "median_unbiased",
                                          "normal_unbiased"};
  return stats::quantile(
      x, fractions, chosen_axes(axis),
      {choice_named<stats::QuantileMethod>("quantile", methods, method), keepdims, skip_nan});
}

std::pair<Tensor, std::vector<Tensor>> histogram_of(const std::vector<Tensor>& variables,
                                                    const std::vector<BinsTuple>& tuples,
                                                    const MaybeTensor& weights, bool density) {
  constexpr std::string_view rules[] = {"auto", "fd", "scott", "rice", "sqrt", "sturges"};
  std::vector<stats::Bins> bins;
  for (const auto& [count, rule, range, edges] : tuples) {
    bins.push_back({.count = count, .range = range, .edges = edges});
    if (!rule.empty()) bins.back().rule = choice_named<stats::BinRule>("histogram", rules, rule);
  }
  const stats::Histogram found =
      stats::joint_histogram(variables, bins, {or_undefined(weights), density});
  return {found.values, found.edges};
}

constexpr Row<Tensor(const Tensor&, const Axes&, const stats::SpreadOptions&)> spreads[] = {
    {"variance", stats::variance},
    {"standard_deviation", stats::standard_deviation},
    {"zscore", stats::zscore}};
constexpr Row<Tensor(const Tensor&, const Axes&, const stats::MomentOptions&)> shape_measures[] = {
    {"skewness", stats::skewness}, {"kurtosis", stats::kurtosis}};

const Family statistics_family("statistics", [](nb::module_& module) {
  const auto axis = "axis"_a.none();
  for (const auto& row : spreads) {
    module.def(
        row.name,
        [&row](const Tensor& x, const MaybeAxes& axes, bool keepdims, bool skip_nan, int ddof) {
          return row.function(x, chosen_axes(axes), {keepdims, ddof, skip_nan});
        },
        "x"_a, axis, "keepdims"_a, "skip_nan"_a, "ddof"_a, no_gil);
  }
  for (const auto& row : shape_measures) {
    module.def(
        row.name,
        [&row](const Tensor& x, const MaybeAxes& axes, bool keepdims, bool skip_nan, bool bias) {
          return row.function(x, chosen_axes(axes), {keepdims, skip_nan, bias});
        },
        "x"_a, axis, "keepdims"_a, "skip_nan"_a, "bias"_a, no_gil);
  }
  module.def(
      "moment",
      [](const Tensor& x, const MaybeAxes& axes, bool keepdims, bool skip_nan, int order,
         std::optional<double> centre) {
        return stats::moment(x, order, chosen_axes(axes), {keepdims, skip_nan}, centre);
      },
      "x"_a, axis, "keepdims"_a, "skip_nan"_a, "order"_a, "centre"_a.none(), no_gil);
  module.def(
      "median",
      [](const Tensor& x, const MaybeAxes& axes, bool keepdims, bool skip_nan) {
        return stats::median(x, chosen_axes(axes), keepdims, skip_nan);
      },
      "x"_a, axis, "keepdims"_a, "skip_nan"_a, no_gil);
  module.def(
      "mode",
      [](const Tensor& x, const MaybeAxes& axes, bool keepdims, bool skip_nan) {
        const stats::Mode found = stats::mode(x, chosen_axes(axes), keepdims, skip_nan);
        return std::pair(found.value, found.count);
      },
      "x"_a, axis, "keepdims"_a, "skip_nan"_a, no_gil);
  module.def(
      "average",
      [](const Tensor& x, const Tensor& weights, const MaybeAxes& axes, bool keepdims) {
        const stats::Average found = stats::average(x, weights, chosen_axes(axes), keepdims);
        return std::pair(found.mean, found.total_weight);
      },
      "x"_a, "weights"_a, axis, "keepdims"_a, no_gil);
  module.def("quantile", quantile_by_name, "x"_a, "fractions"_a, axis, "method"_a, "keepdims"_a,
             "skip_nan"_a, no_gil);
  module.def("histogram", histogram_of, "variables"_a, "bins"_a, "weights"_a.none(), "density"_a,
             no_gil);
  module.def(
      "covariance",
      [](const Tensor& x, double ddof, const MaybeTensor& frequencies, const MaybeTensor& weights) {
        return stats::covariance(x, {ddof, or_undefined(frequencies), or_undefined(weights)});
      },
      "x"_a, "ddof"_a, "frequencies"_a.none(), "weights"_a.none(), no_gil);
  module.def("correlation", stats::correlation, no_gil);
});

}  // namespace
}  // namespace weft::python

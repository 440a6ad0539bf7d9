// Polynomials and convolution. weft/_polynomial.py gives them NumPy's forms.
#include "weft/sci/polynomial.h"

#include "binding.h"

namespace weft::python {
namespace {

constexpr Row<Tensor(const Tensor&, const Tensor&)> polynomial_pair_rows[] = {
    {"polyval", polyval}, {"polyadd", polyadd}, {"polysub", polysub}, {"polymul", polymul}};
constexpr Row<Tensor(const Tensor&, const Tensor&, ConvolveMode)> convolution_rows[] = {
    {"convolve", convolve}, {"correlate", correlate}};

ConvolveMode convolve_mode_named(std::string_view op, std::string_view name) {
  if (name == "full") return ConvolveMode::full;
  if (name == "same") return ConvolveMode::same;
  if (name == "valid") return ConvolveMode::valid;
  fail<ArgumentError>(op, "the mode is 'full', 'same' or 'valid', not '{}'", name);
}

const Family polynomial_family("polynomial", [](nb::module_& module) {
  for (const auto& [name, function] : polynomial_pair_rows) module.def(name, function, no_gil);
  for (const auto& row : convolution_rows) {
    const auto call = [&row](const Tensor& a, const Tensor& v, std::string_view mode) {
      return row.function(a, v, convolve_mode_named(row.name, mode));
    };
    module.def(row.name, call, no_gil);
  }
  const auto division = [](const Tensor& u, const Tensor& v) {
    const auto [quotient, remainder] = polydiv(u, v);
    return std::pair(quotient, remainder);
  };
  const auto integral = [](const Tensor& p, int64_t order, const MaybeTensor& constants) {
    return polyint(p, order, or_undefined(constants));
  };
  const auto fitted = [](const Tensor& x, const Tensor& y, int64_t degree,
                         const MaybeTensor& weights, std::optional<double> rcond, bool covariance) {
    const PolyfitResult fit = polyfit(x, y, degree, {or_undefined(weights), rcond, covariance});
    std::vector parts{fit.coefficients, fit.residuals, fit.rank, fit.singular_values};
    if (covariance) parts.push_back(fit.covariance);
    return std::pair(parts, fit.rcond);
  };
  module.def("polydiv", division, no_gil);
  module.def("polyder", polyder, no_gil);
  module.def("polyint", integral, "p"_a, "order"_a, "constants"_a.none(), no_gil);
  module.def("poly", poly, no_gil);
  module.def("roots", roots, no_gil);
  module.def("vander", vander, "x"_a, "columns"_a.none(), "increasing"_a, no_gil);
  module.def("polyfit", fitted, "x"_a, "y"_a, "degree"_a, "weights"_a.none(), "rcond"_a.none(),
             "covariance"_a, no_gil);
});

}  // namespace
}  // namespace weft::python

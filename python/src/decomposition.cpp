// Tensor decompositions. weft/decomposition.py gives them their arguments and results.
#include "weft/sci/decomposition.h"

#include "binding.h"

namespace weft::python {
namespace {

namespace forms = decomposition;

Fields fitted_fields(const Tensor& first, const std::vector<Tensor>& factors,
                     const forms::FitStatus& status) {
  return fields("first", first, "factors", factors, "converged", status.converged, "iterations",
                status.iterations, "relative_error", status.relative_error);
}

Fields fit_tucker(const Tensor& x, const Shape& ranks, std::optional<int> iterations,
                  std::optional<double> tolerance) {
  const forms::Tucker form = [&] {
    const WithoutGil released;
    return iterations ? forms::tucker(x, ranks, {*iterations, tolerance}) : forms::hosvd(x, ranks);
  }();
  return fitted_fields(form.core, form.factors, form.status);
}

Fields fit_cp(const Tensor& x, int64_t rank, int iterations, std::optional<double> tolerance,
              bool random_start, uint64_t seed) {
  const forms::Cp form = [&] {
    const WithoutGil released;
    return forms::cp(x, rank, {{iterations, tolerance}, random_start, seed});
  }();
  return fitted_fields(form.weights, form.factors, form.status);
}

const Family decomposition_family("decomposition", [](nb::module_& module) {
  using Factors = std::vector<Tensor>;
  module.def("unfold", forms::unfold, no_gil);
  module.def("fold", forms::fold, no_gil);
  module.def("mode_dot", forms::mode_dot, no_gil);
  module.def("tucker", fit_tucker, "x"_a, "ranks"_a, "iterations"_a.none(), "tolerance"_a.none());
  module.def("cp", fit_cp, "x"_a, "rank"_a, "iterations"_a, "tolerance"_a.none(), "random_start"_a,
             "seed"_a);
  module.def(
      "tensor_train",
      [](const Tensor& x, const Shape& ranks, double tolerance) {
        return forms::tensor_train(x, {ranks, tolerance});
      },
      no_gil);
  module.def(
      "tucker_to_tensor",
      [](const Tensor& core, const Factors& factors) {
        return forms::reconstruct(forms::Tucker{core, factors});
      },
      no_gil);
  module.def(
      "cp_to_tensor",
      [](const MaybeTensor& weights, const Factors& factors) {
        return forms::reconstruct(forms::Cp{or_undefined(weights), factors});
      },
      "weights"_a.none(), "factors"_a, no_gil);
  module.def("tt_to_tensor", nb::overload_cast<const Factors&>(forms::reconstruct), no_gil);
});

}  // namespace
}  // namespace weft::python

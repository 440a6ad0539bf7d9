// Dense routines that run on the host. weft/linalg gives them SciPy's forms.
#include <nanobind/stl/complex.h>

#include "binding.h"
#include "weft/sci/banded.h"
#include "weft/sci/matrix_functions.h"
#include "weft/sci/spectral.h"

namespace weft::python {
namespace {

using HostResults = std::vector<Tensor>;

constexpr Row<Tensor(const Tensor&)> matrix_function_rows[] = {
    {"expm", linalg::expm},   {"logm", linalg::logm}, {"sqrtm", linalg::sqrtm},
    {"signm", linalg::signm}, {"cosm", linalg::cosm}, {"sinm", linalg::sinm},
};

void bind_spectral(nb::module_& module) {
  const auto eig = [](const Tensor& a, const MaybeTensor& b, bool left, bool right) {
    const linalg::EigResult found = linalg::eig(a, {or_undefined(b), left, right});
    HostResults results{found.values, found.left, found.right};
    std::erase_if(results, [](const Tensor& x) { return !x.defined(); });
    return results;
  };
  const auto schur = [](const Tensor& a, bool complex_form, const linalg::EigenvalueFilter& first) {
    const linalg::SchurResult form = linalg::schur(a, {complex_form, first});
    return HostResults{form.t, form.z, form.selected};
  };
  const auto qz = [](const Tensor& a, const Tensor& b, bool complex_form,
                     const linalg::EigenvalueFilter& first) {
    const linalg::QzResult form = linalg::qz(a, b, {complex_form, first});
    return HostResults{form.s, form.t, form.alpha, form.beta, form.q, form.z};
  };
  const auto hessenberg = [](const Tensor& a) {
    const auto [h, q] = linalg::hessenberg(a);
    return HostResults{h, q};
  };
  const auto polar = [](const Tensor& a, bool left) {
    const auto [u, p] = linalg::polar(a, left ? linalg::PolarSide::left : linalg::PolarSide::right);
    return HostResults{u, p};
  };
  module.def("eig", eig, "a"_a, "b"_a.none(), "left"_a, "right"_a, no_gil);
  module.def("schur", schur, "a"_a, "complex_form"_a, "first"_a.none(), no_gil);
  module.def("qz", qz, "a"_a, "b"_a, "complex_form"_a, "first"_a.none(), no_gil);
  module.def("hessenberg", hessenberg, no_gil);
  module.def("polar", polar, no_gil);
}

void bind_banded(nb::module_& module) {
  const auto general = [](int64_t lower, int64_t upper, const Tensor& band, const Tensor& b) {
    return linalg::solve_banded({lower, upper}, band, b);
  };
  const auto definite = [](const Tensor& band, const Tensor& b, bool lower) {
    return linalg::solveh_banded(band, b,
                                 lower ? linalg::Triangle::lower : linalg::Triangle::upper);
  };
  const auto eigen = [](const Tensor& middle, const Tensor& beside, bool vectors,
                        std::optional<std::pair<int64_t, int64_t>> places,
                        std::optional<std::pair<double, double>> interval) {
    const auto found = linalg::eigh_tridiagonal(middle, beside, {vectors, places, interval});
    return vectors ? HostResults{found.values, found.vectors} : HostResults{found.values};
  };
  module.def("solve_banded", general, no_gil);
  module.def("solveh_banded", definite, no_gil);
  module.def("solve_tridiagonal", linalg::solve_tridiagonal, no_gil);
  module.def("eigh_tridiagonal", eigen, "middle"_a, "beside"_a, "vectors"_a, "places"_a.none(),
             "interval"_a.none(), no_gil);
}

const Family host_linalg_family("linalg", [](nb::module_& module) {
  bind_spectral(module);
  bind_banded(module);
  for (const auto& [name, function] : matrix_function_rows) module.def(name, function, no_gil);
  module.def("fractional_matrix_power", linalg::fractional_matrix_power, no_gil);
  module.def("funm", linalg::funm, no_gil);
});

}  // namespace
}  // namespace weft::python

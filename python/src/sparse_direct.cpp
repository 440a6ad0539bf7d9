// Sparse factorisations and preconditioners. weft/sparse gives them SciPy's forms.
#include "binding.h"
#include "weft/sci/preconditioners.h"

namespace weft::python {
namespace {

constexpr Row<Tensor(const sparse::Factors&)> factor_permutation_rows[] = {
    {"rows", [](const sparse::Factors& f) { return f.row_permutation(); }},
    {"columns", [](const sparse::Factors& f) { return f.column_permutation(); }},
};

void bind_direct_classes(nb::module_& module) {
  using sparse::Factors;
  using sparse::Qr;
  nb::enum_<sparse::Ordering>(module, "Ordering")
      .value("natural", sparse::Ordering::natural)
      .value("amd", sparse::Ordering::amd)
      .value("colamd", sparse::Ordering::colamd)
      .value("rcm", sparse::Ordering::rcm);
  const auto analysed_lu = [](const sparse::Analysis& analysis, const sparse::Matrix& a,
                              double threshold) { return sparse::lu(a, analysis, threshold); };
  const auto analysed_cholesky = [](const sparse::Analysis& analysis, const sparse::Matrix& a) {
    return sparse::cholesky(a, analysis);
  };
  const auto solve = [](const Factors& f, const Tensor& b, bool transposed, bool conjugated) {
    using linalg::Transposition;
    const Transposition flipped = conjugated ? Transposition::adjoint : Transposition::transpose;
    return f.solve(b, transposed ? flipped : Transposition::none);
  };
  auto factors = nb::class_<Factors>(module, "Factors")
                     .def("solve", solve, no_gil)
                     .def("inverse", &Factors::inverse)
                     .def("refactor", &Factors::refactor, no_gil)
                     .def("lower", &Factors::lower, no_gil)
                     .def("upper", &Factors::upper, no_gil)
                     .def("nnz", &Factors::nnz);
  for (const auto& [name, function] : factor_permutation_rows) factors.def(name, function, no_gil);
  nb::class_<sparse::Analysis>(module, "Analysis")
      .def(nb::init<const sparse::Matrix&, sparse::Ordering>(), no_gil)
      .def("permutation", &sparse::Analysis::permutation)
      .def("lu", analysed_lu, no_gil)
      .def("cholesky", analysed_cholesky, no_gil);
  const auto qr = [](const sparse::Matrix& a, sparse::Ordering method,
                     std::optional<double> tolerance) { return Qr(a, {method, tolerance}); };
  nb::class_<Qr>(module, "Qr")
      .def_static("of", qr, "a"_a, "ordering"_a, "tolerance"_a.none(), no_gil)
      .def("solve", &Qr::solve, no_gil)
      .def("apply_q", &Qr::apply_q, no_gil)
      .def("rank", &Qr::rank)
      .def("r", &Qr::r)
      .def("permutation", &Qr::permutation, no_gil);
}

void bind_preconditioners(nb::module_& module) {
  const auto multigrid = [](const sparse::Matrix& a, double strength, int64_t coarsest,
                            int64_t max_levels, int64_t sweeps, const MaybeTensor& near_null) {
    const sparse::Multigrid made = sparse::smoothed_aggregation(
        a, {strength, coarsest, max_levels, sweeps, or_undefined(near_null)});
    return std::pair(made.cycle, std::pair(made.sizes, made.entries));
  };
  const auto sor = [](const sparse::Matrix& a, const Tensor& b, sparse::SolverOptions options,
                      double omega, bool forward, bool backward) {
    if (!options.callback) options.callback = [](const Tensor&) { check_signals(); };
    const sparse::Sweep one_way = forward ? sparse::Sweep::forward : sparse::Sweep::backward;
    return sparse::sor(a, b, {omega, forward && backward ? sparse::Sweep::symmetric : one_way},
                       options);
  };
  module.def("ilu", sparse::incomplete_lu, no_gil);
  module.def("ic0", sparse::incomplete_cholesky, no_gil);
  module.def("jacobi_preconditioner", sparse::jacobi_preconditioner, no_gil);
  module.def("amg", multigrid, "a"_a, "strength"_a, "coarsest"_a, "max_levels"_a, "sweeps"_a,
             "near_null"_a.none(), no_gil);
  module.def("sor", sor, no_gil);
}

const Family sparse_direct_family("direct", [](nb::module_& module) {
  bind_direct_classes(module);
  bind_preconditioners(module);
  const auto product = [](const sparse::Matrix& a, const sparse::Matrix& b) {
    return sparse::matmul(a, b);
  };
  const auto triangular = [](const sparse::Matrix& a, const Tensor& b, bool lower, bool unit) {
    return sparse::solve_triangular(
        a, b,
        {.triangle = lower ? linalg::Triangle::lower : linalg::Triangle::upper,
         .unit_diagonal = unit});
  };
  module.def("matmul", product, no_gil);
  module.def("solve_triangular", triangular, no_gil);
  module.def("ordering", sparse::ordering, no_gil);
  module.def("maximum_matching", sparse::maximum_matching, no_gil);
  module.def("structural_rank", sparse::structural_rank, no_gil);
});

}  // namespace
}  // namespace weft::python

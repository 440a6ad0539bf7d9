// Linear operators, iterative solvers and eigensolvers. weft/sparse/linalg gives them SciPy's
// forms.
#include "weft/sci/solvers.h"

#include <chrono>

#include "binding.h"
#include "weft/sci/eigensolvers.h"

namespace weft::python {
namespace {

using sparse::LinearOperator;
using sparse::SolverOptions;
using sparse::SolverResult;
using sparse::SpectrumOptions;
using MaybeOperator = std::optional<LinearOperator>;

/// The same operator, whose products look for Ctrl-C ten times a second.
LinearOperator interruptible(const LinearOperator& a) {
  using Clock = std::chrono::steady_clock;
  const auto product = [&a, looked = Clock::now()](const Tensor& x) mutable {
    if (Clock::now() - looked > std::chrono::milliseconds(100)) {
      check_signals();
      looked = Clock::now();
    }
    return a(x);
  };
  LinearOperator::Product adjoint;
  if (a.has_adjoint()) adjoint = a.adjoint();
  return {a.shape(), a.dtype(), product, adjoint, a.device()};
}

template <class Result, class... Rest>
void bind_method(nb::module_& module, const char* name,
                 Result (*method)(const LinearOperator&, Rest...)) {
  module.def(
      name,
      [method](const LinearOperator& a, Rest... rest) { return method(interruptible(a), rest...); },
      no_gil);
}

void bind_linear_operator(nb::module_& module) {
  const auto of_products =
      [](const Shape& shape, DType dtype, const LinearOperator::Product& product,
         const LinearOperator::Product& adjoint, const std::optional<Device>& device) {
        return LinearOperator(shape, dtype, product, adjoint, device);
      };
  const auto device_name = [](const LinearOperator& a) {
    return a.device() ? std::optional(a.device()->info().id) : std::nullopt;
  };
  nb::class_<LinearOperator>(module, "Operator")
      .def(nb::init<const sparse::Matrix&>(), no_gil)
      .def(nb::init<const Tensor&>())
      .def_static("of_products", of_products, "shape"_a, "dtype"_a, "product"_a, "adjoint"_a.none(),
                  "device"_a.none())
      .def_prop_ro("shape", &LinearOperator::shape)
      .def_prop_ro("dtype", &LinearOperator::dtype)
      .def_prop_ro("device", device_name)
      .def_prop_ro("has_adjoint", &LinearOperator::has_adjoint)
      .def("adjoint", &LinearOperator::adjoint)
      .def("__call__", &LinearOperator::operator(), no_gil);
}

void bind_iterative_solvers(nb::module_& module) {
  using sparse::GmresOptions;
  const auto options = [](const MaybeTensor& x0, double rtol, double atol,
                          std::optional<int64_t> limit, const MaybeOperator& preconditioner,
                          const std::function<void(const Tensor&)>& callback) {
    return SolverOptions{or_undefined(x0), rtol, atol, limit, preconditioner, callback};
  };
  nb::class_<SolverOptions>(module, "Options")
      .def_static("of", options, "x0"_a.none(), "rtol"_a, "atol"_a, "maxiter"_a.none(),
                  "M"_a.none(), "callback"_a.none());
  nb::class_<GmresOptions>(module, "Cycle")
      .def(nb::init<int64_t, int64_t, std::function<void(double)>>(), "restart"_a, "augment"_a,
           "on_residual"_a.none());
  nb::class_<SolverResult>(module, "Result")
      .def_ro("x", &SolverResult::x, nb::rv_policy::copy)
      .def_prop_ro("status", [](const SolverResult& result) { return to_string(result.status); })
      .def_ro("iterations", &SolverResult::iterations)
      .def_ro("residual", &SolverResult::residual);

  bind_method(module, "cg", sparse::cg);
  bind_method(module, "bicgstab", sparse::bicgstab);
  bind_method(module, "cgs", sparse::cgs);
  bind_method(module, "minres", sparse::minres);
  bind_method(module, "gmres", sparse::gmres);
  const auto qmr = [](const LinearOperator& a, const Tensor& b, const SolverOptions& settings,
                      const MaybeOperator& right) {
    return sparse::qmr(interruptible(a), b, settings, right);
  };
  module.def("qmr", qmr, "a"_a, "b"_a, "options"_a, "right"_a.none(), no_gil);
  const auto jacobi = [](const LinearOperator& a, const Tensor& b, const SolverOptions& settings,
                         const MaybeTensor& diagonal, double weight) {
    return sparse::jacobi(interruptible(a), or_undefined(diagonal), b, settings, weight);
  };
  module.def("jacobi", jacobi, "a"_a, "b"_a, "options"_a, "diagonal"_a.none(), "weight"_a, no_gil);
}

sparse::Which which_named(std::string_view name) {
  // In the order of the enum. Hermitian problems say "algebraic" for "real".
  constexpr std::string_view names[] = {"LM", "SM", "LR", "SR", "LI", "SI", "BE"};
  const std::string_view key = name == "LA" ? "LR" : name == "SA" ? "SR" : name;
  for (size_t i = 0; i < std::size(names); ++i) {
    if (names[i] == key) return static_cast<sparse::Which>(i);
  }
  fail<ArgumentError>("which", "'{}' is none of LM, SM, LA, SA, LR, SR, LI, SI and BE", name);
}

/// Tensors, and whether they converged.
using SpectrumParts = std::pair<std::vector<Tensor>, bool>;

template <auto solver>
SpectrumParts eigenpairs(const LinearOperator& a, const SpectrumOptions& options,
                         const MaybeOperator& mass, const std::optional<Operand>& shift,
                         const MaybeOperator& inverse) {
  const sparse::Eigenpairs found =
      solver(interruptible(a), options, {mass, shift, inverse ? interruptible(*inverse) : inverse});
  return {{found.values, found.vectors}, found.status == sparse::SolverStatus::converged};
}

SpectrumParts singular_triplets(const LinearOperator& a, const SpectrumOptions& options) {
  const sparse::SingularTriplets found = sparse::svds(a, options);
  return {{found.u, found.s, found.vh}, found.status == sparse::SolverStatus::converged};
}

std::vector<Tensor> arnoldi_parts(const LinearOperator& a, const Tensor& start, int64_t steps) {
  const auto [basis, h] = sparse::arnoldi(a, start, steps);
  return {basis, h};
}

std::vector<Tensor> lanczos_parts(const LinearOperator& a, const Tensor& start, int64_t steps) {
  const auto [basis, diagonal, subdiagonal] = sparse::lanczos(a, start, steps);
  return {basis, diagonal, subdiagonal};
}

void bind_eigensolvers(nb::module_& module) {
  const auto options = [](int64_t count, std::string_view which, const MaybeTensor& start,
                          std::optional<int64_t> size, std::optional<int64_t> limit,
                          double tolerance) {
    return SpectrumOptions{count, which_named(which), or_undefined(start), size, limit, tolerance};
  };
  nb::class_<SpectrumOptions>(module, "Search")
      .def_static("of", options, "k"_a, "which"_a, "v0"_a.none(), "ncv"_a.none(),
                  "maxiter"_a.none(), "tol"_a);
  for (const auto& [name, solver] : {std::pair{"eigsh", &eigenpairs<sparse::eigsh>},
                                     std::pair{"eigs", &eigenpairs<sparse::eigs>}}) {
    module.def(name, solver, "a"_a, "search"_a, "mass"_a.none(), "shift"_a.none(),
               "inverse"_a.none(), no_gil);
  }
  bind_method(module, "svds", singular_triplets);
  bind_method(module, "arnoldi", arnoldi_parts);
  bind_method(module, "lanczos", lanczos_parts);
}

const Family solvers_family("sparse_linalg", [](nb::module_& module) {
  bind_linear_operator(module);
  bind_iterative_solvers(module);
  bind_eigensolvers(module);
});

}  // namespace
}  // namespace weft::python

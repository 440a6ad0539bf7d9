// Dense linear algebra. weft/linalg adapts NumPy's and SciPy's arguments to these.
#include "weft/sci/linalg.h"

#include "binding.h"
#include "weft/sci/norms.h"

namespace weft::python {
namespace {

namespace la = linalg;

using Several = std::vector<Tensor>;
using Tolerance = std::optional<Operand>;

la::Triangle triangle_named(bool lower) {
  return lower ? la::Triangle::lower : la::Triangle::upper;
}

Several attempted(const la::Attempt& attempt) { return {attempt.value, attempt.info}; }

/// SciPy's 0, 1 and 2.
la::Transposition transposition_numbered(int trans) {
  if (trans < 0 || trans > 2) fail<ArgumentError>("linalg", "trans is 0, 1 or 2, not {}", trans);
  return static_cast<la::Transposition>(trans);
}

/// A name, unless that is empty.
la::NormOrder norm_order(double number, const std::string& name) {
  if (name.empty()) return number;
  if (name == "fro" || name == "f") return la::NamedNorm::frobenius;
  if (name != "nuc")
    fail<ArgumentError>("norm", "the named orders are fro and nuc, not '{}'", name);
  return la::NamedNorm::nuclear;
}

Axes norm_axes(const std::optional<Shape>& axis) { return axis ? Axes(*axis) : Axes(); }

constexpr Row<Several(const Tensor&)> of_one_matrix[] = {
    {"inv", [](const Tensor& a) { return Several{la::inv(a)}; }},
    {"inv_ex", [](const Tensor& a) { return attempted(la::inv_ex(a)); }},
    {"det", [](const Tensor& a) { return Several{la::det(a)}; }},
    {"svdvals", [](const Tensor& a) { return Several{la::svdvals(a)}; }},
    {"slogdet",
     [](const Tensor& a) {
       const auto [sign, logarithm] = la::slogdet(a);
       return Several{sign, logarithm};
     }},
    {"lu_factor",
     [](const Tensor& a) {
       const auto [lu, pivots, info] = la::lu_factor(a);
       return Several{lu, pivots, info};
     }},
    {"lu",
     [](const Tensor& a) {
       const auto [p, l, u, rows] = la::lu(a);
       return Several{p, l, u, rows};
     }},
};

/// The flag is `lower`, or svd's `full_matrices`.
constexpr Row<Several(const Tensor&, bool)> of_matrix_and_flag[] = {
    {"cholesky",
     [](const Tensor& a, bool lower) { return Several{la::cholesky(a, triangle_named(lower))}; }},
    {"cholesky_ex",
     [](const Tensor& a, bool lower) {
       return attempted(la::cholesky_ex(a, triangle_named(lower)));
     }},
    {"eigvalsh",
     [](const Tensor& a, bool lower) { return Several{la::eigvalsh(a, triangle_named(lower))}; }},
    {"eigh",
     [](const Tensor& a, bool lower) {
       const auto [values, vectors] = la::eigh(a, triangle_named(lower));
       return Several{values, vectors};
     }},
    {"svd",
     [](const Tensor& a, bool full) {
       const auto [u, s, vh] = la::svd(a, full);
       return Several{u, s, vh};
     }},
};

constexpr Row<Several(const Tensor&, const Tensor&)> of_system[] = {
    {"solve", [](const Tensor& a, const Tensor& b) { return Several{la::solve(a, b)}; }},
    {"solve_ex", [](const Tensor& a, const Tensor& b) { return attempted(la::solve_ex(a, b)); }},
};

constexpr Row<Tensor(const Tensor&, const la::RankTolerance&)> of_tolerance[] = {
    {"pinv", la::pinv},
    {"matrix_rank", la::matrix_rank},
};

void bind_dense_solvers(nb::module_& module) {
  for (const auto& row : of_system) module.def(row.name, row.function, no_gil);
  module.def(
      "solve_triangular",
      [](const Tensor& a, const Tensor& b, int trans, bool lower, bool unit, bool with_status) {
        const la::TriangularOptions options = {triangle_named(lower), transposition_numbered(trans),
                                               unit};
        return with_status ? attempted(la::solve_triangular_ex(a, b, options))
                           : Several{la::solve_triangular(a, b, options)};
      },
      no_gil);
  module.def(
      "lu_solve",
      [](const Tensor& lu, const Tensor& pivots, const Tensor& b, int trans) {
        return la::lu_solve({lu, pivots}, b, transposition_numbered(trans));
      },
      no_gil);
  module.def(
      "cho_solve",
      [](const Tensor& factor, const Tensor& b, bool lower) {
        return la::cho_solve(factor, b, triangle_named(lower));
      },
      no_gil);
  module.def(
      "lstsq",
      [](const Tensor& a, const Tensor& b, const Tolerance& relative) {
        const auto [x, residuals, rank, s] = la::lstsq(a, b, {relative});
        return Several{x, residuals, rank, s};
      },
      "a"_a, "b"_a, "relative"_a = nb::none(), no_gil);
}

void bind_norms(nb::module_& module) {
  module.def(
      "norm",
      [](const Tensor& x, std::optional<double> number, const std::string& name,
         const std::optional<Shape>& axis, bool keepdims) {
        std::optional<la::NormOrder> order;
        if (number) order = norm_order(*number, name);
        return la::norm(x, order, norm_axes(axis), keepdims);
      },
      "x"_a, "number"_a.none(), "name"_a, "axis"_a.none(), "keepdims"_a, no_gil);
  module.def(
      "vector_norm",
      [](const Tensor& x, double order, const std::optional<Shape>& axis, bool keepdims) {
        return la::vector_norm(x, order, norm_axes(axis), keepdims);
      },
      "x"_a, "order"_a, "axis"_a.none(), "keepdims"_a, no_gil);
  module.def(
      "cond",
      [](const Tensor& a, double number, const std::string& name) {
        return la::cond(a, norm_order(number, name));
      },
      no_gil);
}

const Family dense_linalg_family("linalg", [](nb::module_& module) {
  for (const auto& row : of_one_matrix) module.def(row.name, row.function, no_gil);
  for (const auto& row : of_matrix_and_flag) module.def(row.name, row.function, no_gil);
  for (const auto& row : of_tolerance) {
    module.def(
        row.name,
        [&row](const Tensor& a, const Tolerance& relative, const Tolerance& absolute) {
          return row.function(a, {relative, absolute});
        },
        "a"_a, "relative"_a = nb::none(), "absolute"_a = nb::none(), no_gil);
  }
  module.def("matrix_power", la::matrix_power, no_gil);
  module.def(
      "qr",
      [](const Tensor& a, const std::string& mode) {
        if (mode == "r") return Several{la::qr(a, la::QrMode::r).r};
        if (mode != "reduced" && mode != "complete") {
          fail<ArgumentError>("qr", "the modes are reduced, complete and r, not '{}'", mode);
        }
        const auto [q, r] =
            la::qr(a, mode == "reduced" ? la::QrMode::reduced : la::QrMode::complete);
        return Several{q, r};
      },
      no_gil);
  bind_dense_solvers(module);
  bind_norms(module);
});

}  // namespace
}  // namespace weft::python

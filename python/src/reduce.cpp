// Reductions, as functions and as methods.
#include "weft/ops/reduce.h"

#include "binding.h"
#include "weft/ops/mask.h"
#include "weft/ops/summaries.h"

namespace weft::python {
namespace {

constexpr Row<Tensor(const Tensor&, const Axes&, bool)> reductions[] = {
    {"sum", sum},
    {"mean", mean},
    {"max", max},
    {"min", min},
    {"argmax", argmax},
    {"argmin", argmin},
    {"logsumexp", logsumexp},
    {"prod", prod},
    {"any", any},
    {"all", all},
    {"ptp", ptp},
    {"count_nonzero", count_nonzero},
    {"nansum", nansum},
    {"nanprod", nanprod},
    {"nanmean", nanmean},
    {"nanmax", nanmax},
    {"nanmin", nanmin},
};

Axes axes_of(const std::optional<Shape>& axis) { return axis ? Axes(*axis) : Axes(); }

Tensor variance(const Tensor& x, const std::optional<Shape>& axis, int ddof, bool keepdims) {
  return var(x, axes_of(axis), keepdims, ddof);
}

const Family reduce_family("ops", [](nb::module_& module) {
  const auto bind = [&](const char* name, auto function, const auto&... keywords) {
    module.def(name, function, "x"_a, "axis"_a = nb::none(), nb::kw_only(), keywords..., no_gil);
    tensor_class().def(name, function, "axis"_a = nb::none(), nb::kw_only(), keywords..., no_gil);
  };
  for (const auto& row : reductions) {
    const auto reduce = [&row](const Tensor& x, const std::optional<Shape>& axis, bool keepdims) {
      return row.function(x, axes_of(axis), keepdims);
    };
    bind(row.name, reduce, "keepdims"_a = false);
  }
  bind("var", variance, "ddof"_a = 0, "keepdims"_a = false);
});

}  // namespace
}  // namespace weft::python

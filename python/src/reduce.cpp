// Reductions, as functions and as methods.
#include "weft/ops/reduce.h"

#include "binding.h"
#include "weft/ops/layout.h"
#include "weft/ops/mask.h"
#include "weft/ops/summaries.h"

namespace weft::python {
namespace {

using ReductionRow = Row<Tensor(const Tensor&, const Axes&, bool)>;

/// These take a dtype to compute in.
constexpr ReductionRow totals[] = {{"sum", sum},       {"mean", mean},       {"prod", prod},
                                   {"nansum", nansum}, {"nanprod", nanprod}, {"nanmean", nanmean}};
constexpr ReductionRow reductions[] = {{"max", max},
                                       {"amax", max},
                                       {"min", min},
                                       {"amin", min},
                                       {"argmax", argmax},
                                       {"argmin", argmin},
                                       {"logsumexp", logsumexp},
                                       {"any", any},
                                       {"all", all},
                                       {"ptp", ptp},
                                       {"count_nonzero", count_nonzero},
                                       {"nanmax", nanmax},
                                       {"nanmin", nanmin}};

Axes axes_of(const std::optional<Shape>& axis) { return axis ? Axes(*axis) : Axes(); }

const Family reduce_family("ops", [](nb::module_& module) {
  const auto bind = [&](const char* name, auto function, const auto&... more) {
    const auto define = [&](auto&& scope, const auto&... first) {
      scope.def(name, function, first..., "axis"_a = nb::none(), more..., nb::kw_only(),
                "keepdims"_a = false, no_gil);
    };
    define(module, "x"_a);
    define(tensor_class());
  };
  for (const auto& row : totals) {
    const auto total = [&row](const Tensor& x, const std::optional<Shape>& axis,
                              std::optional<DType> dtype, bool keepdims) {
      const Tensor result = row.function(dtype ? cast(x, *dtype) : x, axes_of(axis), keepdims);
      return dtype ? cast(result, *dtype) : result;
    };
    bind(row.name, total, "dtype"_a = nb::none());
  }
  for (const auto& row : reductions) {
    bind(row.name, [&row](const Tensor& x, const std::optional<Shape>& axis, bool keepdims) {
      return row.function(x, axes_of(axis), keepdims);
    });
  }
});

}  // namespace
}  // namespace weft::python

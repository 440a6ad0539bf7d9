// Running totals and sorting.
#include "weft/ops/order.h"

#include "binding.h"
#include "weft/ops/layout.h"

namespace weft::python {
namespace {

constexpr Row<Tensor(const Tensor&, int)> running_totals[] = {
    {"cumsum", cumsum}, {"cumprod", cumprod}, {"cummax", cummax}, {"cummin", cummin}};
constexpr Row<Tensor(const Tensor&, int, Order)> sorts[] = {{"sort", sort}, {"argsort", argsort}};

/// As in NumPy, no axis stands for all the elements in one line.
Tensor line_unless(const std::optional<int>& axis, const Tensor& x) {
  return axis ? x : reshape(x, {x.numel()});
}

Order order_of(bool descending) { return descending ? Order::descending : Order::ascending; }

const Family order_family("ops", [](nb::module_& module) {
  for (const auto& row : running_totals) {
    const auto total = [&row](const Tensor& x, std::optional<int> axis,
                              std::optional<DType> dtype) {
      const Tensor line = line_unless(axis, dtype ? cast(x, *dtype) : x);
      const Tensor result = row.function(line, axis.value_or(0));
      return dtype ? cast(result, *dtype) : result;
    };
    module.def(row.name, total, "x"_a, "axis"_a = nb::none(), "dtype"_a = nb::none(), no_gil);
    tensor_class().def(row.name, total, "axis"_a = nb::none(), "dtype"_a = nb::none(), no_gil);
  }
  for (const auto& row : sorts) {
    // Every sort is stable, so it serves any `kind`.
    const auto sorted = [&row](const Tensor& x, std::optional<int> axis,
                               const std::optional<std::string>& /*kind*/, bool descending,
                               std::optional<bool> /*stable*/) {
      return row.function(line_unless(axis, x), axis.value_or(0), order_of(descending));
    };
    const auto define = [&](auto&& scope, const auto&... first) {
      scope.def(row.name, sorted, first..., "axis"_a.none() = -1, "kind"_a = nb::none(),
                nb::kw_only(), "descending"_a = false, "stable"_a = nb::none(), no_gil);
    };
    define(module, "x"_a);
    // NumPy's method `sort` works in place and PyTorch's does not, so there is none to mistake.
    if (&row != sorts) define(tensor_class());
  }
  module.def(
      "topk",
      [](const Tensor& x, int64_t k, int axis, bool largest) {
        const Sorted top = topk(x, k, axis, order_of(largest));
        return std::pair(top.values, top.indices);
      },
      "x"_a, "k"_a, "axis"_a = -1, "largest"_a = true, no_gil, "The values, and their indices.");
});

}  // namespace
}  // namespace weft::python

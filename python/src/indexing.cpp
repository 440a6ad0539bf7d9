// Indexing, masks and searching. weft/_select.py and weft/_search.py adapt their arguments.
#include "binding.h"
#include "weft/ops/index.h"
#include "weft/ops/mask.h"
#include "weft/ops/search.h"

namespace weft::python {
namespace {

using IndexEntries = std::vector<MaybeTensor>;

std::vector<Tensor> index_tensors(const IndexEntries& entries) {
  std::vector<Tensor> tensors;
  tensors.reserve(entries.size());
  for (const MaybeTensor& entry : entries) tensors.push_back(or_undefined(entry));
  return tensors;
}

Combine combine_named(std::string_view name) {
  constexpr std::pair<std::string_view, Combine> names[] = {
      {"replace", Combine::replace}, {"sum", Combine::sum}, {"prod", Combine::prod},
      {"mean", Combine::mean},       {"max", Combine::max}, {"amax", Combine::max},
      {"min", Combine::min},         {"amin", Combine::min}};
  for (const auto& [known, combine] : names) {
    if (name == known) return combine;
  }
  fail<ArgumentError>("scatter", "reduce must be sum, prod, mean, amax or amin, not '{}'", name);
}

std::vector<Tensor> unique_parts(const Tensor& x, std::optional<int> axis, bool equal_nan) {
  const Unique found = axis ? unique_along(x, *axis) : unique_all(x, equal_nan);
  return {found.values, found.indices, found.inverse, found.counts};
}

constexpr Row<Tensor(const Tensor&, const Tensor&, int)> takers[] = {
    {"take", take}, {"take_along_axis", take_along_axis}, {"compress", compress}};
constexpr Row<Tensor(const Tensor&, int, const Tensor&)> gatherers[] = {
    {"gather", gather}, {"index_select", index_select}};
constexpr Row<Tensor(const Tensor&, int, const Tensor&, const Operand&, Combine, bool)>
    scatterers[] = {{"scatter_reduce", scatter_reduce}, {"index_reduce", index_reduce}};

const Family indexing_family("indexing", [](nb::module_& module) {
  for (const auto& row : takers) module.def(row.name, row.function, no_gil);
  for (const auto& row : gatherers) module.def(row.name, row.function, no_gil);
  for (const auto& row : scatterers) {
    module.def(
        row.name,
        [&row](const Tensor& x, int axis, const Tensor& indices, const Operand& values,
               std::string_view reduce, bool include_self) {
          return row.function(x, axis, indices, values, combine_named(reduce), include_self);
        },
        no_gil);
  }
  module.def("put_along_axis", put_along_axis, no_gil);
  module.def(
      "index",
      [](const Tensor& x, const IndexEntries& entries) { return index(x, index_tensors(entries)); },
      no_gil);
  module.def(
      "index_put",
      [](const Tensor& x, const IndexEntries& entries, const Operand& values, bool accumulate) {
        return index_put(x, index_tensors(entries), values, accumulate);
      },
      no_gil);
  module.def(
      "assign_at",
      [](const Tensor& x, const IndexEntries& entries, const Operand& values) {
        assign_at(x, index_tensors(entries), values);
      },
      no_gil);
  module.def("check_index_range", check_index_range, no_gil);

  module.def("flatnonzero", flatnonzero, no_gil);
  module.def("argwhere", argwhere, no_gil);
  module.def("nonzero", nonzero, no_gil);
  module.def("masked_select", masked_select, no_gil);
  module.def("masked_fill", masked_fill, no_gil);
  module.def("masked_scatter", masked_scatter, no_gil);

  module.def(
      "searchsorted",
      [](const Tensor& sorted, const Tensor& values, bool right, const MaybeTensor& sorter) {
        return searchsorted(sorted, values, right ? Side::right : Side::left, or_undefined(sorter));
      },
      "sorted"_a, "values"_a, "right"_a, "sorter"_a.none(), no_gil);
  module.def("digitize", digitize, no_gil);
  module.def("isin", isin, no_gil);
  module.def(
      "bincount",
      [](const Tensor& x, const MaybeTensor& weights, int64_t min_length) {
        return bincount(x, or_undefined(weights), min_length);
      },
      "x"_a, "weights"_a.none(), "min_length"_a, no_gil);
  module.def("unique", unique, no_gil);
  module.def("unique_parts", unique_parts, "x"_a, "axis"_a.none(), "equal_nan"_a, no_gil);
});

// Beside the elementwise `where`.
const Family coordinates_family("ops", [](nb::module_& module) {
  module.def(
      "where",
      [](const Tensor& condition) {
        std::vector<Tensor> coordinates;
        {
          const WithoutGil unlocked;
          coordinates = nonzero(condition);
        }
        return nb::typed<nb::tuple, Tensor, nb::ellipsis>(nb::tuple(nb::cast(coordinates)));
      },
      "condition"_a);
});

}  // namespace
}  // namespace weft::python

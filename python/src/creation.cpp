// New tensors. weft/_creation.py gives NumPy's arguments to those in
// "layout".
#include "weft/ops/creation.h"

#include "binding.h"
#include "weft/ops/grids.h"

namespace weft::python {
namespace {

const Family creation_family("ops", [](nb::module_& module) {
  constexpr Row<Tensor(const Shape&, DType, const Device&)> from_shape[] = {
      {"empty", Tensor::empty}, {"zeros", zeros}, {"ones", ones}};
  for (const auto& [name, function] : from_shape) {
    module.def(name, function, "shape"_a, "dtype"_a = "f32", "device"_a = "cpu", no_gil);
  }
  module.def("one_hot", one_hot, "indices"_a, "num_classes"_a = -1, "dtype"_a = "i32", no_gil);
  module.def(
      "arange",
      [](const Operand& start, const std::optional<Operand>& stop, const Operand& step,
         std::optional<DType> dtype, const Device& device) {
        const Operand first = stop ? start : 0;
        const Operand end = stop.value_or(start);
        if (first.tensor.defined() || end.tensor.defined() || step.tensor.defined()) {
          throw nb::type_error("[arange] the bounds and the step must be numbers");
        }
        const bool whole = first.is_integer && end.is_integer && step.is_integer;
        const bool wide = std::max(std::abs(first.number), std::abs(end.number)) > INT32_MAX;
        const DType fitting = !whole ? DType::f32 : wide ? DType::i64 : DType::i32;
        return arange(first.number, end.number, step.number, dtype.value_or(fitting), device);
      },
      "start"_a, "stop"_a = nb::none(), "step"_a = 1, "dtype"_a = nb::none(), "device"_a = "cpu",
      no_gil);
});

const Family grids_family("layout", [](nb::module_& module) {
  module.def("full", full, no_gil);
  constexpr Row<Tensor(int64_t, int64_t, int64_t, DType, const Device&)> matrices[] = {
      {"eye", eye}, {"tri", tri}};
  for (const auto& [name, function] : matrices) module.def(name, function, no_gil);
  constexpr Row<Tensor(int64_t, int64_t, int64_t, const Device&)> triangles[] = {
      {"triu_indices", triu_indices}, {"tril_indices", tril_indices}};
  for (const auto& [name, function] : triangles) module.def(name, function, no_gil);
  module.def(
      "spaced",
      [](double start, double stop, int64_t count, std::optional<double> base, bool endpoint,
         DType dtype, const Device& device) {
        return base ? logspace(start, stop, count, *base, {endpoint, dtype, device})
                    : linspace(start, stop, count, {endpoint, dtype, device});
      },
      "start"_a, "stop"_a, "count"_a, "base"_a.none(), "endpoint"_a, "dtype"_a, "device"_a, no_gil);
  module.def("spaced_between",
             nb::overload_cast<const Tensor&, const Tensor&, int64_t, bool>(linspace), no_gil);
  module.def("meshgrid", [](const std::vector<Tensor>& vectors, bool swapped, bool sparse) {
    return meshgrid(vectors, swapped ? GridIndexing::xy : GridIndexing::ij, sparse);
  });
});

}  // namespace
}  // namespace weft::python

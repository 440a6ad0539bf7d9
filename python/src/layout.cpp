// Views, copies and joins. weft/_shape.py gives NumPy's arguments to those in "layout".
#include "weft/ops/layout.h"

#include "binding.h"
#include "weft/ops/quantize.h"

namespace weft::python {
namespace {

Tensor reverse_axes(const Tensor& x) {
  Shape axes;
  for (int axis = x.rank() - 1; axis >= 0; --axis) axes.push_back(axis);
  return permute(x, axes);
}

Tensor squeeze_axis(const Tensor& x, std::optional<int> axis) {
  return axis ? squeeze(x, *axis) : squeeze(x);
}

Tensor as_type(const Tensor& x, DType dtype) {
  return is_quantized(dtype) && dtype != x.dtype() ? quantize(x, dtype) : cast(x, dtype);
}

const Family shape_family("ops", [](nb::module_& module) {
  const auto bind = [&](const char* name, auto function, const auto&... arguments) {
    module.def(name, function, "x"_a, arguments..., no_gil);
    tensor_class().def(name, function, arguments..., no_gil);
  };
  bind("swapaxes", transpose, "axis1"_a, "axis2"_a);
  bind("squeeze", squeeze_axis, "axis"_a = nb::none());
  bind("flatten", flatten, "first"_a = 0, "last"_a = -1);
  bind("astype", as_type, "dtype"_a);
  bind("copy", clone);
  module.def("reshape", reshape, "x"_a, "shape"_a, no_gil);
  module.def(
      "transpose",
      [](const Tensor& x, const std::optional<Shape>& axes) {
        return axes ? permute(x, *axes) : reverse_axes(x);
      },
      "x"_a, "axes"_a = nb::none());
  module.def("expand_dims", unsqueeze, "x"_a, "axis"_a);
  module.def("broadcast_to", broadcast_to, "x"_a, "shape"_a);
  module.def("ascontiguousarray", contiguous, "x"_a, no_gil);
  module.def("unfold", unfold, "x"_a, "axis"_a, "size"_a, "step"_a = 1, "dilation"_a = 1);
  module.def("concatenate", concat, "tensors"_a, "axis"_a = 0, no_gil);
  module.def("stack", stack, "tensors"_a, "axis"_a = 0, no_gil);
  module.def(
      "shares_memory", [](const Tensor& a, const Tensor& b) { return a.shares_memory_with(b); },
      "a"_a, "b"_a, "Whether both are views of one block of memory.");
  tensor_class()
      .def("to", to, "device"_a, no_gil)
      .def_prop_ro("T", reverse_axes)
      .def_prop_ro("mT", [](const Tensor& x) { return transpose(x); });
});

const Family layout_family("layout", [](nb::module_& module) {
  module.def("slice", slice, "x"_a, "axis"_a, "start"_a, "stop"_a, "step"_a = 1);
  module.def("select",
             [](const Tensor& x, int axis, int64_t index) { return select(x, axis, index); });
  module.def(
      "pad",
      [](const Tensor& x, const std::vector<std::pair<int64_t, int64_t>>& widths, double value) {
        std::vector<Padding> paddings;
        paddings.reserve(widths.size());
        for (const auto& [before, after] : widths) paddings.push_back({before, after});
        return pad(x, paddings, value);
      },
      no_gil);
});

}  // namespace
}  // namespace weft::python

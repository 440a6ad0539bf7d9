// Views, copies and joins. weft/_shape.py gives NumPy's arguments to those in "layout".
#include "weft/ops/layout.h"

#include "binding.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/quantize.h"
#include "weft/ops/rearrange.h"

namespace weft::python {
namespace {

Tensor reverse_axes(const Tensor& x) {
  Shape axes;
  for (int axis = x.rank() - 1; axis >= 0; --axis) axes.push_back(axis);
  return permute(x, axes);
}

/// Which of `rank` axes are named.
std::vector<bool> named_axes(std::string_view op, const Shape& axes, int rank) {
  std::vector<bool> named(rank);
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank || named[(axis + rank) % rank]) {
      fail<ShapeError>(op, "{} are not distinct axes among {}", axes, rank);
    }
    named[(axis + rank) % rank] = true;
  }
  return named;
}

Tensor squeeze_axes(const Tensor& x, const std::optional<Shape>& axes) {
  if (!axes) return squeeze(x);
  const std::vector<bool> dropped = named_axes("squeeze", *axes, x.rank());
  Tensor result = x;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (dropped[axis]) result = squeeze(result, axis);
  }
  return result;
}

Tensor expand_axes(const Tensor& x, const Shape& axes) {
  const std::vector<bool> added = named_axes("expand_dims", axes, x.rank() + axes.rank());
  Tensor result = x;
  for (int axis = 0; axis < x.rank() + axes.rank(); ++axis) {
    if (added[axis]) result = unsqueeze(result, axis);
  }
  return result;
}

Tensor pad_in_mode(const Tensor& x, const std::vector<std::pair<int64_t, int64_t>>& pairs,
                   std::string_view mode, double value) {
  constexpr std::pair<std::string_view, PadMode> modes[] = {{"edge", PadMode::edge},
                                                            {"reflect", PadMode::reflect},
                                                            {"symmetric", PadMode::symmetric},
                                                            {"wrap", PadMode::wrap}};
  std::vector<Padding> widths;
  widths.reserve(pairs.size());
  for (const auto& [before, after] : pairs) widths.push_back({before, after});
  if (mode == "constant") return pad(x, widths, value);
  for (const auto& [name, known] : modes) {
    if (mode == name) return pad(x, widths, known);
  }
  fail<ArgumentError>("pad", "the mode '{}' is not constant, edge, reflect, symmetric or wrap",
                      mode);
}

Tensor concatenate(std::vector<Tensor> tensors, std::optional<int> axis) {
  for (Tensor& x : tensors) x = axis ? x : flatten(x);
  return concat(tensors, axis.value_or(0));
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
  bind("squeeze", squeeze_axes, "axis"_a = nb::none());
  bind("flatten", flatten, "first"_a = 0, "last"_a = -1);
  bind("astype", as_type, "dtype"_a);
  bind("copy", clone);
  bind("ravel", +[](const Tensor& x) { return flatten(x); });
  bind("chunk", chunk, "chunks"_a, "axis"_a = 0);
  constexpr Row<Tensor(const Tensor&, int64_t, int, int)> along_diagonals[] = {
      {"diagonal", diagonal}, {"trace", trace}};
  for (const auto& [name, function] : along_diagonals) {
    bind(name, function, "offset"_a = 0, "axis1"_a = 0, "axis2"_a = 1);
  }
  module.def("diag_embed", diag_embed, "x"_a, "offset"_a = 0, "axis1"_a = -2, "axis2"_a = -1,
             no_gil);
  module.def("reshape", reshape, "x"_a, "shape"_a, no_gil);
  module.def(
      "transpose",
      [](const Tensor& x, const std::optional<Shape>& axes) {
        return axes ? permute(x, *axes) : reverse_axes(x);
      },
      "x"_a, "axes"_a = nb::none());
  module.def("expand_dims", expand_axes, "x"_a, "axis"_a);
  module.def("broadcast_to", broadcast_to, "x"_a, "shape"_a);
  module.def("ascontiguousarray", contiguous, "x"_a, no_gil);
  module.def("unfold", unfold, "x"_a, "axis"_a, "size"_a, "step"_a = 1, "dilation"_a = 1);
  module.def("concatenate", concatenate, "tensors"_a, "axis"_a.none() = 0, no_gil);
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
  module.def("pad", pad_in_mode, no_gil);
  constexpr Row<Tensor(const Tensor&, int64_t)> with_offset[] = {
      {"diag", diag}, {"diagflat", diagflat}, {"triu", triu}, {"tril", tril}};
  for (const auto& [name, function] : with_offset) module.def(name, function, no_gil);
  constexpr Row<Tensor(const Tensor&, const Shape&)> with_list[] = {{"flip", flip}, {"tile", tile}};
  for (const auto& [name, function] : with_list) module.def(name, function, no_gil);
  constexpr Row<Tensor(const Tensor&, const Shape&, const Shape&)> with_lists[] = {
      {"moveaxis", moveaxis}, {"roll", roll}};
  for (const auto& [name, function] : with_lists) module.def(name, function, no_gil);
  constexpr Row<Tensor(const Tensor&, int64_t, int)> along_axis[] = {{"repeat", repeat},
                                                                     {"diff", diff}};
  for (const auto& [name, function] : along_axis) module.def(name, function, no_gil);
  constexpr Row<Tensor(const std::vector<Tensor>&)> joins[] = {
      {"hstack", hstack}, {"vstack", vstack}, {"column_stack", column_stack}};
  for (const auto& [name, function] : joins) module.def(name, function, no_gil);
  module.def("repeat_each", nb::overload_cast<const Tensor&, const Tensor&, int>(repeat), no_gil);
  module.def("rot90", rot90, no_gil);
  module.def("atleast_nd", atleast_nd);
  module.def("broadcast_arrays", broadcast_arrays);
  module.def("array_split", array_split);
  module.def("split_at", split_at);
  module.def("unstack", unstack);
});

}  // namespace
}  // namespace weft::python

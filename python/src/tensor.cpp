// The Tensor class. Families add its operators and the methods that mirror their functions.
#include "binding.h"
#include "weft/autograd.h"

namespace weft::python {
namespace {

struct PythonMethod {
  const char* name;
  const char* signature;
};

// Each is the function of its name in weft/_methods.py.
constexpr PythonMethod python_methods[] = {
    {"numpy", "(self) -> weft._dtype.Array"},
    {"tolist", "(self) -> typing.Any"},
    {"item", "(self) -> typing.Any"},
    {"reshape", "(self, *shape: int | collections.abc.Sequence[int]) -> Tensor"},
    {"transpose", "(self, *axes: int | collections.abc.Sequence[int]) -> Tensor"},
    {"repeat", "(self, repeats: object, axis: int | None = None) -> Tensor"},
    {"dot", "(self, other: object, /) -> Tensor"},
    {"take",
     "(self, indices: weft._beside.Data, axis: int | None = None, mode: str = 'raise') -> Tensor"},
    {"compress", "(self, condition: weft._beside.Data, axis: int | None = None) -> Tensor"},
    {"nonzero", "(self) -> tuple[Tensor, ...]"},
    {"searchsorted",
     "(self, v: weft._beside.Data, side: str = 'left', sorter: weft._beside.Data | None = None) -> "
     "Tensor"},
    {"gather", "(self, dim: int, index: weft._beside.Data) -> Tensor"},
    {"index_select", "(self, dim: int, index: weft._beside.Data) -> Tensor"},
    {"scatter", "(self, dim: int, index: weft._beside.Data, src: weft._beside.Data) -> Tensor"},
    {"scatter_add", "(self, dim: int, index: weft._beside.Data, src: weft._beside.Data) -> Tensor"},
    {"masked_fill", "(self, mask: weft._beside.Data, value: weft._beside.Data) -> Tensor"},
    {"var",
     "(self, axis: weft._statistics.Axis = None, dtype: weft._dtype.DTypeLike | None = None, *, "
     "ddof: int = 0, keepdims: bool = False) -> Tensor"},
    {"std",
     "(self, axis: weft._statistics.Axis = None, dtype: weft._dtype.DTypeLike | None = None, *, "
     "ddof: int = 0, keepdims: bool = False) -> Tensor"},
    {"__getitem__", "(self, key: object, /) -> Tensor"},
    {"__setitem__", "(self, key: object, value: object, /) -> None"},
    {"__iter__", "(self) -> collections.abc.Iterator[Tensor]"},
    {"__contains__", "(self, value: Tensor | weft._dtype.HostValue, /) -> bool"},
    {"__len__", "(self) -> int"},
    {"__bool__", "(self) -> bool"},
    {"__int__", "(self) -> int"},
    {"__index__", "(self) -> int"},
    {"__float__", "(self) -> float"},
    {"__complex__", "(self) -> complex"},
    {"__repr__", "(self) -> str"},
    {"__format__", "(self, spec: str, /) -> str"},
    {"__reduce__", "(self) -> tuple[typing.Any, ...]"},
    {"__array__",
     "(self, dtype: typing.Any = None, copy: bool | None = None) -> weft._dtype.Array"},
    {"__array_function__", "(self, *arguments: typing.Any) -> typing.Any"},
    {"__dlpack__", "(self, **options: typing.Any) -> typing.Any"},
    {"__dlpack_device__", "(self) -> tuple[int, int]"},
};

void bind_python_methods(nb::class_<Tensor>& type) {
  for (const PythonMethod& method : python_methods) {
    const auto call = [name = method.name](nb::handle self, const nb::args& args,
                                           const nb::kwargs& keywords) {
      return nb::module_::import_("weft._methods").attr(name)(self, *args, **keywords);
    };
    type.def(method.name, call,
             nb::sig(message("def {}{}", method.name, method.signature).c_str()));
  }
}

}  // namespace

nb::class_<Tensor> tensor_class() { return nb::borrow<nb::class_<Tensor>>(nb::type<Tensor>()); }

void bind_tensor(nb::module_& module) {
  nb::class_<Tensor> type(module, "Tensor", "A strided view of memory on a device.",
                          nb::is_weak_referenceable());
  type.def(nb::init<const Tensor&>(), "other"_a, "Another handle. weft.tensor() makes a tensor.")
      .def_prop_ro("shape", &Tensor::shape)
      .def_prop_ro("ndim", &Tensor::rank)
      .def_prop_ro("size", &Tensor::numel)
      .def_prop_ro("dtype", &Tensor::dtype)
      .def_prop_ro("device", &Tensor::device)
      .def_prop_ro("is_leaf", is_leaf)
      .def_prop_ro("_identity",
                   [](const Tensor& x) { return reinterpret_cast<uintptr_t>(&x.impl()); })
      .def_prop_rw("requires_grad", requires_grad,
                   [](const Tensor& x, bool required) { set_requires_grad(x, required); })
      .def_prop_rw(
          "grad", [](const Tensor& x) { return or_none(grad(x)); },
          [](const Tensor& x, const MaybeTensor& gradient) { set_grad(x, or_undefined(gradient)); },
          nb::for_setter("value"_a.none()))
      .def("detach", detach)
      .def(
          "backward",
          [](const Tensor& x, const MaybeTensor& gradient, bool retain_graph) {
            backward(x, {.seed = or_undefined(gradient), .retain_graph = retain_graph});
          },
          "gradient"_a = nb::none(), "retain_graph"_a = false, no_gil);
  type.attr("__array_priority__") = 1000;  // `array + tensor` is then the tensor's to answer
  bind_python_methods(type);
}

}  // namespace weft::python

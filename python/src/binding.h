// What every file of bindings needs.
#pragma once

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "casters.h"
#include "core/fail.h"
#include "weft/nn/module.h"

namespace weft::python {

using nb::literals::operator""_a;

/// One of these in a file adds its bindings to the submodule weft._core.NAME.
struct Family {
  Family(const char* name, void (*bind)(nb::module_& module));
};

/// The classes that families' classes derive from or add methods to. They are bound first.
void bind_tensor(nb::module_& module);
void bind_module(nb::module_& module);
nb::class_<Tensor> tensor_class();

/// Other Python threads run while it lives.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* thread_;
};

/// For a binding that touches no Python object.
inline constexpr nb::call_guard<WithoutGil> no_gil;

/// Throws if Ctrl-C was pressed. For the progress callbacks of long calls, which lack the GIL.
void check_signals();

/// None in Python is an undefined tensor in Weft.
using MaybeTensor = std::optional<Tensor>;
inline Tensor or_undefined(const MaybeTensor& tensor) { return tensor.value_or(Tensor()); }
inline MaybeTensor or_none(const Tensor& tensor) {
  return tensor.defined() ? MaybeTensor(tensor) : std::nullopt;
}

using TensorPairs = std::vector<std::pair<std::string, Tensor>>;
TensorPairs as_pairs(const std::vector<nn::NamedTensor>& tensors);
std::vector<nn::NamedTensor> as_named(const TensorPairs& pairs);

/// A dict for the keywords of a dataclass.
using Fields = nb::typed<nb::dict, nb::str, nb::any>;
template <class T, class... Rest>
Fields fields(const char* key, const T& value, const Rest&... rest) {
  Fields result;
  result[key] = nb::cast(value, nb::rv_policy::copy);
  if constexpr (sizeof...(rest) > 0) result.update(fields(rest...));
  return result;
}

/// A row of a table of functions that have one signature.
template <class Signature>
struct Row {
  const char* name;
  Signature* function;
};

}  // namespace weft::python

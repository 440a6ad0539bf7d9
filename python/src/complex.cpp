// The parts of complex numbers, and the rules by which dtypes meet.
#include "weft/ops/complex.h"

#include <numbers>

#include "binding.h"
#include "weft/ops/elementwise.h"

namespace weft::python {
namespace {

const Family complex_family("ops", [](nb::module_& module) {
  constexpr Row<Tensor(const Tensor&)> parts[] = {{"real", real},
                                                  {"imag", imag},
                                                  {"conj", conj},
                                                  {"conjugate", conj},
                                                  {"view_as_real", view_as_real},
                                                  {"view_as_complex", view_as_complex}};
  for (const auto& [name, function] : parts) module.def(name, function, "x"_a, no_gil);
  module.def(
      "angle",
      [](const Tensor& z, bool deg) {
        return deg ? angle(z) * (180 / std::numbers::pi) : angle(z);
      },
      "z"_a, "deg"_a = false, no_gil);
  module.def("complex", complex, "real"_a, "imag"_a, no_gil);
  module.def("polar", polar, "abs"_a, "angle"_a, no_gil);
  module.def("promote_types", promote, "type1"_a, "type2"_a);
  tensor_class()
      .def_prop_ro("real", real)
      .def_prop_ro("imag", imag)
      .def("conj", conj, no_gil)
      .def("conjugate", conj, no_gil);
});

}  // namespace
}  // namespace weft::python

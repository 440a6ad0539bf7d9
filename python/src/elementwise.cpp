// Elementwise functions, by NumPy's names and those of the array API.
#include "weft/ops/elementwise.h"

#include "operands.h"
#include "weft/ops/in_place.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"

namespace weft::python {
namespace {

Tensor float_abs(const Tensor& x) { return copysign(x, 1); }

constexpr Row<Tensor(const Tensor&)> unary_functions[] = {
    {"positive", positive},
    {"negative", negative},
    {"abs", abs},
    {"absolute", abs},
    {"sign", sign},
    {"square", square},
    {"sqrt", sqrt},
    {"rsqrt", rsqrt},
    {"cbrt", cbrt},
    {"reciprocal", reciprocal},
    {"floor", floor},
    {"ceil", ceil},
    {"trunc", trunc},
    {"fix", trunc},
    {"rint", rint},
    {"exp", exp},
    {"exp2", exp2},
    {"expm1", expm1},
    {"log", log},
    {"log2", log2},
    {"log10", log10},
    {"log1p", log1p},
    {"sin", sin},
    {"cos", cos},
    {"tan", tan},
    {"sinc", sinc},
    {"arcsin", asin},
    {"asin", asin},
    {"arccos", acos},
    {"acos", acos},
    {"arctan", atan},
    {"atan", atan},
    {"deg2rad", deg2rad},
    {"radians", deg2rad},
    {"rad2deg", rad2deg},
    {"degrees", rad2deg},
    {"sinh", sinh},
    {"cosh", cosh},
    {"tanh", tanh},
    {"arcsinh", asinh},
    {"asinh", asinh},
    {"arccosh", acosh},
    {"acosh", acosh},
    {"arctanh", atanh},
    {"atanh", atanh},
    {"erf", erf},
    {"invert", bitwise_not},
    {"bitwise_not", bitwise_not},
    {"bitwise_invert", bitwise_not},
    {"logical_not", logical_not},
    {"isfinite", isfinite},
    {"isnan", isnan},
    {"isinf", isinf},
    {"isposinf", isposinf},
    {"isneginf", isneginf},
    {"signbit", signbit},
    {"fabs", float_abs},
};

constexpr Row<Tensor(const Operand&, const Operand&)> binary_functions[] = {
    {"add", add},
    {"subtract", subtract},
    {"multiply", multiply},
    {"divide", divide},
    {"true_divide", divide},
    {"floor_divide", floor_divide},
    {"remainder", remainder},
    {"mod", remainder},
    {"fmod", fmod},
    {"power", pow},
    {"pow", pow},
    {"float_power", float_power},
    {"hypot", hypot},
    {"maximum", maximum},
    {"minimum", minimum},
    {"fmax", fmax},
    {"fmin", fmin},
    {"heaviside", heaviside},
    {"ldexp", ldexp},
    {"copysign", copysign},
    {"nextafter", nextafter},
    {"logaddexp", logaddexp},
    {"logaddexp2", logaddexp2},
    {"arctan2", atan2},
    {"atan2", atan2},
    {"bitwise_and", bitwise_and},
    {"bitwise_or", bitwise_or},
    {"bitwise_xor", bitwise_xor},
    {"left_shift", left_shift},
    {"bitwise_left_shift", left_shift},
    {"right_shift", right_shift},
    {"bitwise_right_shift", right_shift},
    {"gcd", gcd},
    {"lcm", lcm},
    {"equal", equal},
    {"not_equal", not_equal},
    {"less", less},
    {"less_equal", less_equal},
    {"greater", greater},
    {"greater_equal", greater_equal},
    {"logical_and", logical_and},
    {"logical_or", logical_or},
    {"logical_xor", logical_xor},
};

/// Calls `function` on the operands, without the GIL.
template <class Function>
auto on_operands(std::initializer_list<Elements> arguments, const Function& function) {
  const std::vector<Operand> operands = operands_of(arguments);
  const WithoutGil released;
  return function(operands);
}

template <class Function>
auto on_tensor(Elements x, const Function& function) {
  return on_operands({x}, [&](const auto& operands) { return function(operands[0].tensor); });
}

Tensor delivered(const char* name, const Tensor& result, const MaybeTensor& out) {
  if (!out) return result;
  assign_result(name, *out, result);
  return *out;
}

Tensor clip(Elements values, std::optional<Elements> low, std::optional<Elements> high) {
  const Tensor x = tensor_of(values);
  const nb::object handle = nb::cast(x);
  const Elements self{handle};
  // x itself stands in for a missing bound.
  return on_operands({self, low.value_or(self), high.value_or(self)}, [&](const auto& bounds) {
    if (low && high) return clamp(x, bounds[1], bounds[2]);
    if (low) return where(x < bounds[1], bounds[1], x);
    return high ? where(x > bounds[2], bounds[2], x) : positive(x);
  });
}

Tensor choose(Elements condition, Elements x, Elements y) {
  const nb::object flags = nb::cast(tensor_of(condition));
  return on_operands({x, y, {flags}},
                     [](const auto& all) { return where(all[2].tensor, all[0], all[1]); });
}

Tensor round_elements(Elements x, int decimals) {
  return on_tensor(x, [&](const Tensor& values) { return round(values, decimals); });
}

void bind_tables(nb::module_& module) {
  for (const auto& row : unary_functions) {
    const auto call = [&row](Elements x, const MaybeTensor& out) {
      return on_tensor(
          x, [&](const Tensor& values) { return delivered(row.name, row.function(values), out); });
    };
    module.def(row.name, call, "x"_a, "out"_a = nb::none());
  }
  for (const auto& row : binary_functions) {
    const auto call = [&row](Elements a, Elements b, const MaybeTensor& out) {
      return on_operands({a, b}, [&](const auto& both) {
        return delivered(row.name, row.function(both[0], both[1]), out);
      });
    };
    module.def(row.name, call, "x1"_a, "x2"_a, "out"_a = nb::none());
  }
  static constexpr Row<std::pair<Tensor, Tensor>(const Tensor&)> splits[] = {{"modf", modf},
                                                                             {"frexp", frexp}};
  for (const auto& row : splits) {
    module.def(row.name, [&row](Elements x) { return on_tensor(x, row.function); }, "x"_a);
  }
}

template <class Result>
void bind_closeness(nb::module_& module, const char* name,
                    Result (*function)(const Operand&, const Operand&, const CloseOptions&)) {
  const auto call = [function](Elements a, Elements b, double rtol, double atol, bool equal_nan) {
    return on_operands({a, b}, [&](const auto& both) {
      return function(both[0], both[1], {rtol, atol, equal_nan});
    });
  };
  module.def(name, call, "a"_a, "b"_a, "rtol"_a = 1e-5, "atol"_a = 1e-8, "equal_nan"_a = false);
}

bool are_equal_arrays(Elements a, Elements b, bool equal_nan) {
  return on_operands({a, b}, [&](const auto& both) {
    if (both[0].tensor.defined() && both[1].tensor.defined()) {
      return array_equal(both[0].tensor, both[1].tensor, equal_nan);
    }
    const Tensor close = isclose(both[0], both[1], {0, 0, equal_nan});
    return close.rank() == 0 && close.item<bool>();
  });
}

Tensor without_nan(Elements x, bool copy, double nan, std::optional<double> posinf,
                   std::optional<double> neginf) {
  return on_tensor(x, [&](const Tensor& values) {
    return delivered("nan_to_num", nan_to_num(values, {nan, posinf, neginf}),
                     copy ? MaybeTensor() : values);
  });
}

const Family elementwise_family("ops", [](nb::module_& module) {
  bind_tables(module);
  bind_closeness(module, "isclose", isclose);
  bind_closeness(module, "allclose", allclose);
  module.def("array_equal", are_equal_arrays, "a1"_a, "a2"_a, "equal_nan"_a = false);
  const auto divide_whole = [](Elements a, Elements b) {
    return on_operands({a, b}, [](const auto& both) { return divmod(both[0], both[1]); });
  };
  module.def("divmod", divide_whole, "x1"_a, "x2"_a);
  for (const char* name : {"round", "around"})
    module.def(name, round_elements, "a"_a, "decimals"_a = 0);
  module.def("nan_to_num", without_nan, "x"_a, "copy"_a = true, "nan"_a = 0.0,
             "posinf"_a = nb::none(), "neginf"_a = nb::none());
  for (const char* name : {"clip", "clamp"}) {
    module.def(name, clip, "x"_a, "min"_a = nb::none(), "max"_a = nb::none());
  }
  const auto fma = [](Elements a, Elements b, Elements c) {
    return on_operands({a, b, c},
                       [](const auto& all) { return multiply_add(all[0], all[1], all[2]); });
  };
  for (const char* name : {"multiply_add", "fma"}) module.def(name, fma, "a"_a, "b"_a, "c"_a);
  module.def("where", choose, "condition"_a, "x"_a, "y"_a);
  module.def("matmul", matmul, "x1"_a, "x2"_a, no_gil);
  module.def("copyto", assign, "dst"_a, "src"_a, no_gil);

  const auto clip_method = [](nb::handle_t<Tensor> self, std::optional<Elements> low,
                              std::optional<Elements> high) { return clip({self}, low, high); };
  tensor_class()
      .def("round", round, "decimals"_a = 0, no_gil)
      .def("clip", clip_method, "min"_a = nb::none(), "max"_a = nb::none());
});

}  // namespace
}  // namespace weft::python

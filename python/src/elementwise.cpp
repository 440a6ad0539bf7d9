// Elementwise functions, and the operators that stand for them.
#include "weft/ops/elementwise.h"

#include "binding.h"
#include "weft/autograd.h"
#include "weft/ops/in_place.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"

namespace weft::python {
namespace {

using BinaryFunction = Tensor(const Operand&, const Operand&);

constexpr Row<Tensor(const Tensor&)> unary_functions[] = {
    {"negative", negative}, {"abs", abs},     {"absolute", abs},      {"sign", sign},
    {"square", square},     {"floor", floor}, {"sqrt", sqrt},         {"rsqrt", rsqrt},
    {"exp", exp},           {"log", log},     {"sin", sin},           {"cos", cos},
    {"tanh", tanh},         {"erf", erf},     {"isfinite", isfinite},
};

constexpr Row<BinaryFunction> binary_functions[] = {
    {"add", add},
    {"subtract", subtract},
    {"multiply", multiply},
    {"divide", divide},
    {"power", pow},
    {"maximum", maximum},
    {"minimum", minimum},
    {"equal", equal},
    {"not_equal", not_equal},
    {"less", less},
    {"less_equal", less_equal},
    {"greater", greater},
    {"greater_equal", greater_equal},
};

Tensor matrix_product(const Operand& a, const Operand& b) {
  if (!a.tensor.defined() || !b.tensor.defined()) fail<ShapeError>("@", "a number has no axes");
  return matmul(a.tensor, b.tensor);
}

template <BinaryFunction* function>
Tensor of_masks(const Operand& a, const Operand& b) {
  for (const Tensor& mask : {a.tensor, b.tensor}) {
    if (!mask.defined() || mask.dtype() != DType::boolean) {
      fail<UnsupportedError>("operator", "&, |, ^ and ~ take boolean tensors alone");
    }
  }
  return function(a, b);
}

template <BinaryFunction* function>
void assign_result(const Tensor& x, const Operand& other) {
  const Tensor result = function(x, other);
  if (is_floating(result.dtype()) && !is_floating(x.dtype())) {
    fail<ArgumentError>("operator", "a result of {} does not fit a destination of {}",
                        result.dtype(), x.dtype());
  }
  assign(x, result);
}

struct Operator {
  const char* name;
  BinaryFunction* function;
  void (*in_place)(const Tensor&, const Operand&);
};

constexpr Operator arithmetic_operators[] = {
    {"add", add, operator+= },
     {"sub", subtract, operator-= },
      {"mul", multiply, operator*= },
       {
           "truediv",
           divide,
           operator/= },
           {"pow", pow, assign_result<pow>},
           {"matmul", matrix_product, assign_result<matrix_product>},
           {"and", of_masks<minimum>, assign_result<of_masks<minimum>>},
           {"or", of_masks<maximum>, assign_result<of_masks<maximum>>},
           {"xor", of_masks<not_equal>, assign_result<of_masks<not_equal>>},
      };

constexpr Row<BinaryFunction> comparison_operators[] = {
    {"eq", equal},      {"ne", not_equal}, {"lt", less},
    {"le", less_equal}, {"gt", greater},   {"ge", greater_equal},
};

// Autograd does not follow changes in place, so `loss += term` must make a new tensor. A leaf that
// collects a gradient is left for the library to refuse.
bool must_record(const Tensor& x, const Operand& other) {
  if (!GradMode::is_enabled()) return false;
  if (requires_grad(x)) return !is_leaf(x);
  return other.tensor.defined() && requires_grad(other.tensor);
}

void bind_operators() {
  nb::class_<Tensor> type = tensor_class();
  const auto bind = [&](const std::string& name, BinaryFunction* function, bool reflected) {
    type.def(
        name.c_str(),
        [function, reflected](const Tensor& x, const Operand& other) {
          return reflected ? function(other, x) : function(x, other);
        },
        nb::is_operator(), no_gil);
  };
  for (const auto& [name, function] : comparison_operators) {
    bind(message("__{}__", name), function, false);
  }
  for (const Operator& row : arithmetic_operators) {
    bind(message("__{}__", row.name), row.function, false);
    bind(message("__r{}__", row.name), row.function, true);
    const auto update = [&row](nb::handle_t<Tensor> self, const Operand& other) {
      const auto x = nb::cast<Tensor>(self);
      MaybeTensor recorded;
      if (const WithoutGil released; must_record(x, other)) {
        recorded = row.function(x, other);
      } else {
        row.in_place(x, other);
      }
      return recorded ? nb::cast(*recorded) : nb::borrow(self);
    };
    const std::string name = message("__i{}__", row.name);
    const std::string signature =
        message("def {}(self, other: Tensor | weft._dtype.HostValue, /) -> Tensor", name);
    type.def(name.c_str(), update, nb::is_operator(), nb::sig(signature.c_str()));
  }
  constexpr Row<Tensor(const Tensor&)> unary_operators[] = {
      {"__neg__", negative},
      {"__pos__", clone},
      {"__abs__", abs},
      {"__invert__", [](const Tensor& x) { return of_masks<less>(x, x == x); }},
  };
  for (const auto& [name, function] : unary_operators) type.def(name, function, no_gil);
}

Tensor clip(const Tensor& x, const std::optional<Operand>& low,
            const std::optional<Operand>& high) {
  if (low && high) return clamp(x, *low, *high);
  if (low) return where(x < *low, *low, x);
  return high ? where(x > *high, *high, x) : clone(x);
}

const Family elementwise_family("ops", [](nb::module_& module) {
  for (const auto& [name, function] : unary_functions) module.def(name, function, "x"_a, no_gil);
  for (const auto& [name, function] : binary_functions) {
    module.def(name, function, "x1"_a, "x2"_a, no_gil);
  }
  module.def("clip", clip, "x"_a, "min"_a = nb::none(), "max"_a = nb::none(), no_gil);
  module.def("multiply_add", multiply_add, "a"_a, "b"_a, "c"_a, no_gil);
  module.def("where", where, "condition"_a, "x"_a, "y"_a, no_gil);
  module.def("matmul", matmul, "x1"_a, "x2"_a, no_gil);
  module.def("copyto", assign, "dst"_a, "src"_a, no_gil);
  bind_operators();
});

}  // namespace
}  // namespace weft::python

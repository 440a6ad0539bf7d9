// Python's operators on tensors.
#include "operands.h"
#include "weft/autograd.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/in_place.h"
#include "weft/ops/linear.h"

namespace weft::python {
namespace {

using OperatorFunction = Tensor(const Operand&, const Operand&);

Tensor matrix_product(const Operand& a, const Operand& b) {
  if (!a.tensor.defined() || !b.tensor.defined()) fail<ShapeError>("@", "a number has no axes");
  return matmul(a.tensor, b.tensor);
}

struct Operator {
  const char* name;
  OperatorFunction* function;
  /// Where it is null, the function's result is assigned.
  void (*in_place)(const Tensor&, const Operand&) = nullptr;
};

// clang-format off
constexpr Operator arithmetic_operators[] = {
    {"add", add, operator+=},      {"sub", subtract, operator-=},
    {"mul", multiply, operator*=}, {"truediv", divide, operator/=},
    {"floordiv", floor_divide},    {"mod", remainder},
    {"pow", pow},                  {"matmul", matrix_product},
    {"lshift", left_shift},        {"rshift", right_shift},
    {"and", bitwise_and},          {"or", bitwise_or},
    {"xor", bitwise_xor},
};
// clang-format on

constexpr Row<OperatorFunction> comparison_operators[] = {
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

template <class Result>
void bind_operator(const std::string& name, Result (*function)(const Operand&, const Operand&),
                   bool reflected) {
  const auto call = [function, reflected](nb::handle_t<Tensor> self, Elements other) {
    const std::vector<Operand> operands = operands_of({{self}, other});
    const WithoutGil released;
    return function(operands[reflected ? 1 : 0], operands[reflected ? 0 : 1]);
  };
  tensor_class().def(message("__{}{}__", reflected ? "r" : "", name).c_str(), call,
                     nb::is_operator());
}

void bind_update(const Operator& row) {
  const auto update = [&row](nb::handle_t<Tensor> self, Elements argument) {
    const std::vector<Operand> operands = operands_of({{self}, argument});
    const Tensor& x = operands[0].tensor;
    const Operand& other = operands[1];
    MaybeTensor recorded;
    if (const WithoutGil released; must_record(x, other)) {
      recorded = row.function(x, other);
    } else if (row.in_place != nullptr) {
      row.in_place(x, other);
    } else {
      assign_result("operator", x, row.function(x, other));
    }
    return recorded ? nb::cast(*recorded) : nb::borrow(self);
  };
  const std::string name = message("__i{}__", row.name);
  const std::string signature =
      message("def {}(self, other: {}, /) -> Tensor", name, Conversion<Elements>::name.text);
  tensor_class().def(name.c_str(), update, nb::is_operator(), nb::sig(signature.c_str()));
}

const Family operators_family("ops", [](nb::module_& /*module*/) {
  for (const auto& [name, function] : comparison_operators) bind_operator(name, function, false);
  for (const bool reflected : {false, true}) {
    for (const Operator& row : arithmetic_operators)
      bind_operator(row.name, row.function, reflected);
    bind_operator("divmod", divmod, reflected);
  }
  for (const Operator& row : arithmetic_operators) bind_update(row);

  constexpr Row<Tensor(const Tensor&)> unary_operators[] = {
      {"__neg__", negative},
      {"__pos__", positive},
      {"__abs__", abs},
      {"__invert__", bitwise_not},
  };
  nb::class_<Tensor> type = tensor_class();
  for (const auto& [name, function] : unary_operators) type.def(name, function, no_gil);
  type.def("__round__", round, "ndigits"_a = 0, no_gil);
});

}  // namespace
}  // namespace weft::python

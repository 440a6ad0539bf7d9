#include "core/formulas.h"

#include "core/fail.h"

namespace weft {

const FormulaInfo& formula_info(Formula formula) {
#define WEFT_QUOTE(...) #__VA_ARGS__
#define WEFT_ROW(name, operands, domain, ...) \
  {#name, operands, FormulaDomain::domain, WEFT_QUOTE(__VA_ARGS__)},
  static constexpr FormulaInfo table[] = {WEFT_FORMULAS(WEFT_ROW)};
#undef WEFT_ROW
#undef WEFT_QUOTE
  return table[static_cast<int>(formula)];
}

Formula activation_formula(Activation activation) {
  switch (activation) {
    case Activation::none:
      return Formula::copy;
    case Activation::relu:
      return Formula::relu;
    case Activation::gelu:
      return Formula::gelu;
    case Activation::gelu_tanh:
      return Formula::gelu_tanh;
    case Activation::silu:
      return Formula::silu;
  }
  fail<ArgumentError>("activation", "no activation has the number {}",
                      static_cast<int>(activation));
}

Formula activation_backward_formula(Activation activation) {
  switch (activation) {
    case Activation::relu:
      return Formula::relu_backward;
    case Activation::gelu:
      return Formula::gelu_backward;
    case Activation::gelu_tanh:
      return Formula::gelu_tanh_backward;
    case Activation::silu:
      return Formula::silu_backward;
    case Activation::none:
      break;
  }
  fail<ArgumentError>("activation", "a backward formula needs an activation");
}

}  // namespace weft

#include "core/complex_formulas.h"

#include "core/fail.h"

namespace weft {

std::optional<DType> complex_compute(Formula formula, std::span<const Operand> inputs,
                                     DType compute, DType out) {
  bool found = is_complex(compute) || is_complex(out);
  for (const Operand& input : inputs) {
    found |= input.tensor.defined() ? is_complex(input.tensor.dtype()) : input.is_complex;
  }
  if (!found) return std::nullopt;
  const DType dtype = complex_dtype(promote(compute, out));
#define WEFT_ROW(name, ...) Formula::name,
  for (const Formula known : {WEFT_COMPLEX_FORMULAS(WEFT_ROW)}) {
    if (known == formula) return dtype;
  }
#undef WEFT_ROW
  fail<UnsupportedError>(formula_info(formula).name, "it does not work on {}, which is complex",
                         dtype);
}

}  // namespace weft

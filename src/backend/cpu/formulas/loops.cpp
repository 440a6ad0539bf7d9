#include "backend/cpu/formulas/loops.h"

#include "backend/cpu/primitives.h"
#include "core/fail.h"

namespace weft::cpu {

template <class T>
FormulaLoop<T> fastest_formula(Formula formula) {
  simd_primitives();  // reads WEFT_CPU_SIMD
  if (const FormulaLoop<T> loop = dispatched_formula<T>(formula)) return loop;
  fail<UnsupportedError>(formula_info(formula).name, "needs {} dtype, not {}",
                         std::is_integral_v<T> ? "a floating" : "an integer", dtype_of<T>());
}

template FormulaLoop<float> fastest_formula(Formula);
template FormulaLoop<double> fastest_formula(Formula);
template FormulaLoop<int32_t> fastest_formula(Formula);
template FormulaLoop<uint32_t> fastest_formula(Formula);
template FormulaLoop<int64_t> fastest_formula(Formula);
template FormulaLoop<uint64_t> fastest_formula(Formula);

}  // namespace weft::cpu

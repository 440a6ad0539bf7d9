// The table of formulas as vector loops. This folder includes little else, since it compiles
// slowly.
#pragma once

#include <cstdint>

#include "core/formulas.h"

namespace weft::cpu {

/// out[i] = formula(a[i], b[i], c[i]). Unused operands may be null, and any may be `out`.
template <class T>
using FormulaLoop = void (*)(const T* a, const T* b, const T* c, T* out, int64_t n);

/// For f32, f64 and integers of 32 and 64 bits. Throws UnsupportedError outside its domain.
template <class T>
FormulaLoop<T> fastest_formula(Formula formula);

/// The same, but null outside the domain, and unaware of WEFT_CPU_SIMD until that has been read.
template <class T>
FormulaLoop<T> dispatched_formula(Formula formula);

}  // namespace weft::cpu

// Complex elements, for elementwise formulas. T is float or double.
#pragma once

#include <complex>

#include "backend/cpu/primitives.h"

namespace weft::cpu {

/// As in convert.h, from any dtype.
template <class T>
void load_into(const Line& source, int64_t count, std::complex<T>* values);
/// Of at most chunk_size values. A real destination takes their real parts, and a boolean one
/// whether they are not zero.
template <class T>
void store(const std::complex<T>* values, int64_t count, const Line& destination);

/// For a formula that has a row in core/complex_formulas.h.
template <class T>
FormulaLoop<std::complex<T>> complex_formula(Formula formula);

}  // namespace weft::cpu

// The table of formulas as plain loops, for f64 and integers.
#include <cmath>
#include <type_traits>

#include "backend/cpu/primitives.h"
#include "core/fail.h"

namespace weft::cpu {
namespace {

using std::cos, std::erf, std::exp, std::expm1, std::floor, std::log, std::log1p, std::sin;
using std::sqrt;

template <class T>
T select(T if_false, T if_true, bool condition) {
  return condition ? if_true : if_false;
}

template <class T>
T abs(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(x);
  } else {
    return x > 0 || std::is_unsigned_v<T> ? x : T(0 - static_cast<std::make_unsigned_t<T>>(x));
  }
}

// clang-format off
template <class T> T max(T a, T b) { return a < b ? b : a; }
template <class T> T precise_tanh(T x) { return std::tanh(x); }
template <class T> T power(T a, T b) { return std::pow(a, b); }
template <class T> T logistic(T x) { return 1 / (1 + std::exp(-x)); }
template <class T> bool is_nan(T x) { return std::isnan(x); }
template <class T> bool is_finite(T x) { return std::isfinite(x); }
// clang-format on

// Signed overflow is undefined in C++; the unsigned loops give the same bits, and wrap.
bool may_overflow(Formula formula) {
  return formula == Formula::negative || formula == Formula::square || formula == Formula::add ||
         formula == Formula::subtract || formula == Formula::multiply ||
         formula == Formula::multiply_add;
}

#define WEFT_ROW(name, operands, domain, ...)                                           \
  struct name##_row {                                                                   \
    static constexpr int operand_count = operands;                                      \
    static constexpr bool takes_integers = FormulaDomain::domain == FormulaDomain::any; \
    template <class T>                                                                  \
    static T evaluate(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) {                \
      return __VA_ARGS__;                                                               \
    }                                                                                   \
  };
WEFT_FORMULAS(WEFT_ROW)
#undef WEFT_ROW

// Computes in Number, which has T's width.
template <class Row, class T, class Number>
void loop(const T* a, const T* b, const T* c, T* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i) {
    out[i] = Row::template evaluate<Number>(a[i], Row::operand_count > 1 ? b[i] : 0,
                                            Row::operand_count > 2 ? c[i] : 0);
  }
}

template <class Row, class T>
FormulaLoop<T> loop_for(Formula formula) {
  if constexpr (std::is_floating_point_v<T>) {
    return loop<Row, T, T>;
  } else if constexpr (Row::takes_integers) {
    return may_overflow(formula) ? loop<Row, T, std::make_unsigned_t<T>> : loop<Row, T, T>;
  } else {
    fail<UnsupportedError>(formula_info(formula).name, "needs a floating dtype, not {}",
                           dtype_of<T>());
  }
}

}  // namespace

template <class T>
FormulaLoop<T> scalar_formula(Formula formula) {
#define WEFT_ROW(name, ...) loop_for<name##_row, T>,
  static constexpr FormulaLoop<T> (*choosers[])(Formula) = {WEFT_FORMULAS(WEFT_ROW)};
#undef WEFT_ROW
  return choosers[static_cast<int>(formula)](formula);
}

template FormulaLoop<double> scalar_formula(Formula);
template FormulaLoop<int32_t> scalar_formula(Formula);
template FormulaLoop<uint32_t> scalar_formula(Formula);
template FormulaLoop<int64_t> scalar_formula(Formula);
template FormulaLoop<uint64_t> scalar_formula(Formula);

}  // namespace weft::cpu

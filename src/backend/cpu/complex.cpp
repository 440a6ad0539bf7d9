#include "backend/cpu/complex.h"

#include <cmath>
#include <cstring>

#include "backend/cpu/convert.h"
#include "backend/cpu/thread_pool.h"
#include "core/complex_formulas.h"

namespace weft::cpu {
namespace {

/// The language of the table, and its rows.
template <class T>
struct ComplexRows {
  struct C {
    C(T real_part, T imaginary_part) : x(real_part), y(imaginary_part) {}
    C operator+(C other) const { return {x + other.x, y + other.y}; }
    C operator-(C other) const { return {x - other.x, y - other.y}; }
    C operator*(T factor) const { return {x * factor, y * factor}; }
    C operator/(T divisor) const { return {x / divisor, y / divisor}; }
    T x, y;
  };
  using let = const T;
  using var = C;

  static T select(T if_false, T if_true, bool condition) { return condition ? if_true : if_false; }
  static T negated(T x) { return -x; }
  static T min(T x, T y) { return x < y ? x : y; }
  static T larger(T x, T y) { return x > y || std::isnan(x) ? x : y; }
  static T with_sign_of(T x, T y) { return std::copysign(x, y); }
  static T precise_atan2(T y, T x) { return std::atan2(y, x); }
  static T hypotenuse(T x, T y) {
    if (sizeof(T) == sizeof(double) || std::isinf(x) || std::isinf(y)) return std::hypot(x, y);
    return static_cast<T>(std::sqrt(double{x} * x + double{y} * y));
  }
#define WEFT_STANDARD(name, standard) \
  static auto name(T x) { return std::standard(x); }
  WEFT_STANDARD(abs, abs)
  WEFT_STANDARD(sqrt, sqrt)
  WEFT_STANDARD(floor, floor)
  WEFT_STANDARD(round, rint)
  WEFT_STANDARD(expm1, expm1)
  WEFT_STANDARD(log1p, log1p)
  WEFT_STANDARD(precise_exp, exp)
  WEFT_STANDARD(precise_log, log)
  WEFT_STANDARD(precise_sin, sin)
  WEFT_STANDARD(precise_cos, cos)
  WEFT_STANDARD(precise_sinh, sinh)
  WEFT_STANDARD(precise_cosh, cosh)
  WEFT_STANDARD(precise_asinh, asinh)
  WEFT_STANDARD(is_nan, isnan)
  WEFT_STANDARD(is_infinite, isinf)
  WEFT_STANDARD(is_finite, isfinite)
#undef WEFT_STANDARD

#define WEFT_HELPER(name, ...) \
  static T name(T x, T y) { __VA_ARGS__ }
  WEFT_COMPLEX_HELPERS(WEFT_HELPER)
#undef WEFT_HELPER

#define WEFT_ROW(name, operands, ...)                                                          \
  static C complex_##name(C a, [[maybe_unused]] C b = {0, 0}, [[maybe_unused]] C c = {0, 0}) { \
    __VA_ARGS__                                                                                \
  }
  WEFT_COMPLEX_FORMULAS(WEFT_ROW)
#undef WEFT_ROW

  template <C (*row)(C, C, C), int operands>
  static void loop(const std::complex<T>* a, const std::complex<T>* b, const std::complex<T>* c,
                   std::complex<T>* out, int64_t n) {
    const auto pair = [](const std::complex<T>& z) { return C(z.real(), z.imag()); };
    for (int64_t i = 0; i < n; ++i) {
      const C z = row(pair(a[i]), pair((operands > 1 ? b : a)[i]), pair((operands > 2 ? c : a)[i]));
      out[i] = {z.x, z.y};
    }
  }
};

template <class From, class To>
void convert_pairs(const Line& source, int64_t count, const Line& destination) {
  for (int64_t i = 0; i < count; ++i) {
    From stored[2];  // a tensor in a mapped file need not be aligned
    std::memcpy(stored, source.data + i * source.stride * sizeof stored, sizeof stored);
    destination.as<std::complex<To>>()[i * destination.stride] = {static_cast<To>(stored[0]),
                                                                  static_cast<To>(stored[1])};
  }
}

}  // namespace

template <class T>
void load_into(const Line& source, int64_t count, std::complex<T>* values) {
  if (source.dtype == DType::c64) return convert_pairs<float, T>(source, count, line_of(values));
  if (source.dtype == DType::c128) return convert_pairs<double, T>(source, count, line_of(values));
  T* const parts = reinterpret_cast<T*>(values);
  load_into(source, count, parts);
  for (int64_t i = count - 1; i >= 0; --i) values[i] = parts[i];
}

template <class T>
void store(const std::complex<T>* values, int64_t count, const Line& destination) {
  const Line source = line_of(values);
  if (source.data == destination.data) return;
  if (destination.dtype == DType::c64) return convert_pairs<T, float>(source, count, destination);
  if (destination.dtype == DType::c128) return convert_pairs<T, double>(source, count, destination);
  const bool tests = destination.dtype == DType::boolean;
  T parts[chunk_size];
  for (int64_t i = 0; i < count; ++i) parts[i] = tests ? T(values[i] != T(0)) : values[i].real();
  store(parts, count, destination);
}

template <class T>
FormulaLoop<std::complex<T>> complex_formula(Formula formula) {
  using Rows = ComplexRows<T>;
#define WEFT_ROW(name, operands, ...) \
  if (formula == Formula::name) return Rows::template loop<Rows::complex_##name, operands>;
  WEFT_COMPLEX_FORMULAS(WEFT_ROW)
#undef WEFT_ROW
  return nullptr;
}

template void load_into(const Line&, int64_t, std::complex<float>*);
template void load_into(const Line&, int64_t, std::complex<double>*);
template void store(const std::complex<float>*, int64_t, const Line&);
template void store(const std::complex<double>*, int64_t, const Line&);
template FormulaLoop<std::complex<float>> complex_formula(Formula);
template FormulaLoop<std::complex<double>> complex_formula(Formula);

}  // namespace weft::cpu

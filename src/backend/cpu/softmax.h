#pragma once

#include <limits>

#include "backend/cpu/primitives.h"

namespace weft::cpu {

template <class T>
constexpr T minus_infinity = -std::numeric_limits<T>::infinity();

/// out = exp(x - peak), the softmax before its division by the sum. A row of nothing but -inf gives
/// zeros, with a peak of 0 and a sum of 1, so that callers need no special case.
template <class T>
Exponentials<T> exponentiate(const T* x, T* out, int64_t n) {
  const Primitives<T>& math = primitives<T>();
  const T largest = n > 0 ? math.max(x, n) : minus_infinity<T>;
  const T peak = largest == minus_infinity<T> ? 0 : largest;
  const T sum = math.exp_sum(x, -peak, out, n);
  return {peak, sum == 0 ? 1 : sum};
}

}  // namespace weft::cpu

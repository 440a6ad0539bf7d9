// The inner loops of reductions, in SIMD for every compute type.
#pragma once

#include <cmath>
#include <type_traits>

#include "backend/cpu/layout.h"

namespace weft::cpu {

/// Integers wrap. NaN wins a max or min.
enum class Folding { sum, product, max, min };

template <class T>
T fold_pair(Folding fold, T a, T b) {
  using Wrapping = std::conditional_t<std::is_floating_point_v<T>, T, uint64_t>;
  if (fold == Folding::sum) return static_cast<T>(Wrapping(a) + Wrapping(b));
  if (fold == Folding::product) return static_cast<T>(Wrapping(a) * Wrapping(b));
  const T better = (fold == Folding::max ? b > a : b < a) ? b : a;
  return std::isnan(b) ? b : better;
}

template <class T>
struct FoldLoops {
  /// Of n elements, at least one.
  T (*line)(const T* x, int64_t n);
  /// The same for a max or min, in the line's own type. False, with nothing done, unless that is
  /// T or an integer that widens to it, and the line has no gaps.
  bool (*extreme)(const Line& source, int64_t n, T* out);
  /// running[i] = fold(running[i], x[i]).
  void (*row)(const T* x, T* running, int64_t n);
  /// The first place of a value that is there, or of NaN.
  int64_t (*find)(const T* x, int64_t n, T value);
  /// out = x - centres, perhaps squared, where the centres are `centre_step`, 0 or 1, apart.
  void (*deviations)(const T* x, const T* centres, int64_t centre_step, bool squared, T* out,
                     int64_t n);
  /// Converts narrow integers to i32, or most integers to f64. False, with nothing done, for other
  /// lines.
  bool (*widen)(const Line& source, int64_t n, T* out);
};

template <class T>
const FoldLoops<T>& fold_loops(Folding fold);

}  // namespace weft::cpu

#include "backend/cpu/fold_loops.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "backend/cpu/primitives.h"
#include "backend/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/fold_loops_simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>  // includes this file again for each target
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE::folds {

namespace hn = hwy::HWY_NAMESPACE;

template <Folding fold, class V>
HWY_INLINE V fold_vectors(V a, V b) {
  if constexpr (fold == Folding::sum) {
    return hn::Add(a, b);
  } else if constexpr (fold == Folding::product) {
    return hn::Mul(a, b);
  } else if constexpr (std::is_floating_point_v<hn::TFromV<V>>) {
    const auto wins = fold == Folding::max ? hn::Gt(b, a) : hn::Lt(b, a);
    return hn::IfThenElse(hn::Or(wins, hn::IsNaN(b)), b, a);
  } else {
    return fold == Folding::max ? hn::Max(a, b) : hn::Min(a, b);
  }
}

/// Not every target multiplies wide integers in vectors.
template <Folding fold, class T>
constexpr bool in_vectors = fold != Folding::product || std::is_floating_point_v<T>;

template <Folding fold, class T>
T line(const T* x, int64_t n) {
  const hn::ScalableTag<T> d;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
  T total = x[0];
  int64_t i = 1;
  if constexpr (in_vectors<fold, T>) {
    if (n >= 2 * lanes) {
      auto a = hn::LoadU(d, x);
      auto b = hn::LoadU(d, x + lanes);
      for (i = 2 * lanes; i + 4 * lanes <= n; i += 4 * lanes) {
        // The processor's own prefetcher stops at the end of each page.
        for (size_t ahead = 0; ahead < 4 * lanes * sizeof(T); ahead += 64) {
          hwy::Prefetch(reinterpret_cast<const char*>(x + i) + 4096 + ahead);
        }
        a = fold_vectors<fold>(
            a, fold_vectors<fold>(hn::LoadU(d, x + i), hn::LoadU(d, x + i + lanes)));
        b = fold_vectors<fold>(b, fold_vectors<fold>(hn::LoadU(d, x + i + 2 * lanes),
                                                     hn::LoadU(d, x + i + 3 * lanes)));
      }
      for (; i + lanes <= n; i += lanes) a = fold_vectors<fold>(a, hn::LoadU(d, x + i));
      // Each step folds the upper half of what is left onto the lower.
      T held[lanes];
      hn::StoreU(fold_vectors<fold>(a, b), d, held);
      for (int64_t half = lanes / 2; half > 0; half /= 2) {
        for (int64_t j = 0; j < half; ++j) held[j] = fold_pair(fold, held[j], held[j + half]);
      }
      total = held[0];
    }
  }
  for (; i < n; ++i) total = fold_pair(fold, total, x[i]);
  return total;
}

template <Folding fold, class Stored, class T>
bool extreme_of(const Line& source, int64_t n, T* out) {
  if (!source.is_array_of<Stored>()) return false;
  if constexpr (std::is_same_v<Stored, bool>) {
    *out = line<fold>(source.as<uint8_t>(), n) != 0 ? 1 : 0;
  } else {
    *out = line<fold>(source.as<Stored>(), n);  // NOLINT(bugprone-signed-char-misuse)
  }
  return true;
}

template <Folding fold, class T>
bool extreme([[maybe_unused]] const Line& source, [[maybe_unused]] int64_t n,
             [[maybe_unused]] T* out) {
  if constexpr (fold != Folding::max && fold != Folding::min) {
    return false;
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return extreme_of<fold, T>(source, n, out) || extreme_of<fold, bool>(source, n, out) ||
           extreme_of<fold, uint8_t>(source, n, out) || extreme_of<fold, int8_t>(source, n, out) ||
           extreme_of<fold, uint16_t>(source, n, out) || extreme_of<fold, int16_t>(source, n, out);
  } else {
    return extreme_of<fold, T>(source, n, out);
  }
}

template <Folding fold, class T>
void row(const T* x, T* running, int64_t n) {
  const hn::ScalableTag<T> d;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
  int64_t i = 0;
  if constexpr (in_vectors<fold, T>) {
    for (; i + lanes <= n; i += lanes) {
      hn::StoreU(fold_vectors<fold>(hn::LoadU(d, running + i), hn::LoadU(d, x + i)), d,
                 running + i);
    }
  }
  for (; i < n; ++i) running[i] = fold_pair(fold, running[i], x[i]);
}

template <class T>
int64_t find(const T* x, int64_t n, T value) {
  const hn::ScalableTag<T> d;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
  int64_t i = 0;
  for (; i + lanes <= n; i += lanes) {
    const auto v = hn::LoadU(d, x + i);
    auto found = hn::Eq(v, hn::Set(d, value));
    if constexpr (std::is_floating_point_v<T>) found = hn::Or(found, hn::IsNaN(v));
    if (!hn::AllFalse(d, found)) return i + hn::FindFirstTrue(d, found);
  }
  while (i + 1 < n && x[i] != value && !std::isnan(x[i])) ++i;
  return std::min(i, n - 1);
}

template <class T>
void deviations(const T* x, const T* centres, int64_t centre_step, bool squared, T* out,
                int64_t n) {
  int64_t i = 0;
  if constexpr (std::is_floating_point_v<T>) {
    const hn::ScalableTag<T> d;
    constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
    const auto first = hn::Set(d, centres[0]);
    for (; i + lanes <= n; i += lanes) {
      const auto v =
          hn::Sub(hn::LoadU(d, x + i), centre_step == 0 ? first : hn::LoadU(d, centres + i));
      hn::StoreU(squared ? hn::Mul(v, v) : v, d, out + i);
    }
  }
  for (; i < n; ++i) {
    const T v = x[i] - centres[i * centre_step];
    out[i] = squared ? fold_pair(Folding::product, v, v) : v;
  }
}

template <class Narrow, class T>
bool promote_line(const Line& source, int64_t n, T* out) {
  if (!source.is_array_of<Narrow>()) return false;
  using Stored = std::conditional_t<std::is_same_v<Narrow, bool>, uint8_t, Narrow>;
  const hn::ScalableTag<T> d;
  const hn::Rebind<Stored, decltype(d)> narrow;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
  const Stored* const x = source.as<Stored>();
  int64_t i = 0;
  for (; i + lanes <= n; i += lanes) {
    const auto stored = hn::LoadU(narrow, x + i);
    if constexpr (sizeof(Stored) == 8) {
      hn::StoreU(hn::ConvertTo(d, stored), d, out + i);
    } else if constexpr (sizeof(Stored) == 4) {
      hn::StoreU(hn::PromoteTo(d, stored), d, out + i);
    } else {
      const hn::Rebind<int32_t, decltype(d)> words;
      auto v = hn::PromoteTo(words, stored);
      if constexpr (std::is_same_v<Narrow, bool>) v = hn::Min(v, hn::Set(words, 1));
      if constexpr (std::is_same_v<T, double>) {
        hn::StoreU(hn::PromoteTo(d, v), d, out + i);
      } else {
        hn::StoreU(v, d, out + i);
      }
    }
  }
  for (; i < n; ++i)
    out[i] = static_cast<T>(static_cast<Narrow>(x[i]));  // NOLINT(bugprone-signed-char-misuse)
  return true;
}

template <class T>
bool widen([[maybe_unused]] const Line& source, [[maybe_unused]] int64_t n,
           [[maybe_unused]] T* out) {
  if constexpr (std::is_same_v<T, double>) {
    if (promote_line<int32_t>(source, n, out) || promote_line<int64_t>(source, n, out)) return true;
  }
  if constexpr (std::is_same_v<T, int32_t> || std::is_same_v<T, double>) {
    return promote_line<bool>(source, n, out) || promote_line<uint8_t>(source, n, out) ||
           promote_line<int8_t>(source, n, out) || promote_line<uint16_t>(source, n, out) ||
           promote_line<int16_t>(source, n, out);
  } else {
    return false;
  }
}

template <Folding fold, class T>
constexpr FoldLoops<T> loops_of = {line<fold, T>, extreme<fold, T>, row<fold, T>,
                                   find<T>,       deviations<T>,    widen<T>};

template <class T>
constexpr FoldLoops<T> loops_by_fold[] = {loops_of<Folding::sum, T>, loops_of<Folding::product, T>,
                                          loops_of<Folding::max, T>, loops_of<Folding::min, T>};

}  // namespace weft::cpu::HWY_NAMESPACE::folds

namespace weft::cpu::HWY_NAMESPACE {

const void* fold_table(DType dtype) {
  switch (dtype) {
    case DType::f32:
      return folds::loops_by_fold<float>;
    case DType::f64:
      return folds::loops_by_fold<double>;
    case DType::i32:
      return folds::loops_by_fold<int32_t>;
    case DType::u32:
      return folds::loops_by_fold<uint32_t>;
    case DType::i64:
      return folds::loops_by_fold<int64_t>;
    default:
      return folds::loops_by_fold<uint64_t>;
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(fold_table);

template <class T>
const FoldLoops<T>& fold_loops(Folding fold) {
  simd_primitives();  // applies WEFT_CPU_SIMD
  static const auto* const table =
      static_cast<const FoldLoops<T>*>(HWY_DYNAMIC_DISPATCH(fold_table)(dtype_of<T>()));
  return table[static_cast<int>(fold)];
}

template const FoldLoops<float>& fold_loops(Folding);
template const FoldLoops<double>& fold_loops(Folding);
template const FoldLoops<int32_t>& fold_loops(Folding);
template const FoldLoops<uint32_t>& fold_loops(Folding);
template const FoldLoops<int64_t>& fold_loops(Folding);
template const FoldLoops<uint64_t>& fold_loops(Folding);

}  // namespace weft::cpu
#endif

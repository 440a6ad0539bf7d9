#include <algorithm>
#include <tuple>

#include "backend/cpu/formulas/loops.h"
#include "backend/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/formulas/loops_simd.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each target

// These must follow it.
#include <hwy/cache_control.h>

#include "backend/cpu/formulas/arithmetic-inl.h"
#include "backend/cpu/formulas/power-inl.h"
#include "backend/cpu/formulas/trigonometric-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE::formulas {

// Less than a vector goes through `loop` too, padded, so that each formula is compiled once.
template <class L>
HWY_NOINLINE void run_remainder(FormulaLoop<L> loop, int operands, const L* a, const L* b,
                                const L* c, L* out, int64_t start, int64_t count) {
  const L* const sources[] = {a, b, c};
  L padded[3][Lanes<L>::count];
  for (int i = 0; i < operands; ++i) {
    Lanes<L>::load_first(sources[i] + start, count).store(padded[i]);
  }
  loop(padded[0], padded[1], padded[2], padded[0], Lanes<L>::count);
  Lanes<L>::load(padded[0]).store_first(out + start, count);
}

// The processor's own prefetching stops at the end of each page.
HWY_INLINE void prefetch_beyond(const void* place) {
  constexpr uintptr_t lead_bytes = 1536;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array's end
  hwy::Prefetch(reinterpret_cast<const char*>(reinterpret_cast<uintptr_t>(place) + lead_bytes));
}

template <class Row, class L>
void loop(const L* a, const L* b, const L* c, L* out, int64_t n) {
  using T = Lanes<L>;
  int64_t i = 0;
  for (; i + T::count <= n; i += T::count) {
    if constexpr (T::count > 1) {
      prefetch_beyond(a + i);
      prefetch_beyond(out + i);
      if (Row::operands > 1) prefetch_beyond(b + i);
    }
    const T x = T::load(a + i);
    Row::evaluate(x, Row::operands > 1 ? T::load(b + i) : x, Row::operands > 2 ? T::load(c + i) : x)
        .store(out + i);
  }
  if (i < n) run_remainder<L>(loop<Row, L>, Row::operands, a, b, c, out, i, n - i);
}

#define WEFT_ROW(name, operand_count, row_domain, ...)                              \
  struct name##_row {                                                               \
    static constexpr int operands = operand_count;                                  \
    static constexpr FormulaDomain domain = FormulaDomain::row_domain;              \
    template <class T>                                                              \
    static HWY_INLINE T evaluate(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { \
      return __VA_ARGS__;                                                           \
    }                                                                               \
  };
WEFT_FORMULAS(WEFT_ROW)
#undef WEFT_ROW

template <class Row, class... Rows>
constexpr bool is_one_of = (std::is_same_v<Row, Rows> || ...);

template <class Row>
constexpr bool takes_bytes =
    is_one_of<Row, add_row, subtract_row, maximum_row, minimum_row, equal_row, not_equal_row,
              less_row, less_equal_row, bitwise_not_row, bitwise_and_row, bitwise_or_row,
              bitwise_xor_row>;

template <class Row, class L>
constexpr FormulaLoop<L> loop_within_domain() {
  constexpr FormulaDomain foreign = Real<L> ? FormulaDomain::integer : FormulaDomain::real;
  if constexpr (sizeof(L) == 1 ? takes_bytes<Row> : Row::domain != foreign) {
    return loop<Row, L>;
  } else {
    return nullptr;
  }
}

#define WEFT_ROW(name, ...) loop_within_domain<name##_row, L>(),
template <class L>
constexpr FormulaLoop<L> loops[] = {WEFT_FORMULAS(WEFT_ROW)};
#undef WEFT_ROW

}  // namespace weft::cpu::HWY_NAMESPACE::formulas
HWY_AFTER_NAMESPACE();

namespace weft::cpu::HWY_NAMESPACE {

const auto* formula_tables() {
  using formulas::loops;
  static constexpr std::tuple tables = {
      &loops<float>[0],   &loops<double>[0],   &loops<int32_t>[0], &loops<uint32_t>[0],
      &loops<int64_t>[0], &loops<uint64_t>[0], &loops<uint8_t>[0]};
  return &tables;
}

}  // namespace weft::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace weft::cpu {
namespace {

HWY_EXPORT(formula_tables);

}  // namespace

template <class T>
FormulaLoop<T> dispatched_formula(Formula formula) {
  static const auto* const table =
      std::get<const FormulaLoop<T>*>(*HWY_DYNAMIC_DISPATCH(formula_tables)());
  return table[static_cast<int>(formula)];
}

template FormulaLoop<float> dispatched_formula(Formula);
template FormulaLoop<double> dispatched_formula(Formula);
template FormulaLoop<int32_t> dispatched_formula(Formula);
template FormulaLoop<uint32_t> dispatched_formula(Formula);
template FormulaLoop<int64_t> dispatched_formula(Formula);
template FormulaLoop<uint64_t> dispatched_formula(Formula);
template FormulaLoop<uint8_t> dispatched_formula(Formula);

}  // namespace weft::cpu
#endif

// The f32 primitives, compiled for a few instruction sets and chosen at run time.
#include <cstdlib>
#include <string_view>

#include "backend/cpu/prefetch.h"
#include "backend/cpu/primitives.h"
#include "backend/cpu/simd/targets.h"
#include "core/fail.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/dispatch.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each target

#include "backend/cpu/simd/blocks-inl.h"
#include "backend/cpu/simd/packing-inl.h"
#include "backend/cpu/simd/philox-inl.h"
#include "backend/cpu/simd/products-inl.h"
#include "backend/cpu/simd/rows-inl.h"

namespace weft::cpu::HWY_NAMESPACE {

const SimdPrimitives* table() {
  static constexpr SimdPrimitives primitives = {
      {
          .formula = fastest_formula<float>,
          .sum = sum,
          .dot = dot,
          .max = largest,
          .shift_scale = shift_scale,
          .scale_add = scale_add,
          .exp_sum = exp_sum,
          .softmax_gradient = softmax_gradient,
          .exponentiate_padded = exponentiate_padded,
          .normalise = normalise,
          .adamw = adamw,
          .dropout_factors = dropout_factors,
          .multiply = multiply,
          .dot_rows = dot_rows,
          .add_weighted_rows = add_weighted_rows,
          .widen_rows = widen_rows,
          .transpose = transpose,
      },
      narrow,
      expand_blocks,
      block_dot,
      philox_blocks,
      HWY_TARGET == HWY_AVX3              ? "AVX-512"
      : HWY_TARGET == HWY_AVX2            ? "AVX2"
      : (HWY_TARGET & WEFT_ANY_NEON) != 0 ? "NEON"
      : HWY_TARGET == HWY_WASM            ? "WASM SIMD"
                                          : "no SIMD",
  };
  return &primitives;
}

}  // namespace weft::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace weft::cpu {
namespace {

HWY_EXPORT(table);

const SimdPrimitives* choose_table() {
#if !HWY_ARCH_WASM  // which has one target, and not Highway's library
  const char* const setting = std::getenv("WEFT_CPU_SIMD");
  const std::string_view limit = setting != nullptr ? setting : "";
  if (limit == "avx2") {
    hwy::DisableTargets(HWY_AVX3 & ~HWY_STATIC_TARGET);
  } else if (limit == "baseline") {
    hwy::DisableTargets(HWY_TARGETS & ~HWY_STATIC_TARGET);
  } else if (!limit.empty()) {
    warn("WEFT_CPU_SIMD is ignored: it must be avx2 or baseline");
  }
#endif
  return HWY_DYNAMIC_DISPATCH(table)();
}

}  // namespace

const SimdPrimitives& simd_primitives() {
  static const SimdPrimitives* const chosen = choose_table();
  return *chosen;
}

}  // namespace weft::cpu
#endif

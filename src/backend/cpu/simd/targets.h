// The instruction sets that vector code is compiled for. Include it before Highway.
#pragma once

// Each target costs build time. Vectors of no fixed size (SVE, RVV) cannot be held in arrays.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_WASM | HWY_EMU128 | HWY_SCALAR))

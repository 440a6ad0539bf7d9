// The instruction sets that vector code is compiled for. Include it before Highway.
#pragma once

// Since Highway 1.0.4 the next bit is NEON without AES, which is all that a compiler for Arm may
// assume. Older versions have no name for that bit.
#define WEFT_ANY_NEON (HWY_NEON | HWY_NEON << 1)

// Each target costs build time. Vectors of no fixed size (SVE, RVV) cannot be held in arrays.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | WEFT_ANY_NEON | HWY_WASM | HWY_EMU128 | HWY_SCALAR))

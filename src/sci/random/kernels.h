// The kernels of the samplers and of the quasi-random sequences.
#pragma once

#include "sci/kernel.h"
#include "weft/sci/engine.h"

namespace weft::random {

// LAW(name), with the meaning of the parameters a and b.
// clang-format off
#define WEFT_LAWS(LAW)                                     \
  LAW(uniform)                                             \
  LAW(normal)                                              \
  LAW(exponential) /* the standard one */                  \
  LAW(laplace)     /* the standard one */                  \
  LAW(gamma)       /* shape */                             \
  LAW(log_gamma)   /* shape */                             \
  LAW(beta)        /* two shapes */                        \
  LAW(f)           /* halves of the degrees of freedom */  \
  LAW(t)           /* half of the degrees of freedom */    \
  LAW(bernoulli)   /* p */                                 \
  LAW(poisson)     /* rate */                              \
  LAW(binomial)    /* trials, p */                         \
  LAW(integers)    /* lowest, highest */                   \
  LAW(category)    /* see `tree` */                        \
  LAW(bits)
// clang-format on

enum class Law {
#define WEFT_LAW(name) name,
  WEFT_LAWS(WEFT_LAW)
#undef WEFT_LAW
};

/// With a counter, the draw at row-major place i reads the words of the blocks (i, 0), (i, 1) and
/// so on, so it depends on no other. There are at most 2³² draws.
struct Sampler {
  Law law;
  Algorithm algorithm;
  Tensor key;                    // (4) u32, with a counter
  HostStream* stream = nullptr;  // else this, on the CPU
  Operand a = 0;                 // numbers, or (n) of any real dtype
  Operand b = 0;
  /// For `category`: (rows, 2 P), contiguous. Entry 1 is a row's total weight, entry j the sum of
  /// 2 j and 2 j + 1, and category c is entry P + c. Each row gets n / rows consecutive draws.
  Tensor tree;
  /// (n), contiguous, of any real dtype. For `bits` (n, 4) u32, or (n, 1) u64 from a stream.
  Tensor out;

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

}  // namespace weft::random

namespace weft::qmc {

struct Points {
  /// For Sobol (dimensions, 33) u32: the direction numbers, then the shift. For Halton
  /// (dimensions, 65): the base, then the factor and the addend of each digit.
  Tensor table;
  bool halton;
  int64_t first;
  Tensor out;  // (count, dimensions), f32 or f64

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

}  // namespace weft::qmc

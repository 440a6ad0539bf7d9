// The parts of complex numbers. A real tensor counts as having no imaginary part. The gradient at
// a complex z is ∂L/∂Re z + i ∂L/∂Im z, as in PyTorch.
#pragma once

#include "weft/tensor.h"

namespace weft {

/// A view; x itself if it is real.
Tensor real(const Tensor& x);
/// A view; zeros if x is real.
Tensor imag(const Tensor& x);
/// A copy; x itself if it is real.
Tensor conj(const Tensor& x);
/// In radians, from -π to π. Integers give f32.
Tensor angle(const Tensor& x);

/// Both broadcast, and are real. The result is c128 if they meet in f64, else c64.
Tensor complex(const Operand& real_part, const Operand& imaginary_part);
/// magnitude · exp(i radians), with the dtypes of `complex`.
Tensor polar(const Operand& magnitude, const Operand& radians);

/// A view of a complex tensor's parts, along a new last axis of 2.
Tensor view_as_real(const Tensor& x);
/// The reverse, for f32 or f64. A copy unless each pair is adjacent and aligned.
Tensor view_as_complex(const Tensor& parts);

}  // namespace weft

#pragma once

#include "backend/cpu/layout.h"
#include "core/kernel_args.h"

namespace weft::cpu {

/// The norm kernel, in f32 or f64. `out` may be `x`.
template <class T>
void normalise_rows(const Matrix& x, int64_t rows, int64_t n, const RowNorm& norm,
                    const Matrix& out);

}  // namespace weft::cpu

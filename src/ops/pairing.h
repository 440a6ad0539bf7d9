// Backend::semiring_matmul as ops: what integer products, semirings and distances are made from.
#pragma once

#include <string_view>

#include "core/semiring_kernel_args.h"

namespace weft::ops {

/// The value pass on (batch, M, K), (batch, K, N) and optional weights (K), which have one dtype
/// of 32 or 64 bits. NaN in a row or column gives NaN, except that it just differs from everything.
/// Differentiable for floats, without a tensor of all the terms.
Tensor paired_product(std::string_view op, const Pairing& pairing, const Tensor& a, const Tensor& b,
                      const Tensor& weights = {});

/// matmul's result for such batches of integers or booleans.
Tensor integer_product(const Tensor& a, const Tensor& b);

}  // namespace weft::ops

// Norms of real or complex vectors and matrices. Sums of powers are scaled by the largest entry, so
// a norm that its dtype can hold does not overflow or vanish on the way.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "weft/ops/reduce.h"
#include "weft/tensor.h"

namespace weft::linalg {

enum class NamedNorm : uint8_t { frobenius, nuclear };
/// NumPy's `ord`. A matrix takes the names, ±1, ±2 and ±infinity, and a vector any number.
using NormOrder = std::variant<double, NamedNorm>;

/// (Σ |x|^order)^(1 / order). Order 0 counts the entries that are not zero.
Tensor vector_norm(const Tensor& x, double order = 2, const Axes& axes = {}, bool keepdims = false);

/// Over the last two axes. The nuclear norm and ±2 take singular values.
Tensor matrix_norm(const Tensor& a, const NormOrder& order = NamedNorm::frobenius,
                   bool keepdims = false);

/// A vector norm over one axis or a matrix norm over two. With no order and no axes, the 2-norm of
/// all the entries.
Tensor norm(const Tensor& x, const std::optional<NormOrder>& order = {}, const Axes& axes = {},
            bool keepdims = false);

/// ‖a‖ ‖a⁻¹‖, which is infinite for a singular matrix. Only ±2 take one that is not square.
Tensor cond(const Tensor& a, const NormOrder& order = 2.0);

}  // namespace weft::linalg

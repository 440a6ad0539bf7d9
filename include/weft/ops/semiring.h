// Matrix products with another addition and multiplication.
#pragma once

#include "weft/tensor.h"

namespace weft {

/// Each name is the addition, then the multiplication: min_plus gives min over k of a[i,k] +
/// b[k,j].
enum class Semiring { min_plus, max_plus, max_min, min_max, or_and, plus_max };

/// Shapes are as in matmul. or_and gives booleans, and otherwise booleans and integers narrower
/// than 32 bits give i32. An empty sum is the addition's identity: ±infinity for min and max, or an
/// integer's limit. That infinity also absorbs the opposite one. NaN wins. Ties share the gradient.
Tensor semiring_matmul(const Tensor& a, const Tensor& b, Semiring semiring);

}  // namespace weft

// More reductions: products, truth, ranges, and the forms that skip NaN.
#pragma once

#include "weft/ops/reduce.h"

namespace weft {

/// Booleans and integers narrower than 32 bits give i32.
Tensor prod(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
/// Whether any element, or every one, is not zero.
Tensor any(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor all(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
/// max - min.
Tensor ptp(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

// These skip NaN. Nothing but NaN gives a sum of 0, a product of 1, and otherwise NaN.
Tensor nansum(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor nanprod(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor nanmean(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor nanmax(const Tensor& x, const Axes& axes = {}, bool keepdims = false);
Tensor nanmin(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

}  // namespace weft

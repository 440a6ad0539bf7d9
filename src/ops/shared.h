// Pieces that ops of several families are built from.
#pragma once

#include <initializer_list>

#include "autograd/backward.h"
#include "core/backend.h"
#include "core/view.h"
#include "ops/checks.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"

namespace weft::ops {

using autograd::any_tangent;
using autograd::any_tracked;
using autograd::Backward;
using autograd::needs_grad;
using autograd::record;
using autograd::record_linear;
using autograd::Tensors;

/// out = formula(operands), which broadcast to it. Unchecked, and unseen by autograd.
void map_into(const Tensor& out, Formula formula, std::span<const Operand> operands, DType compute);
inline void map_into(const Tensor& out, Formula formula, std::initializer_list<Operand> operands) {
  map_into(out, formula, {operands.begin(), operands.size()}, compute_dtype(out.dtype()));
}

/// Any formula as a checked, differentiable op.
Tensor apply_formula(Formula formula, std::initializer_list<Operand> operands);
/// The dtype that operands meet in; elementwise.h has the rules.
DType common_dtype(std::span<const Operand> operands, FormulaDomain domain);

/// Undoes a broadcast from `shape` by summing. Differentiable.
Tensor sum_to(const Tensor& x, const Shape& shape);

/// A floating x in f32 or f64, so that a composite form rounds no more than its kernel does.
inline Tensor widened(const Tensor& x) { return cast(x, compute_dtype(x.dtype())); }

inline Tensor empty_like(const Tensor& x) {
  return Tensor::empty(x.shape(), x.dtype(), x.device());
}

/// x's shape without its last axis.
inline Shape leading_shape(const Tensor& x) {
  Shape shape = x.shape();
  shape.erase(-1);
  return shape;
}

/// x (…, n) as (rows, n), unseen by autograd; undefined if x is.
inline Tensor as_rows(const Tensor& x) {
  return x.defined() ? view::reshape(x, {leading_shape(x).numel(), x.size(-1)}) : x;
}

}  // namespace weft::ops

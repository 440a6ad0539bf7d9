// Derivatives of a factorisation from its tangent rule alone. The rule is linear in the tangent, so
// reverse mode is the rule's own gradient.
#pragma once

#include "sci/linalg/matrices.h"

namespace weft::linalg::dense {

struct Evaluation {
  Tensor a;
  Tensors results;
  Tensors constants;  // whatever else the rule reads, without derivatives
};

/// The results' tangents, written with ops.
using TangentRule = Tensors (*)(const Evaluation& at, const Tensor& da);

/// The results, tied to `a` if it is tracked.
Tensors with_derivative(std::string_view op, const Evaluation& at, TangentRule rule);

/// Appends the tangent of `rest`, which completes the orthonormal columns q. Any rotation of `rest`
/// would serve as well, so it turns no more than it must.
Tensor complete_tangent(const Tensor& q, const Tensor& dq, const Tensor& rest);

}  // namespace weft::linalg::dense

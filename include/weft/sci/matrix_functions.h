// Functions of square matrices (…, n, n), defective ones included. They are computed on the host,
// on the terms of weft/sci/spectral.h. All but funm are differentiable, to any order.
#pragma once

#include <functional>

#include "weft/sci/error.h"
#include "weft/tensor.h"

namespace weft::linalg {

Tensor expm(const Tensor& a);
Tensor cosm(const Tensor& a);
Tensor sinm(const Tensor& a);

// These three take the principal branch, on which a negative eigenvalue has the angle π. If a real
// matrix has one, the whole result is complex. They throw LinAlgError where a zero eigenvalue
// leaves the function undefined.
Tensor logm(const Tensor& a);
Tensor sqrtm(const Tensor& a);
/// A whole power is a product of a or its inverse.
Tensor fractional_matrix_power(const Tensor& a, double power);

/// Takes each eigenvalue to the sign of its real part, which may be 0.
Tensor signm(const Tensor& a);

/// Takes a c128 vector on the CPU to a vector of as many values.
using ScalarFunction = std::function<Tensor(const Tensor& points)>;

/// The result is real if `a` is, and its own imaginary part is no more than rounding. Derivatives
/// of `function` come from its values around an eigenvalue that is defective, or nearly so. It must
/// be analytic there, or this throws LinAlgError.
Tensor funm(const Tensor& a, const ScalarFunction& function);

}  // namespace weft::linalg

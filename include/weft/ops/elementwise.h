// Operands broadcast, and their dtypes promote. A plain number takes the dtype of the tensor beside
// it, except that a floating one makes an integer tensor f32, as the real functions do. Results at
// zeros, infinities and NaN are NumPy's, and integers wrap.
#pragma once

#include <optional>
#include <utility>

#include "weft/activation.h"
#include "weft/tensor.h"

namespace weft {

// Arithmetic.
Tensor positive(const Tensor& x);
Tensor negative(const Tensor& x);
Tensor abs(const Tensor& x);
/// -1, 0, 1 or NaN.
Tensor sign(const Tensor& x);
Tensor square(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor rsqrt(const Tensor& x);
Tensor cbrt(const Tensor& x);
/// 1 / x: integers give f32.
Tensor reciprocal(const Tensor& x);
Tensor add(const Operand& a, const Operand& b);
Tensor subtract(const Operand& a, const Operand& b);
Tensor multiply(const Operand& a, const Operand& b);
/// True division: integers give f32.
Tensor divide(const Operand& a, const Operand& b);
/// Rounds down. Here and in the two remainders, an integer divided by zero gives 0.
Tensor floor_divide(const Operand& a, const Operand& b);
/// With the sign of b, as Python's % has.
Tensor remainder(const Operand& a, const Operand& b);
/// With the sign of a, as C's has.
Tensor fmod(const Operand& a, const Operand& b);
/// floor_divide and remainder.
std::pair<Tensor, Tensor> divmod(const Operand& a, const Operand& b);
/// Integers give integers. For them a negative exponent is an error if it is a plain number; in a
/// tensor it gives the quotient rounded towards zero.
Tensor pow(const Operand& base, const Operand& exponent);
/// pow in the device's widest floating type: f64 on the CPU, f32 on a GPU.
Tensor float_power(const Operand& base, const Operand& exponent);
Tensor hypot(const Operand& a, const Operand& b);
/// NaN wins. At a tie each side gets half of the gradient.
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);
/// NaN loses.
Tensor fmax(const Operand& a, const Operand& b);
Tensor fmin(const Operand& a, const Operand& b);
/// 0 below zero and 1 above it.
Tensor heaviside(const Operand& x, const Operand& at_zero);
/// minimum(maximum(x, low), high), except that x keeps the whole gradient at a bound.
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high);
/// a * b + c in one pass.
Tensor multiply_add(const Operand& a, const Operand& b, const Operand& c);
/// a where the condition, of any dtype, is not zero; else b.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

// Rounding. Integers keep their dtype, and halves go to the even neighbour.
Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
Tensor trunc(const Tensor& x);
Tensor rint(const Tensor& x);
/// To a multiple of 10^-decimals.
Tensor round(const Tensor& x, int decimals = 0);

// The parts of a floating-point number.
/// The fraction and the whole part, both with x's sign.
std::pair<Tensor, Tensor> modf(const Tensor& x);
/// A fraction of size 0.5 up to 1, and the i32 exponent that ldexp turns it into x with.
std::pair<Tensor, Tensor> frexp(const Tensor& x);
/// x * 2^exponent, for an integer exponent.
Tensor ldexp(const Operand& x, const Operand& exponent);
Tensor copysign(const Operand& size, const Operand& sign);
/// The neighbour of x in its dtype.
Tensor nextafter(const Operand& x, const Operand& towards);
struct NanToNumOptions {
  double nan = 0;
  std::optional<double> posinf;  ///< the dtype's largest number by default
  std::optional<double> neginf;  ///< its lowest
};
Tensor nan_to_num(const Tensor& x, const NanToNumOptions& options = {});

// Exponentials and logarithms.
Tensor exp(const Tensor& x);
Tensor exp2(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log2(const Tensor& x);
Tensor log10(const Tensor& x);
Tensor log1p(const Tensor& x);
/// log(exp(a) + exp(b)), without overflow.
Tensor logaddexp(const Operand& a, const Operand& b);
Tensor logaddexp2(const Operand& a, const Operand& b);

// Trigonometric and hyperbolic functions.
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tan(const Tensor& x);
/// sin(πx) / (πx).
Tensor sinc(const Tensor& x);
Tensor asin(const Tensor& x);
Tensor acos(const Tensor& x);
Tensor atan(const Tensor& x);
Tensor atan2(const Operand& y, const Operand& x);
Tensor deg2rad(const Tensor& x);
Tensor rad2deg(const Tensor& x);
Tensor sinh(const Tensor& x);
Tensor cosh(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor asinh(const Tensor& x);
Tensor acosh(const Tensor& x);
Tensor atanh(const Tensor& x);

// Activations. gated.h has their products.
Tensor erf(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor softplus(const Tensor& x);
Tensor relu(const Tensor& x);
Tensor gelu(const Tensor& x);
Tensor gelu_tanh(const Tensor& x);
/// x * sigmoid(1.702 x).
Tensor gelu_quick(const Tensor& x);
Tensor silu(const Tensor& x);
/// clamp((x + 3) / 6, 0, 1).
Tensor hard_sigmoid(const Tensor& x);
/// x * hard_sigmoid(x).
Tensor hard_swish(const Tensor& x);
/// 1 above zero, else 0.
Tensor step(const Tensor& x);
Tensor leaky_relu(const Tensor& x, double slope = 0.01);
Tensor elu(const Tensor& x, double alpha = 1);
Tensor activate(const Tensor& x, Activation activation);

// For integers and booleans.
Tensor bitwise_not(const Tensor& x);
Tensor bitwise_and(const Operand& a, const Operand& b);
Tensor bitwise_or(const Operand& a, const Operand& b);
Tensor bitwise_xor(const Operand& a, const Operand& b);
/// A count that is negative, or at least the dtype's width, shifts every bit out.
Tensor left_shift(const Operand& x, const Operand& count);
Tensor right_shift(const Operand& x, const Operand& count);
Tensor gcd(const Operand& a, const Operand& b);
Tensor lcm(const Operand& a, const Operand& b);

// These give boolean tensors.
Tensor isfinite(const Tensor& x);
Tensor isnan(const Tensor& x);
Tensor isinf(const Tensor& x);
Tensor isposinf(const Tensor& x);
Tensor isneginf(const Tensor& x);
Tensor signbit(const Tensor& x);
Tensor equal(const Operand& a, const Operand& b);
Tensor not_equal(const Operand& a, const Operand& b);
Tensor less(const Operand& a, const Operand& b);
Tensor less_equal(const Operand& a, const Operand& b);
Tensor greater(const Operand& a, const Operand& b);
Tensor greater_equal(const Operand& a, const Operand& b);
/// Operands of any dtype, which are true unless zero.
Tensor logical_not(const Tensor& x);
Tensor logical_and(const Operand& a, const Operand& b);
Tensor logical_or(const Operand& a, const Operand& b);
Tensor logical_xor(const Operand& a, const Operand& b);

struct CloseOptions {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};
/// |a - b| <= atol + rtol * |b|, or they are the same infinity.
Tensor isclose(const Operand& a, const Operand& b, const CloseOptions& options = {});
/// These two wait for the device.
bool allclose(const Operand& a, const Operand& b, const CloseOptions& options = {});
/// Whether the shapes and the values are the same.
bool array_equal(const Tensor& a, const Tensor& b, bool equal_nan = false);

inline Tensor operator-(const Tensor& x) { return negative(x); }
inline Tensor operator~(const Tensor& x) { return bitwise_not(x); }
inline Tensor operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return subtract(a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return multiply(a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return divide(a, b); }
inline Tensor operator%(const Operand& a, const Operand& b) { return remainder(a, b); }
inline Tensor operator&(const Operand& a, const Operand& b) { return bitwise_and(a, b); }
inline Tensor operator|(const Operand& a, const Operand& b) { return bitwise_or(a, b); }
inline Tensor operator^(const Operand& a, const Operand& b) { return bitwise_xor(a, b); }
inline Tensor operator<<(const Operand& a, const Operand& b) { return left_shift(a, b); }
inline Tensor operator>>(const Operand& a, const Operand& b) { return right_shift(a, b); }
inline Tensor operator==(const Operand& a, const Operand& b) { return equal(a, b); }
inline Tensor operator!=(const Operand& a, const Operand& b) { return not_equal(a, b); }
inline Tensor operator<(const Operand& a, const Operand& b) { return less(a, b); }
inline Tensor operator<=(const Operand& a, const Operand& b) { return less_equal(a, b); }
inline Tensor operator>(const Operand& a, const Operand& b) { return greater(a, b); }
inline Tensor operator>=(const Operand& a, const Operand& b) { return greater_equal(a, b); }

}  // namespace weft

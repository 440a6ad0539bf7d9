#include "ops/slopes.h"

#include <cmath>
#include <numbers>

#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/gated.h"

namespace weft::ops {
namespace {

Tensor pow_base_slope(const Operand& base, const Operand& exponent) {
  if (!exponent.tensor.defined()) {
    if (exponent.number == 0) return zeros_like(base.tensor);
    return exponent.number * pow(base, exponent.number - 1);
  }
  return exponent * pow(base, where(exponent == 0, 1, exponent - 1));
}

// 0 to any positive power is 0, so its slope is too.
Operand log_of_base(const Operand& base) {
  if (!base.tensor.defined()) return base.number == 0 ? 0 : std::log(base.number);
  return log(where(base == 0, 1, base));
}

/// g where `larger` wins, and half of it at a tie.
Tensor winner_share(const Operand& larger, const Operand& smaller, const Tensor& g) {
  return where(larger == smaller, g * 0.5, where(larger < smaller, 0, g));
}

/// The same where NaN loses; `own` is a tensor.
Tensor share_beside_nan(const Tensor& share, const Operand& own, const Operand& other,
                        const Tensor& g) {
  const Tensor kept = where(isnan(own.tensor), 0, share);
  if (other.tensor.defined()) return where(isnan(other.tensor), g, kept);
  return std::isnan(other.number) ? g : kept;
}

/// a - b, which is 0 for equal infinities too.
Tensor lead_over(const Operand& a, const Operand& b) { return where(a == b, 0, a - b); }

/// g * side / length², and 0 at the origin.
Tensor turning_slope(const Tensor& g, const Operand& side, const Tensor& length) {
  const Tensor divisor = where(length == 0, 1, length);
  return g * (side / divisor) / divisor;
}

Tensor sinc_slope(const Tensor& x, const Tensor& y) {
  // The closed form cancels near 0, where its series takes over.
  const Tensor small = abs(x) < (x.dtype() == DType::f64 ? 0.01 : 0.1);
  const Tensor angle = std::numbers::pi * where(small, x, 0);
  const Tensor z = square(angle);
  const Tensor series = angle * (-1.0 / 3 + z * (1.0 / 30 + z * (-1.0 / 840 + z / 45360)));
  return where(small, std::numbers::pi * series,
               (cos(std::numbers::pi * x) - y) / where(small, 1, x));
}

/// g on the sloping part of hard_sigmoid, else 0.
Tensor on_ramp(const Tensor& x, const Tensor& g) { return where(abs(x) < 3, g, 0); }

// gelu_quick(x) is silu(1.702 x) / 1.702.
Tensor times_quick_slope(const Tensor& x, const Tensor& g) {
  return apply_formula(Formula::silu_backward, {1.702 * x, g});
}

Tensor gelu_curvature(const Tensor& x) {
  constexpr double peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return peak * exp(-0.5 * square(x)) * (2 - square(x));
}

/// The second derivative of x * sigmoid(linear * x + cubic * x³).
Tensor gated_curvature(const Tensor& x, double linear, double cubic) {
  const Tensor gate = sigmoid(x * (linear + cubic * square(x)));
  const Tensor rate = linear + 3 * cubic * square(x);
  return gate * (1 - gate) * (2 * rate + 6 * cubic * square(x) + x * square(rate) * (1 - 2 * gate));
}

constexpr double gelu_linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double gelu_cubic = gelu_linear * 0.044715;

constexpr std::array<bool, 4> letters_in(std::string_view expression) {
  const auto has = [&](std::string_view name) { return expression.find(name) != expression.npos; };
  return {has("a()") || has("x()"), has("b()"), has("c()"), has("y()")};
}

/// Names a point's entries. x is a, where that must be a tensor.
struct Letters {
  const FormulaPoint& point;
  const Operand& a() const { return point[0]; }
  const Operand& b() const { return point[1]; }
  const Operand& c() const { return point[2]; }
  const Tensor& x() const { return point[0].tensor; }
  const Tensor& y() const { return point[formula_result].tensor; }
};

// What a slope reads is taken from its text, so the two cannot disagree.
#define SLOPE(...)                                             \
  Slope {                                                      \
    [](const FormulaPoint& point, const Tensor& g) -> Tensor { \
      [[maybe_unused]] const Letters at{point};                \
      return __VA_ARGS__;                                      \
    },                                                         \
        letters_in(#__VA_ARGS__)                               \
  }
#define FLAT SLOPE(zeros_like(g))
#define GATED(name, activation)                                                   \
  {                                                                               \
    Formula::name, {                                                              \
      SLOPE(apply_formula(Formula::activation##_backward, {at.a(), g * at.b()})), \
          SLOPE(name(at.x(), g))                                                  \
    }                                                                             \
  }
#define ACTIVATION(name) SLOPE(apply_formula(Formula::name##_backward, {at.a(), g}))

struct Row {
  Formula formula;
  std::array<Slope, 3> slopes;
};

// clang-format off
constexpr Row rows[] = {
  {Formula::negative,   {SLOPE(-g)}},
  {Formula::abs,        {SLOPE(g * sign(at.x()))}},
  {Formula::copy,       {SLOPE(g)}},
  {Formula::sign,       {FLAT}},
  {Formula::floor,      {FLAT}},
  {Formula::ceil,       {FLAT}},
  {Formula::trunc,      {FLAT}},
  {Formula::rint,       {FLAT}},
  {Formula::round,      {FLAT}},
  {Formula::modf,       {SLOPE(g)}},
  {Formula::frexp,      {SLOPE(ldexp(g, -frexp(at.x()).second))}},
  {Formula::ldexp,      {SLOPE(ldexp(g, at.b()))}},
  {Formula::copysign,   {SLOPE(g * sign(at.x()) * sign(at.y())), FLAT}},
  {Formula::nextafter,  {SLOPE(g), FLAT}},
  {Formula::replace_nan,      {SLOPE(where(isnan(at.x()), 0, g))}},
  {Formula::replace_infinite, {SLOPE(where(isinf(at.x()), 0, g))}},
  {Formula::cbrt,       {SLOPE(g / (3 * square(at.y())))}},
  {Formula::square,     {SLOPE(g * 2 * at.x())}},
  {Formula::sqrt,       {SLOPE(g * 0.5 / at.y())}},
  {Formula::rsqrt,      {SLOPE(g * -0.5 * at.y() * square(at.y()))}},
  {Formula::exp,        {SLOPE(g * at.y())}},
  {Formula::log,        {SLOPE(g / at.x())}},
  {Formula::exp2,       {SLOPE(g * at.y() * std::numbers::ln2)}},
  {Formula::expm1,      {SLOPE(g * exp(at.x()))}},
  {Formula::log2,       {SLOPE(g * std::numbers::log2e / at.x())}},
  {Formula::log10,      {SLOPE(g * std::numbers::log10e / at.x())}},
  {Formula::log1p,      {SLOPE(g / (1 + at.x()))}},
  {Formula::logaddexp,  {SLOPE(g * sigmoid(lead_over(at.a(), at.b()))),
                         SLOPE(g * sigmoid(lead_over(at.b(), at.a())))}},
  {Formula::logaddexp2, {SLOPE(g * sigmoid(lead_over(at.a(), at.b()) * std::numbers::ln2)),
                         SLOPE(g * sigmoid(lead_over(at.b(), at.a()) * std::numbers::ln2))}},
  {Formula::sin,        {SLOPE(g * cos(at.x()))}},
  {Formula::cos,        {SLOPE(-g * sin(at.x()))}},
  {Formula::tan,        {SLOPE(g * (1 + square(at.y())))}},
  {Formula::sinc,       {SLOPE(g * sinc_slope(at.x(), at.y()))}},
  {Formula::asin,       {SLOPE(g * rsqrt((1 - at.x()) * (1 + at.x())))}},
  {Formula::acos,       {SLOPE(-g * rsqrt((1 - at.x()) * (1 + at.x())))}},
  {Formula::atan,       {SLOPE(g / (1 + square(at.x())))}},
  {Formula::atan2,      {SLOPE(turning_slope(g, at.b(), hypot(at.a(), at.b()))),
                         SLOPE(turning_slope(-g, at.a(), hypot(at.a(), at.b())))}},
  {Formula::sinh,       {SLOPE(g * cosh(at.x()))}},
  {Formula::cosh,       {SLOPE(g * sinh(at.x()))}},
  {Formula::asinh,      {SLOPE(g / hypot(at.x(), 1))}},
  {Formula::acosh,      {SLOPE(g * rsqrt(at.x() - 1) * rsqrt(at.x() + 1))}},
  {Formula::atanh,      {SLOPE(g / ((1 - at.x()) * (1 + at.x())))}},
  {Formula::tanh,       {SLOPE(g * (1 - square(at.y())))}},
  {Formula::erf,        {SLOPE(g * (2 * std::numbers::inv_sqrtpi) * exp(-square(at.x())))}},
  {Formula::sigmoid,    {SLOPE(g * at.y() * (1 - at.y()))}},
  {Formula::softplus,   {SLOPE(g * sigmoid(at.x()))}},
  {Formula::relu,       {ACTIVATION(relu)}},
  {Formula::gelu,       {ACTIVATION(gelu)}},
  {Formula::gelu_tanh,  {ACTIVATION(gelu_tanh)}},
  {Formula::silu,       {ACTIVATION(silu)}},
  {Formula::gelu_quick, {SLOPE(times_quick_slope(at.x(), g))}},
  {Formula::hard_sigmoid, {SLOPE(on_ramp(at.x(), g / 6))}},
  {Formula::hard_swish, {SLOPE(g * hard_sigmoid(at.x()) + on_ramp(at.x(), g * at.x() / 6))}},
  {Formula::glu,        {SLOPE(g * at.y() * sigmoid(-at.x())), SLOPE(glu(at.x(), g))}},
  {Formula::geglu_quick, {SLOPE(times_quick_slope(at.x(), g * at.b())), SLOPE(geglu_quick(at.x(), g))}},
  GATED(reglu, relu),
  GATED(geglu, gelu_tanh),
  GATED(geglu_erf, gelu),
  GATED(swiglu, silu),
  {Formula::leaky_relu, {SLOPE(where(at.x() > 0, g, g * at.b()))}},
  {Formula::elu,        {SLOPE(where(at.x() > 0, g, g * (at.y() + at.b())))}},
  {Formula::relu_backward,      {Slope{}, ACTIVATION(relu)}},
  {Formula::gelu_backward,      {SLOPE(g * at.b() * gelu_curvature(at.x())), ACTIVATION(gelu)}},
  {Formula::gelu_tanh_backward, {SLOPE(g * at.b() * gated_curvature(at.x(), gelu_linear, gelu_cubic)),
                                 ACTIVATION(gelu_tanh)}},
  {Formula::silu_backward,      {SLOPE(g * at.b() * gated_curvature(at.x(), 1, 0)), ACTIVATION(silu)}},
  {Formula::add,        {SLOPE(g), SLOPE(g)}},
  {Formula::subtract,   {SLOPE(g), SLOPE(-g)}},
  {Formula::multiply,   {SLOPE(g * at.b()), SLOPE(g * at.a())}},
  {Formula::divide,     {SLOPE(g / at.b()), SLOPE(-g * (at.a() / at.b()) / at.b())}},
  {Formula::pow,        {SLOPE(g * pow_base_slope(at.a(), at.b())),
                         SLOPE(g * at.y() * log_of_base(at.a()))}},
  {Formula::maximum,    {SLOPE(winner_share(at.a(), at.b(), g)), SLOPE(winner_share(at.b(), at.a(), g))}},
  {Formula::minimum,    {SLOPE(winner_share(at.b(), at.a(), g)), SLOPE(winner_share(at.a(), at.b(), g))}},
  {Formula::fmax,       {SLOPE(share_beside_nan(winner_share(at.a(), at.b(), g), at.a(), at.b(), g)),
                         SLOPE(share_beside_nan(winner_share(at.b(), at.a(), g), at.b(), at.a(), g))}},
  {Formula::fmin,       {SLOPE(share_beside_nan(winner_share(at.b(), at.a(), g), at.a(), at.b(), g)),
                         SLOPE(share_beside_nan(winner_share(at.a(), at.b(), g), at.b(), at.a(), g))}},
  {Formula::floor_divide, {FLAT, FLAT}},
  {Formula::remainder,  {SLOPE(g), SLOPE(-g * floor_divide(at.a(), at.b()))}},
  {Formula::fmod,       {SLOPE(g), SLOPE(g * rint((at.y() - at.a()) / at.b()))}},
  {Formula::hypot,      {SLOPE(g * (at.a() / where(at.y() == 0, 1, at.y()))),
                         SLOPE(g * (at.b() / where(at.y() == 0, 1, at.y())))}},
  {Formula::heaviside,  {FLAT, SLOPE(where(at.a() == zeros_like(g), g, 0))}},
  {Formula::clamp,      {SLOPE(where((at.x() < at.b()) | (at.x() > at.c()), 0, g)),
                         SLOPE(where((at.x() < at.b()) & (at.b() <= at.c()), g, 0)),
                         SLOPE(where(maximum(at.x(), at.b()) > at.c(), g, 0))}},
  {Formula::where,      {Slope{}, SLOPE(where(at.x(), g, 0)), SLOPE(where(at.x(), 0, g))}},
  {Formula::multiply_add, {SLOPE(g * at.b()), SLOPE(g * at.a()), SLOPE(g)}},
};
// clang-format on

#undef ACTIVATION
#undef GATED
#undef FLAT
#undef SLOPE

}  // namespace

Slope slope_of(Formula formula, int operand) {
  for (const Row& row : rows) {
    if (row.formula == formula) return row.slopes[operand];
  }
  fail<UnsupportedError>(formula_info(formula).name, "the op has no derivative");
}

}  // namespace weft::ops

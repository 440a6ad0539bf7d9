#include "ops/slopes.h"

#include <cmath>
#include <numbers>

#include "ops/shared.h"
#include "weft/ops/creation.h"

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
#define ACTIVATION(name) SLOPE(apply_formula(Formula::name##_backward, {at.a(), g}))

struct Row {
  Formula formula;
  std::array<Slope, 3> slopes;
};

// clang-format off
constexpr Row rows[] = {
  {Formula::negative,   {SLOPE(-g)}},
  {Formula::abs,        {SLOPE(g * sign(at.x()))}},
  {Formula::sign,       {SLOPE(zeros_like(g))}},
  {Formula::floor,      {SLOPE(zeros_like(g))}},
  {Formula::square,     {SLOPE(g * 2 * at.x())}},
  {Formula::sqrt,       {SLOPE(g * 0.5 / at.y())}},
  {Formula::rsqrt,      {SLOPE(g * -0.5 * at.y() * square(at.y()))}},
  {Formula::exp,        {SLOPE(g * at.y())}},
  {Formula::log,        {SLOPE(g / at.x())}},
  {Formula::sin,        {SLOPE(g * cos(at.x()))}},
  {Formula::cos,        {SLOPE(-g * sin(at.x()))}},
  {Formula::tanh,       {SLOPE(g * (1 - square(at.y())))}},
  {Formula::erf,        {SLOPE(g * (2 * std::numbers::inv_sqrtpi) * exp(-square(at.x())))}},
  {Formula::sigmoid,    {SLOPE(g * at.y() * (1 - at.y()))}},
  {Formula::softplus,   {SLOPE(g * sigmoid(at.x()))}},
  {Formula::relu,       {ACTIVATION(relu)}},
  {Formula::gelu,       {ACTIVATION(gelu)}},
  {Formula::gelu_tanh,  {ACTIVATION(gelu_tanh)}},
  {Formula::silu,       {ACTIVATION(silu)}},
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
  {Formula::where,      {Slope{}, SLOPE(where(at.x(), g, 0)), SLOPE(where(at.x(), 0, g))}},
  {Formula::multiply_add, {SLOPE(g * at.b()), SLOPE(g * at.a()), SLOPE(g)}},
};
// clang-format on

#undef ACTIVATION
#undef SLOPE

}  // namespace

Slope slope_of(Formula formula, int operand) {
  for (const Row& row : rows) {
    if (row.formula == formula) return row.slopes[operand];
  }
  fail<UnsupportedError>(formula_info(formula).name, "the op has no derivative");
}

}  // namespace weft::ops

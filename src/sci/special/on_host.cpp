// The functions that compute on the host alone, each with its derivative.
#include "sci/special/function.h"
#include "sci/special/scalar.h"
#include "weft/ops/complex.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/sci/special.h"

namespace weft::special {
namespace {

constexpr double host_flops = 2000;

/// Airy's equation makes x times a solution the derivative of its derivative.
template <double (*solution)(double), double (*slope)(double)>
struct AirySolution {
  static Tensor value(const Operand& x) {
    return evaluate({"airy", solution, nullptr, {WEFT_SLOPE(prime(at.x()))}, host_flops}, {x});
  }
  static Tensor prime(const Operand& x) {
    return evaluate({"airy", slope, nullptr, {WEFT_SLOPE(at.x() * value(at.x()))}, host_flops},
                    {x});
  }
};

Tensor spherical_legendre(const Tensor& n, const Tensor& m, const Tensor& theta);

/// By the operators that raise and lower the order. The function takes |sin θ|, hence the sign.
Tensor spherical_legendre_slope(const At& at) {
  const auto neighbour = [&](int step) {
    const Tensor weight = (at[0] - step * at[1]) * (at[0] + step * at[1] + 1);
    return sqrt(maximum(weight, 0)) * spherical_legendre(at[0], at[1] + step, at.x());
  };
  return (neighbour(1) - neighbour(-1)) / copysign(2, sin(at.x()));
}

Tensor spherical_legendre(const Tensor& n, const Tensor& m, const Tensor& theta) {
  return evaluate({"sph_harm_y",
                   scalar::spherical_legendre,
                   nullptr,
                   {nullptr, nullptr, spherical_legendre_slope},
                   host_flops},
                  {n, m, theta});
}

Tensor legendre_slope(const Tensor& n, const Tensor& x) {
  return n * (n + 1) / 2 * hyp2f1(1 - n, n + 2, 2, (1 - x) / 2);
}

Tensor lpmv_slope(const At& at) {
  const Tensor &m = at[0], &v = at[1], &x = at.x();
  const Tensor degree = maximum(v, -v - 1);
  const Tensor scaled = (degree + 1) * x * at.y - (degree - m + 1) * lpmv(m, degree + 1, x);
  const Tensor is_plain = m == 0;  // and so has a slope at the ends
  return where(is_plain, legendre_slope(v, x), scaled / where(is_plain, 1, 1 - square(x)));
}

}  // namespace

Tensor hyp1f1(const Operand& a, const Operand& b, const Operand& x) {
  const Derivative slope = WEFT_SLOPE(at[0] / at[1] * hyp1f1(at[0] + 1, at[1] + 1, at.x()));
  return evaluate({"hyp1f1", scalar::hyp1f1, nullptr, {nullptr, nullptr, slope}, host_flops},
                  {a, b, x});
}

Tensor hyp2f1(const Operand& a, const Operand& b, const Operand& c, const Operand& x) {
  const Derivative slope =
      WEFT_SLOPE(at[0] * at[1] / at[2] * hyp2f1(at[0] + 1, at[1] + 1, at[2] + 1, at.x()));
  return evaluate(
      {"hyp2f1", scalar::hyp2f1, nullptr, {nullptr, nullptr, nullptr, slope}, host_flops},
      {a, b, c, x});
}

Airy airy(const Operand& x) {
  using Ai = AirySolution<scalar::airy_ai, scalar::airy_ai_prime>;
  using Bi = AirySolution<scalar::airy_bi, scalar::airy_bi_prime>;
  return {Ai::value(x), Ai::prime(x), Bi::value(x), Bi::prime(x)};
}

Fresnel fresnel(const Operand& x) {
  const Derivative sine = WEFT_SLOPE(sin(scalar::pi / 2 * square(at.x())));
  const Derivative cosine = WEFT_SLOPE(cos(scalar::pi / 2 * square(at.x())));
  return {evaluate({"fresnel", scalar::fresnel_s, nullptr, {sine}, host_flops}, {x}),
          evaluate({"fresnel", scalar::fresnel_c, nullptr, {cosine}, host_flops}, {x})};
}

Tensor eval_legendre(const Operand& n, const Operand& x) {
  const Derivative slope = WEFT_SLOPE(legendre_slope(at[0], at.x()));
  return evaluate({"eval_legendre", scalar::eval_legendre, nullptr, {nullptr, slope}, host_flops},
                  {n, x});
}

Tensor lpmv(const Operand& m, const Operand& v, const Operand& x) {
  return evaluate({"lpmv", scalar::lpmv, nullptr, {nullptr, nullptr, lpmv_slope}, host_flops},
                  {m, v, x});
}

Tensor sph_harm_y(const Operand& n, const Operand& m, const Operand& theta, const Operand& phi) {
  const Operand operands[] = {n, m, theta, phi};
  const auto [dtype, device] = placement_of("sph_harm_y", operands);
  const auto on_host = [](const Operand& x) { return placed(x, DType::f64, Device::cpu()); };
  const Tensor order = on_host(m);
  const Tensor amplitude = spherical_legendre(on_host(n), order, on_host(theta));
  const Tensor angle = order * on_host(phi);
  const Tensor harmonic = complex(amplitude * cos(angle), amplitude * sin(angle));
  return to(cast(harmonic, complex_dtype(dtype)), device);
}

}  // namespace weft::special

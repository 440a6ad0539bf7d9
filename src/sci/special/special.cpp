// The functions that both back ends have, each with its derivatives.
#include "weft/sci/special.h"

#include "sci/special/function.h"
#include "sci/special/scalar.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"

namespace weft::special {
namespace {

constexpr double erf_slope = 2 * std::numbers::inv_sqrtpi;
constexpr double normal_peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
// What an incomplete function costs, and the search for its inverse.
constexpr double tail_flops = 2000;
constexpr double quantile_flops = 30 * tail_flops;

/// numerator / x, and `limit` where x is 0.
Tensor over(const Tensor& numerator, const Tensor& x, const Operand& limit) {
  const Tensor is_zero = x == 0;
  return where(is_zero, limit, numerator / where(is_zero, 1, x));
}

#define WEFT_UNARY(name, file, ...)                                               \
  Tensor name(const Operand& x) {                                                 \
    return evaluate({#name, scalar::name, file, {WEFT_SLOPE(__VA_ARGS__)}}, {x}); \
  }

Tensor gamma_density(const Tensor& a, const Tensor& x) {
  return evaluate({"gamma_density",
                   scalar::gamma_density,
                   "incomplete_gamma",
                   {WEFT_SLOPE(at.y * (log(at.x()) - digamma(at[0]))),
                    WEFT_SLOPE(at.y * ((at[0] - 1) / at.x() - 1))}},
                  {a, x});
}

Tensor beta_density(const Tensor& a, const Tensor& b, const Tensor& x) {
  return evaluate({"beta_density",
                   scalar::beta_density,
                   "incomplete_beta",
                   {WEFT_SLOPE(at.y * (log(at.x()) + digamma(at[0] + at[1]) - digamma(at[0]))),
                    WEFT_SLOPE(at.y * (log1p(-at.x()) + digamma(at[0] + at[1]) - digamma(at[1]))),
                    WEFT_SLOPE(at.y * ((at[0] - 1) / at.x() - (at[1] - 1) / (1 - at.x())))}},
                  {a, b, x});
}

// The derivatives of K and E in terms of these two do not cancel near 0.
Tensor elliptic_b(const Operand& x);
WEFT_UNARY(elliptic_d, "elementary",
           over(elliptic_b(at.x()) / (1 - at.x()) - at.y, 2 * at.x(), 3 * scalar::pi / 32))
WEFT_UNARY(elliptic_b, "elementary", over(elliptic_d(at.x()) - at.y, 2 * at.x(), scalar::pi / 32))

/// At Γ's poles, where the usual product is 0 times infinity, it is (-1)^x Γ(1 - x).
Tensor rgamma_slope(const At& at) {
  const Tensor is_pole = logical_and(at.x() <= 0, at.x() == floor(at.x()));
  const Tensor pole = where(is_pole, at.x(), 0);
  return where(is_pole, gammasgn(pole + 0.5) * gamma(1 - pole),
               -at.y * digamma(where(is_pole, 1, at.x())));
}

}  // namespace

WEFT_UNARY(erf, "error", erf_slope* exp(-square(at.x())))
WEFT_UNARY(erfc, "error", -erf_slope* exp(-square(at.x())))
WEFT_UNARY(erfcx, "error", 2 * at.x() * at.y - erf_slope)
WEFT_UNARY(erfinv, "error", exp(square(at.y)) / erf_slope)
WEFT_UNARY(erfcinv, "error", exp(square(at.y)) / -erf_slope)
WEFT_UNARY(ndtr, "error", normal_peak* exp(-0.5 * square(at.x())))
WEFT_UNARY(ndtri, "error", exp(0.5 * square(at.y)) / normal_peak)
WEFT_UNARY(log_ndtr, "error", 2 * normal_peak / erfcx(at.x() / -std::numbers::sqrt2))

WEFT_UNARY(gamma, "gamma", at.y* digamma(at.x()))
WEFT_UNARY(gammaln, "gamma", digamma(at.x()))
WEFT_UNARY(gammasgn, "gamma", zeros_like(at.y))
WEFT_UNARY(rgamma, "gamma", rgamma_slope(at))
WEFT_UNARY(digamma, "gamma", polygamma(1, at.x()))

WEFT_UNARY(j0, "bessel", -j1(at.x()))
WEFT_UNARY(j1, "bessel", j0(at.x()) - over(at.y, at.x(), 0.5))
WEFT_UNARY(y0, "bessel", -y1(at.x()))
WEFT_UNARY(y1, "bessel", y0(at.x()) - at.y / at.x())
WEFT_UNARY(i0, "bessel", i1(at.x()))
WEFT_UNARY(i1, "bessel", i0(at.x()) - over(at.y, at.x(), 0.5))
WEFT_UNARY(k0, "bessel", -k1(at.x()))
WEFT_UNARY(k1, "bessel", -k0(at.x()) - at.y / at.x())
WEFT_UNARY(i0e, "bessel", i1e(at.x()) - sign(at.x()) * at.y)
WEFT_UNARY(i1e, "bessel", i0e(at.x()) - sign(at.x()) * at.y - over(at.y, at.x(), 0.5))
WEFT_UNARY(k0e, "bessel", at.y - k1e(at.x()))
WEFT_UNARY(k1e, "bessel", at.y - k0e(at.x()) - at.y / at.x())

WEFT_UNARY(ellipk, "elementary", elliptic_b(at.x()) / (2 * (1 - at.x())))
WEFT_UNARY(ellipe, "elementary", -0.5 * elliptic_d(at.x()))
WEFT_UNARY(logit, "elementary", 1 / (at.x() * (1 - at.x())))

Tensor expit(const Operand& x) {
  const auto [dtype, device] = placement_of("expit", {&x, 1});
  return sigmoid(placed(x, dtype, device));
}

Tensor xlogy(const Operand& x, const Operand& y) {
  return evaluate({"xlogy",
                   scalar::xlogy,
                   "elementary",
                   {WEFT_SLOPE(log(where(logical_and(at[0] == 0, at[1] <= 0), 1, at[1]))),
                    WEFT_SLOPE(at[0] / where(logical_and(at[0] == 0, at[1] == 0), 1, at[1]))}},
                  {x, y});
}

Tensor polygamma(const Operand& n, const Operand& x) {
  return evaluate({"polygamma",
                   scalar::polygamma,
                   "gamma",
                   {nullptr, WEFT_SLOPE(polygamma(at[0] + 1, at.x()))},
                   tail_flops},
                  {n, x});
}

#define WEFT_INCOMPLETE_GAMMA(name, flops, ...)                                               \
  Tensor name(const Operand& a, const Operand& x) {                                           \
    return evaluate(                                                                          \
        {#name, scalar::name, "incomplete_gamma", {nullptr, WEFT_SLOPE(__VA_ARGS__)}, flops}, \
        {a, x});                                                                              \
  }

WEFT_INCOMPLETE_GAMMA(gammainc, tail_flops, gamma_density(at[0], at.x()))
WEFT_INCOMPLETE_GAMMA(gammaincc, tail_flops, -gamma_density(at[0], at.x()))
WEFT_INCOMPLETE_GAMMA(gammaincinv, quantile_flops, 1 / gamma_density(at[0], at.y))
WEFT_INCOMPLETE_GAMMA(gammainccinv, quantile_flops, -1 / gamma_density(at[0], at.y))

Tensor beta(const Operand& a, const Operand& b) {
  return evaluate({"beta",
                   scalar::beta,
                   "beta",
                   {WEFT_SLOPE(at.y * (digamma(at[0]) - digamma(at[0] + at[1]))),
                    WEFT_SLOPE(at.y * (digamma(at[1]) - digamma(at[0] + at[1])))}},
                  {a, b});
}

Tensor betaln(const Operand& a, const Operand& b) {
  return evaluate({"betaln",
                   scalar::betaln,
                   "beta",
                   {WEFT_SLOPE(digamma(at[0]) - digamma(at[0] + at[1])),
                    WEFT_SLOPE(digamma(at[1]) - digamma(at[0] + at[1]))}},
                  {a, b});
}

#define WEFT_INCOMPLETE_BETA(name, flops, ...)                        \
  Tensor name(const Operand& a, const Operand& b, const Operand& x) { \
    return evaluate({#name,                                           \
                     scalar::name,                                    \
                     "incomplete_beta",                               \
                     {nullptr, nullptr, WEFT_SLOPE(__VA_ARGS__)},     \
                     flops},                                          \
                    {a, b, x});                                       \
  }

WEFT_INCOMPLETE_BETA(betainc, tail_flops, beta_density(at[0], at[1], at.x()))
WEFT_INCOMPLETE_BETA(betaincc, tail_flops, -beta_density(at[0], at[1], at.x()))
WEFT_INCOMPLETE_BETA(betaincinv, quantile_flops, 1 / beta_density(at[0], at[1], at.y))

#undef WEFT_INCOMPLETE_BETA
#undef WEFT_INCOMPLETE_GAMMA
#undef WEFT_UNARY

}  // namespace weft::special

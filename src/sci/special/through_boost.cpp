// Boost.Math's functions, with SciPy's values at the edges of their domains.
#define BOOST_MATH_DOMAIN_ERROR_POLICY ignore_error
#define BOOST_MATH_POLE_ERROR_POLICY ignore_error
#define BOOST_MATH_OVERFLOW_ERROR_POLICY ignore_error
#define BOOST_MATH_EVALUATION_ERROR_POLICY throw_on_error
#define BOOST_MATH_PROMOTE_DOUBLE_POLICY false

#include <bit>
#include <boost/math/special_functions/airy.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/hypergeometric_1F1.hpp>
#include <boost/math/special_functions/polygamma.hpp>

#include "sci/special/scalar.h"

namespace weft::special::scalar {
namespace {

namespace math = boost::math;

/// Boost throws where a series or a search does not converge.
template <class Call>
double or_nan(const Call& call) {
  try {
    return call();
  } catch (const std::exception&) {
    return not_a_number;
  }
}

double inverse_erfc(double x) {
  if (x <= 0 || x >= 2) return x == 0 ? infinity : x == 2 ? -infinity : not_a_number;
  return math::erfc_inv(x);
}

/// A regularised tail of the gamma distribution.
double gamma_tail(double a, double x, bool is_lower) {
  const bool lower_is_none = x == 0 || std::isinf(a);
  const bool upper_is_none = a == 0 || std::isinf(x);
  if (a < 0 || x < 0 || (a == x && (lower_is_none || upper_is_none))) return not_a_number;
  if (lower_is_none || upper_is_none) return lower_is_none == is_lower ? 0 : 1;
  // Boost's way to the upper tail overflows where the lower one is this small.
  if (a > 170 && x < 1) return is_lower ? 0 : 1;
  return or_nan([&] { return is_lower ? math::gamma_p(a, x) : math::gamma_q(a, x); });
}

double gamma_quantile(double a, double y, bool is_lower) {
  if (a < 0 || y < 0 || y > 1) return not_a_number;
  if (y == 0 || y == 1) return (y == 0) == is_lower ? 0 : infinity;
  if (a == 0 || std::isinf(a)) return not_a_number;
  return or_nan([&] { return is_lower ? math::gamma_p_inv(a, y) : math::gamma_q_inv(a, y); });
}

double beta_tail(double a, double b, double x, bool is_lower) {
  if (std::isnan(x)) return x;
  const bool mass_at_zero = a == 0 || std::isinf(b);
  const bool mass_at_one = b == 0 || std::isinf(a);
  if (a < 0 || b < 0 || x < 0 || x > 1 || (mass_at_zero && mass_at_one)) return not_a_number;
  if (x == 0 || x == 1) return is_lower ? x : 1 - x;
  if (mass_at_zero || mass_at_one) return mass_at_zero == is_lower ? 1 : 0;
  return or_nan([&] { return is_lower ? math::ibeta(a, b, x) : math::ibetac(a, b, x); });
}

bool is_beta_domain(double a, double b, double x) {
  return a > 0 && b > 0 && std::isfinite(a) && std::isfinite(b) && x >= 0 && x <= 1;
}

double positive_betaln(double a, double b) {
  const double low = std::min(a, b);
  const double high = std::max(a, b);
  if (const double value = math::beta(a, b); value > 1e-290 && value < 1e290)
    return std::log(value);
  if (high < 100) return math::lgamma(a) + math::lgamma(b) - math::lgamma(a + b);
  // Stirling's series for Γ(high) / Γ(a + b), whose logarithms would cancel.
  const auto remainder = [](double x) {
    return (1 - (1 - 2 / (7 * x * x)) / (30 * x * x)) / (12 * x);
  };
  return math::lgamma(low) - low * (std::log(a + b) - 1) - (high - 0.5) * std::log1p(low / high) +
         remainder(high) - remainder(a + b);
}

/// B(a, b) = factor B(p, q)^power, with positive p and q.
struct Reflection {
  double factor, p = 1, q = 1, power = 1;
};

Reflection reflect_beta(double a, double b) {
  const double low = std::min(a, b);
  const double high = std::max(a, b);
  const double n = a + b;
  if (std::isinf(low)) return {infinity};
  if (is_pole(low) && is_whole(high) && high > 0 && n <= 0) return {parity(high), 1 - n, high};
  if (is_pole(a) || is_pole(b)) return {infinity};
  if (std::isinf(high)) return {low > 0 ? 0 : gammasgn(low) * infinity};
  if (low > 0) return {1, a, b};
  if (n > 0) return {pi / (math::sin_pi(low) * high), 1 - low, n, -1};
  const double sum_sine = parity(std::round(a)) * parity(std::round(b)) *
                          math::sin_pi((a - std::round(a)) + (b - std::round(b)));
  const double factor = sum_sine / math::sin_pi(low);
  if (high > 0) return {factor, 1 - n, high};
  return {factor * pi / (math::sin_pi(high) * (1 - n)), 1 - a, 1 - b, -1};
}

/// Hankel's series, which K has with `sign` 1 and I with -1, for x above 700.
double bessel_series(int order, double sign, double x) {
  double series = 1;
  for (int k = 6; k > 0; --k) {
    series = 1 + sign * (4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x) * series;
  }
  return series / std::sqrt(x);
}

double bessel_j(int order, double x) {
  if (std::isinf(x)) return not_a_number;
  return math::cyl_bessel_j(order, x);
}

double bessel_y(int order, double x) {
  if (x <= 0 || std::isinf(x)) return x == 0 ? -infinity : not_a_number;
  return or_nan([&] { return math::cyl_neumann(order, x); });
}

double bessel_i(int order, double x) {
  if (std::isinf(x)) return not_a_number;
  const double size = std::abs(x) > 720 ? infinity : math::cyl_bessel_i(order, std::abs(x));
  return order == 0 ? size : std::copysign(size, x);
}

double scaled_bessel_i(int order, double x) {
  if (std::abs(x) < 700) return bessel_i(order, x) * std::exp(-std::abs(x));
  return std::copysign(bessel_series(order, -1, std::abs(x)) / std::sqrt(2 * pi),
                       order == 0 ? 1 : x);
}

double bessel_k(int order, double x) {
  if (x <= 0) return x == 0 ? infinity : not_a_number;
  return x > 750 ? 0 : math::cyl_bessel_k(order, x);
}

double scaled_bessel_k(int order, double x) {
  if (x <= 0) return bessel_k(order, x);
  return x < 700 ? bessel_k(order, x) * std::exp(x)
                 : bessel_series(order, 1, x) * std::sqrt(pi / 2);
}

/// A solution of Airy's equation, or its derivative.
struct AiryForm {
  double (*function)(double);
  double at_zero, slope_at_zero;  ///< of the solution
  bool is_derivative;
  double limit;  ///< once it has underflowed or overflowed

  double operator()(double x) const {
    if (std::isinf(x)) return not_a_number;
    if (x > 110) return limit;
    if (std::abs(x) > 1e-4) return or_nan([&] { return function(x); });
    // Here Boost leaves out the terms after the first.
    const double cube = x * x * x;
    if (is_derivative) return at_zero * x * x / 2 + slope_at_zero * (1 + cube / 3);
    return at_zero * (1 + cube / 6) + slope_at_zero * x;
  }
};

constexpr double ai_at_zero = 0.35502805388781724;
constexpr double ai_slope = -0.25881940379280680;
constexpr double bi_at_zero = std::numbers::sqrt3 * ai_at_zero;
constexpr double bi_slope = -std::numbers::sqrt3 * ai_slope;

}  // namespace

double erfinv(double x) { return std::abs(x) < 1 ? math::erf_inv(x) : inverse_erfc(1 - x); }
double erfcinv(double x) { return inverse_erfc(x); }
double ndtri(double x) { return 0 - std::numbers::sqrt2 * inverse_erfc(2 * x); }

double gammaln(double x) {
  if (std::isinf(x)) return x;
  return is_pole(x) ? infinity : math::lgamma(x);
}

double digamma(double x) {
  if (x == 0) return -1 / x;
  if (is_pole(x)) return not_a_number;
  // Boost's own reflection rounds 1 - x before it finds the distance to the pole.
  if (x < 0) return math::digamma(1 - x) - pi / std::tan(pi * (x - std::round(x)));
  return std::isinf(x) ? x : math::digamma(x);
}

double polygamma(double n, double x) {
  if (n == 0) return digamma(x);
  if (n < 0 || !is_whole(n) || n > 1e6) return not_a_number;
  if (is_pole(x)) return -parity(n) * infinity;
  if (std::isinf(x)) return 0;
  const double value = or_nan([&] { return math::polygamma(static_cast<int>(n), x); });
  return x > 0 ? std::copysign(value, -parity(n)) : value;  // Boost's overflow has no sign
}

double gammainc(double a, double x) { return gamma_tail(a, x, true); }
double gammaincc(double a, double x) { return gamma_tail(a, x, false); }
double gammaincinv(double a, double y) { return gamma_quantile(a, y, true); }
double gammainccinv(double a, double y) { return gamma_quantile(a, y, false); }

double gamma_density(double a, double x) {
  if (a <= 0 || x < 0) return not_a_number;
  if (x == 0) return a < 1 ? infinity : a == 1 ? 1 : 0;
  return std::isinf(a) || std::isinf(x) ? 0 : math::gamma_p_derivative(a, x);
}

double beta(double a, double b) {
  const auto [factor, p, q, power] = reflect_beta(a, b);
  return power > 0 ? factor * math::beta(p, q) : factor / math::beta(p, q);
}

double betaln(double a, double b) {
  const auto [factor, p, q, power] = reflect_beta(a, b);
  return std::log(std::abs(factor)) + power * positive_betaln(p, q);
}

double betainc(double a, double b, double x) { return beta_tail(a, b, x, true); }
double betaincc(double a, double b, double x) { return beta_tail(a, b, x, false); }

double betaincinv(double a, double b, double y) {
  if (!is_beta_domain(a, b, y)) return not_a_number;
  const auto excess = [&](double x) {
    return y <= 0.5 ? betainc(a, b, x) - y : (1 - y) - betaincc(a, b, x);
  };
  const double found = or_nan([&] { return math::ibeta_inv(a, b, y); });
  if (std::abs(excess(found)) <= 1e-9 * std::min(y, 1 - y)) return found;
  // Boost's search sometimes stops short in a far tail. Bisecting the bits cannot.
  uint64_t low = 0;
  auto high = std::bit_cast<uint64_t>(1.0);
  while (high - low > 1) {
    const uint64_t middle = low + (high - low) / 2;
    (excess(std::bit_cast<double>(middle)) < 0 ? low : high) = middle;
  }
  return low == 0 ? 0 : std::bit_cast<double>(high);
}

double beta_density(double a, double b, double x) {
  if (!is_beta_domain(a, b, x)) return not_a_number;
  if (x == 1) return beta_density(b, a, 0);
  if (x == 0) return a < 1 ? infinity : a == 1 ? b : 0;
  return math::ibeta_derivative(a, b, x);
}

double j0(double x) { return bessel_j(0, x); }
double j1(double x) { return bessel_j(1, x); }
double y0(double x) { return bessel_y(0, x); }
double y1(double x) { return bessel_y(1, x); }
double i0(double x) { return bessel_i(0, x); }
double i1(double x) { return bessel_i(1, x); }
double k0(double x) { return bessel_k(0, x); }
double k1(double x) { return bessel_k(1, x); }
double i0e(double x) { return scaled_bessel_i(0, x); }
double i1e(double x) { return scaled_bessel_i(1, x); }
double k0e(double x) { return scaled_bessel_k(0, x); }
double k1e(double x) { return scaled_bessel_k(1, x); }

double airy_ai(double x) {
  return AiryForm{math::airy_ai<double>, ai_at_zero, ai_slope, false, 0}(x);
}

double airy_ai_prime(double x) {
  return AiryForm{math::airy_ai_prime<double>, ai_at_zero, ai_slope, true, 0}(x);
}

double airy_bi(double x) {
  return AiryForm{math::airy_bi<double>, bi_at_zero, bi_slope, false, infinity}(x);
}

double airy_bi_prime(double x) {
  return AiryForm{math::airy_bi_prime<double>, bi_at_zero, bi_slope, true, infinity}(x);
}

double hyp1f1(double a, double b, double x) {
  if (is_pole(b) && !(is_pole(a) && a >= b && b < 0)) return infinity;
  if (a == 0 || x == 0) return 1;
  if (std::isinf(a) || std::isinf(b)) return not_a_number;
  if (std::isinf(x)) return a > 0 && b > 0 ? std::exp(x) : not_a_number;
  if (is_pole(b) && a == b && a > -1e6) {  // the exponential's series, cut short
    double series = 1;
    for (double k = -a; k > 0; --k) series = 1 + x / k * series;
    return series;
  }
  return or_nan([&] { return math::hypergeometric_1F1(a, b, x); });
}

}  // namespace weft::special::scalar

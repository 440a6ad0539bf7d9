// The functions that need little but the C library.
#include <algorithm>
#include <complex>

#include "sci/special/scalar.h"

namespace weft::special::scalar {
namespace {

constexpr double root_half = std::numbers::sqrt2 / 2;

/// exp(scale x²), for a scale that is a power of two, without the square's rounding error.
double gaussian(double scale, double x) {
  const double size = std::min(std::abs(x), 64.0);
  const double high = static_cast<float>(size);
  return std::exp(scale * high * high) * std::exp(scale * (size - high) * (size + high));
}

/// The integral of (a cos² + b sin²) / √(1 - m sin²) over a quarter turn, by Gauss's
/// transformation, in which nothing cancels.
double elliptic(double m, double a, double b, double at_one, double at_minus_infinity) {
  if (m >= 1) return m == 1 ? at_one : not_a_number;
  if (std::isinf(m)) return at_minus_infinity;
  double mean = 1;
  double geometric = std::sqrt(1 - m);
  for (bool last = false;;) {
    const double total = mean + geometric;
    const double weighted = a * (geometric / total) + b * (mean / total);
    a = a / 2 + b / 2;
    b = weighted;
    if (last) return pi * (a / total);
    last = std::abs(mean - geometric) < 1e-8 * mean;
    geometric = std::sqrt(mean) * std::sqrt(geometric);
    mean = total / 2;
  }
}

/// C + iS, for x from 0 on.
std::complex<double> fresnel_integral(double x) {
  if (x > 1e17) return {0.5, 0.5};
  const double phase = pi / 2 * x * x;
  if (x < 1.5) {
    std::complex<double> term = x;
    std::complex<double> sum = x;
    for (double k = 1; k < 36; ++k) {
      term *= std::complex<double>(0, phase / k);
      sum += term / (2 * k + 1);
    }
    return sum;
  }
  // What is left of the whole integral is an erfc, which has a continued fraction.
  std::complex<double> tail = 0;
  for (double k = 6 + std::floor(200 / (x * x)); k > 0; --k) {
    tail = 2 * k * (2 * k - 1) / (std::complex(4 * k + 1, -2 * phase) - tail);
  }
  const double quarters = std::remainder(x * x, 4) + std::remainder(std::fma(x, x, -x * x), 4);
  return std::complex(0.5, 0.5) -
         x * std::polar(1.0, pi / 2 * quarters) / (std::complex(1.0, -2 * phase) - tail);
}

}  // namespace

double erf(double x) { return std::erf(x); }
double erfc(double x) { return std::erfc(x); }

double erfcx(double x) {
  if (x < 25) return gaussian(1, x) * std::erfc(x);
  double series = 1;
  for (int k = 8; k > 0; --k) series = 1 - (k - 0.5) / x / x * series;
  return series * std::numbers::inv_sqrtpi / x;
}

double ndtr(double x) {
  // Far out, erfc would magnify its argument's rounding.
  if (x < -3) return erfcx(-x * root_half) / 2 * gaussian(-0.5, x);
  return std::erfc(-x * root_half) / 2;
}

double log_ndtr(double x) {
  return x > -1 ? std::log1p(-ndtr(-x)) : std::log(erfcx(-x * root_half) / 2) - x / 2 * x;
}

double gamma(double x) { return x < 0 && is_whole(x) ? not_a_number : std::tgamma(x); }

double gammasgn(double x) {
  if (x >= 0) return std::copysign(1, x);
  return is_whole(x) ? not_a_number : parity(std::floor(x));
}

double rgamma(double x) {
  if (std::abs(x) < 1e-20) return x;
  return is_pole(x) ? 0 : 1 / std::tgamma(x);
}

double logit(double x) {
  return x < 0.25 ? std::log(x / (1 - x)) : std::log1p((2 * x - 1) / (1 - x));
}

double xlogy(double x, double y) { return x == 0 ? 0 : x * std::log(y); }

double ellipk(double m) { return elliptic(m, 1, 1, infinity, 0); }
double ellipe(double m) { return elliptic(m, 1, 1 - m, 1, infinity); }
double elliptic_b(double m) { return elliptic(m, 1, 0, 1, 0); }
double elliptic_d(double m) { return elliptic(m, 0, 1, infinity, 0); }

double fresnel_s(double x) { return std::copysign(fresnel_integral(std::abs(x)).imag(), x); }
double fresnel_c(double x) { return std::copysign(fresnel_integral(std::abs(x)).real(), x); }

}  // namespace weft::special::scalar

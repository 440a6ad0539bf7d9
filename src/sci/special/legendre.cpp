// Legendre's functions, by the recurrence that raises the degree.
#include <algorithm>
#include <utility>

#include "sci/special/scalar.h"

namespace weft::special::scalar {
namespace {

constexpr double highest_degree = 1e6;

/// Two successive terms of a recurrence, times 2^exponent, which gives them a wider range.
struct ScaledTerms {
  double older = 0, newer = 1;
  int exponent = 0;

  void push(double term) {
    older = std::exchange(newer, term);
    if (std::abs(term) > 1e-30 && std::abs(term) < 1e30) return;
    int shift = 0;
    std::frexp(std::max(std::abs(older), std::abs(newer)), &shift);
    older = std::ldexp(older, -shift);
    newer = std::ldexp(newer, -shift);
    exponent += shift;
  }
  void multiply(double factor) {
    older = newer = newer * factor;
    push(newer);
  }
  double value() const { return std::ldexp(newer, exponent); }
};

/// P(m, v) for m from 0 on, without its factor (-1)^m (1 - x²)^(m/2) Γ(v + m + 1) /
/// (Γ(v - m + 1) 2^m m!). That leaves a hypergeometric function, which is 1 at x = 1.
ScaledTerms legendre_core(double m, double v, double x) {
  const auto direct = [&](double degree) {
    return hyp2f1(m - degree, m + degree + 1, m + 1, (1 - x) / 2);
  };
  // Towards -1 a fractional degree is singular, and the recurrence would lose that part.
  if (v < m + 1 || (x < 0 && !is_whole(v) && v < 1000)) return {0, direct(v)};
  const double first = m + (v - std::floor(v));
  ScaledTerms terms = {direct(first), is_whole(v) ? x : direct(first + 1)};
  for (double k = 1; k < std::floor(v) - m; ++k) {
    const double degree = first + k;
    terms.push(((2 * degree + 1) * x * terms.newer - (degree - m) * terms.older) /
               (degree + m + 1));
  }
  return terms;
}

}  // namespace

double eval_legendre(double n, double x) {
  const double degree = n < -0.5 ? -n - 1 : n;
  if (degree > highest_degree || std::isinf(x)) return not_a_number;
  if (x <= -1 && !is_whole(degree)) return infinity;
  return legendre_core(0, degree, x).value();
}

double lpmv(double m, double v, double x) {
  if (m == 0) return eval_legendre(v, x);
  const double degree = v < -0.5 ? -v - 1 : v;
  const double order = std::abs(m);
  if (!is_whole(m) || std::max(order, degree) > highest_degree || std::abs(x) > 1)
    return not_a_number;
  if (is_whole(degree) && order > degree) return m > 0 ? 0 : not_a_number;
  if (x == -1 && !is_whole(degree)) return infinity;
  ScaledTerms terms = legendre_core(order, degree, x);
  const double sine = std::sqrt((1 - x) * (1 + x));
  for (double k = 1; k <= order; ++k) {
    terms.multiply(sine / (2 * k) * (m > 0 ? -(degree + k) * (degree - k + 1) : 1));
  }
  return terms.value();
}

double spherical_legendre(double n, double m, double theta) {
  const double order = std::abs(m);
  if (!is_whole(n) || !is_whole(m) || n > highest_degree || std::isinf(theta)) return not_a_number;
  if (order > n) return 0;
  ScaledTerms terms = legendre_core(order, n, std::cos(theta));
  const double sine = std::abs(std::sin(theta));
  for (double k = 1; k <= order; ++k)
    terms.multiply(sine / (2 * k) * std::sqrt((n + k) * (n - k + 1)));
  return terms.value() * std::sqrt((2 * n + 1) / (4 * pi)) * (m > 0 ? parity(m) : 1);
}

}  // namespace weft::special::scalar

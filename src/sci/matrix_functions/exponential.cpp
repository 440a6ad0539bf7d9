// The matrix exponential: a Padé approximant of degree 13, scaled and squared. The scaling follows
// the norms of the matrix's powers, which for a non-normal matrix are far below the powers of its
// norm, and each needless squaring would cost accuracy.
#include <algorithm>
#include <array>
#include <cmath>

#include "sci/matrix_functions/square.h"

namespace weft::linalg {
namespace {

constexpr int pade_degree = 13;
// The largest ‖aᵏ‖^(1/k) at which the approximant is exact in double precision.
constexpr double pade_reach = 4.25;

constexpr auto pade_coefficients = [] {
  std::array<double, pade_degree + 1> c{1};
  for (int k = 1; k <= pade_degree; ++k) {
    c[k] = c[k - 1] * (pade_degree - k + 1) / (k * (2 * pade_degree - k + 1));
  }
  return c;
}();

int halvings_to_reach(double size, double limit) {
  return size > limit ? static_cast<int>(std::min(std::ceil(std::log2(size / limit)), 1060.0)) : 0;
}

// More halvings, where powers of a are small only by cancellation and so hold large errors: until
// the first term of the approximant's error, taken with |a|, is below rounding.
template <class T>
int halvings_for_cancellation(const Square<T>& a) {
  constexpr double log2_leading_error = -116.447;  // 13!² / (26! 27!)
  std::vector<double> sums(a.n, 1), next(a.n);
  double log2_norm = 0;
  for (int power = 0; power < 2 * pade_degree + 1; ++power) {
    for (int j = 0; j < a.n; ++j) {
      next[j] = 0;
      for (int i = 0; i < a.n; ++i) next[j] += sums[i] * std::abs(a(i, j));
    }
    const double largest = *std::max_element(next.begin(), next.end());
    if (largest == 0) return 0;
    for (int j = 0; j < a.n; ++j) sums[j] = next[j] / largest;
    log2_norm += std::log2(largest);
  }
  const double excess = log2_norm + log2_leading_error - std::log2(a.norm()) + 53;
  return excess > 0 ? static_cast<int>(std::ceil(excess / (2 * pade_degree))) : 0;
}

template <class T>
struct EvenPowers {
  explicit EvenPowers(const Square<T>& a)
      : first(a), second(a * a), fourth(second * second), sixth(fourth * second) {}

  // A bound on ‖aᵏ‖^(1/k) for the high powers that the approximant leaves out.
  double growth() const {
    const double by_fourth = std::pow(fourth.norm(), 1.0 / 4);
    return std::max(by_fourth, std::pow(sixth.norm(), 1.0 / 6));
  }

  void halve(int times) {
    for (auto [power, degree] : {std::pair(&first, 1), {&second, 2}, {&fourth, 4}, {&sixth, 6}}) {
      for (int i = 0; i < degree; ++i) power->scale(std::ldexp(1.0, -times));
    }
  }

  // The sum of c[2k] a²ᵏ up to k = 6.
  Square<T> polynomial(const double* c) const {
    const auto three_terms = [&](Square<T> sum, const double* factors) {
      sum.add(factors[0], second);
      sum.add(factors[2], fourth);
      sum.add(factors[4], sixth);
      return sum;
    };
    Square<T> sum = three_terms(sixth * three_terms(Square<T>(first.n), c + 8), c + 2);
    sum.shift(c[0]);
    return sum;
  }

  Square<T> pade() const {
    const Square<T> odd = first * polynomial(&pade_coefficients[1]);
    Square<T> numerator = polynomial(pade_coefficients.data()), denominator = numerator;
    numerator.add(1, odd);
    denominator.add(-1, odd);
    return denominator.solve("expm", numerator);
  }

  Square<T> first, second, fourth, sixth;
};

}  // namespace

template <class T>
Square<T> exponential(const Square<T>& a) {
  if (a.n == 0) return a;
  const bool is_triangular = a.is_upper_triangular();
  if (!is_triangular && a.transposed().is_upper_triangular()) {
    return exponential(a.transposed()).transposed();
  }
  constexpr double largest_safe_norm = 1e40;  // whose sixth power does not overflow
  int squarings = halvings_to_reach(a.norm(), largest_safe_norm);
  Square<T> safe = a;
  safe.scale(std::ldexp(1.0, -squarings));
  EvenPowers<T> powers(safe);
  const auto halve = [&](int times) {
    if (times > 0) powers.halve(times);
    squarings += times;
  };
  halve(halvings_to_reach(powers.growth(), pade_reach));
  halve(halvings_for_cancellation(powers.first));

  for (Square<T> result = powers.pade();; result = result * result) {
    // A triangular matrix's diagonal is known at every scale, which keeps stiff systems accurate.
    for (int i = 0; is_triangular && i < a.n; ++i) {
      result(i, i) = std::exp(a(i, i) * std::ldexp(1.0, -squarings));
    }
    if (squarings-- == 0) return result;
  }
}

template Square<double> exponential(const Square<double>&);
template ComplexSquare exponential(const ComplexSquare&);

}  // namespace weft::linalg

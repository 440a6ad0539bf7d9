// Gauss's function on the real line. Pfaff's transformation brings x into [0, 1). From where the
// power series is sound, Taylor steps along the differential equation go on towards 1, so that
// integer values of c - a - b need no formulas of their own. Where that loses digits, the soundest
// of several other ways is taken.
#include <algorithm>
#include <utility>

#include "sci/special/scalar.h"

namespace weft::special::scalar {
namespace {

constexpr double most_terms = 1e6;
constexpr double negligible = 1e-17;
/// How far a series' terms may outweigh their sum.
constexpr double tolerated_cancellation = 100;

struct GaussParameters {
  double a, b, c;
};

struct SeriesSum {
  double value = 1;
  double moment = 0;  ///< the variable times the derivative
  double size = 1;    ///< of all the terms

  void add(double power, double term) {
    value += term;
    moment += power * term;
    size += std::abs(term);
  }
  double cancellation() const { return std::isfinite(size) ? size / std::abs(value) : infinity; }
};

SeriesSum power_series(const GaussParameters& p, double z) {
  SeriesSum sum;
  double term = 1;
  for (double k = 0; p.a + k != 0 && p.b + k != 0; ++k) {
    const double ratio = (p.a + k) / (p.c + k) * ((p.b + k) / (k + 1)) * z;
    term *= ratio;
    sum.add(k + 1, term);
    // Terms may grow again until c + k is positive.
    const bool settled = k > -p.c && std::abs(ratio) < 1 && std::abs(term) < negligible * sum.size;
    if (settled || term == 0 || !std::isfinite(term)) break;
    if (k > most_terms) return {not_a_number, 0, infinity};
  }
  return sum;
}

/// For an a that is 0 or a negative integer, and the larger such parameter.
double gauss_polynomial(const GaussParameters& p, double x) {
  const SeriesSum sum = power_series(p, x);
  if (sum.cancellation() < tolerated_cancellation || p.a < -most_terms) return sum.value;
  // The same polynomial about 1, by Pfaff's transformation, may have terms of one sign.
  const SeriesSum turned = power_series({p.a, p.c - p.b, p.c}, x / (x - 1));
  if (turned.cancellation() < tolerated_cancellation) return turned.value * std::pow(1 - x, -p.a);
  double above = 0;
  double value = 1;
  for (double a = 0; a > p.a; --a) {
    const double below = ((p.c - 2 * a - (p.b - a) * x) * value + a * (1 - x) * above) / (p.c - a);
    above = std::exchange(value, below);
  }
  return value;
}

/// The solution at 1 - gap + step, from its value at 1 - gap and `step` times its slope there.
SeriesSum taylor_step(const GaussParameters& p, double gap, double step, double value,
                      double rise) {
  const double z = 1 - gap;
  const double reach = step / gap / z;
  const double drift = (p.c - p.a - p.b - 1) + (p.a + p.b + 1) * gap;
  SeriesSum sum = {value + rise, rise, std::abs(value) + std::abs(rise)};
  double older = value;
  double newer = rise;
  for (double k = 0; k < 4000; ++k) {
    const double term =
        ((k + p.a) * (k + p.b) * step * older / (k + 1) - ((gap - z) * k + drift) * newer) * reach /
        (k + 2);
    sum.add(k + 2, term);
    older = std::exchange(newer, term);
    if ((std::abs(older) + std::abs(newer)) * (k + 2) <= negligible * sum.size) return sum;
  }
  return {not_a_number, 0, infinity};
}

/// The power series, or that of Euler's transformation if it cancels less.
SeriesSum sounder_series(const GaussParameters& p, double z) {
  const SeriesSum plain = power_series(p, z);
  if (plain.cancellation() < tolerated_cancellation) return plain;
  const SeriesSum euler = power_series({p.c - p.a, p.c - p.b, p.c}, z);
  if (euler.cancellation() >= plain.cancellation()) return plain;
  const double excess = p.c - p.a - p.b;
  const double factor = std::exp(excess * std::log1p(-z));
  return {factor * euler.value, factor * (euler.moment - excess * z / (1 - z) * euler.value),
          factor * euler.size};
}

/// At z = 1 - target_gap, of which the smaller is exact, by steps from `start`.
/// `size` says how large the rounding errors have grown, as for a series.
SeriesSum continue_from(const GaussParameters& p, double z, double target_gap, double start) {
  const SeriesSum sum = sounder_series(p, start);
  if (start == z) return sum;

  double gap = 1 - start;
  double value = sum.value;
  double slope = sum.moment / start * gap;  // times the gap, so that it cannot overflow
  double share = 0.5;                       // of the distance to the nearest singular point
  // A second solution shows how far the steps magnify an error.
  SeriesSum error = {sum.size};
  for (int steps = 0; gap != target_gap; ++steps) {
    if (steps > 100000) return {not_a_number, 0, infinity};
    const double next_gap = std::max(target_gap, gap - share * std::min(gap, 1 - gap));
    const double step = gap - next_gap;
    const SeriesSum next = taylor_step(p, gap, step, value, slope * (step / gap));
    if (!(next.size <= 8 * (std::abs(next.value) + std::abs(next.moment)))) {
      share /= 2;
      continue;
    }
    if (!std::isfinite(next.value)) return next;
    error = taylor_step(p, gap, step, error.value, error.moment * (step / gap));
    error.moment *= next_gap / step;
    value = next.value;
    slope = next.moment * (next_gap / step);
    gap = next_gap;
    share = std::min(0.5, 1.25 * share);
  }
  return {value, slope, std::abs(error.value) + std::abs(error.moment)};
}

/// Gauss's sum: the value at 1 if c - a - b is positive.
double value_at_one(double a, double b, double c) {
  // Γ(c) Γ(c - a - b) / (Γ(c - a) Γ(c - b))
  const double excess = c - a - b;
  const double direct = gamma(c) * rgamma(c - a) * (gamma(excess) * rgamma(c - b));
  if (std::isnormal(direct)) return direct;
  return gammasgn(c) * gammasgn(excess) * gammasgn(c - a) * gammasgn(c - b) *
         std::exp(gammaln(c) + gammaln(excess) - gammaln(c - a) - gammaln(c - b));
}

/// From the two series about 1. They cancel as c - a - b nears an integer.
SeriesSum connected_series(const GaussParameters& p, double gap) {
  const double excess = p.c - p.a - p.b;
  const double distance = std::abs(excess - std::round(excess));
  if (distance < 1e-3 || gap > 0.75) return {not_a_number, 0, infinity};
  const SeriesSum regular = sounder_series({p.a, p.b, 1 - excess}, gap);
  const SeriesSum singular = sounder_series({p.c - p.a, p.c - p.b, 1 + excess}, gap);
  const double first = value_at_one(p.a, p.b, p.c);
  const double second = value_at_one(p.c - p.a, p.c - p.b, p.c) * std::pow(gap, excess);
  return {first * regular.value + second * singular.value, 0,
          (std::abs(first) * regular.size + std::abs(second) * singular.size) * 10 / distance};
}

/// A late start cancels in the series, and an early one may magnify errors on the way.
double continued_series(const GaussParameters& p, double z, double gap) {
  double start = std::min(z, 0.75);
  while (start > 1e-6 && sounder_series(p, start).cancellation() >= tolerated_cancellation) {
    start = std::exp2(std::ceil(std::log2(start)) - 1);
  }
  SeriesSum best = continue_from(p, z, gap, start);
  if (best.cancellation() >= 1e4) {
    if (const SeriesSum other = connected_series(p, gap); other.size < best.size) best = other;
  }
  for (const double later : {0.25, 0.5, 0.75, 0.875, 0.96875, 0.99609375}) {
    if (best.cancellation() < 1e4 || std::isinf(best.value)) return best.value;
    if (later <= start) continue;
    const SeriesSum other = continue_from(p, z, gap, std::min(z, later));
    if (other.size < best.size) best = other;
  }
  // Near a zero the value itself is small, and that is no failure.
  return best.size < 1e10 * (std::abs(best.value) + std::abs(best.moment)) ? best.value
                                                                           : not_a_number;
}

/// The parameters with the one that ends the series first, if any does.
GaussParameters ending_first(double a, double b, double c) {
  const bool swap = is_pole(b) && (!is_pole(a) || b > a);
  return {swap ? b : a, swap ? a : b, c};
}

}  // namespace

double hyp2f1(double a, double b, double c, double x) {
  if (x == 0) return 1;
  if (!std::isfinite(a + b + c + x)) return not_a_number;
  if (const GaussParameters p = ending_first(a, b, c); is_pole(p.a) && !(is_pole(c) && c > p.a)) {
    return gauss_polynomial(p, x);
  }
  const double excess = c - a - b;
  if (is_pole(c) || (x == 1 && excess < 0) || (x > 1 && !is_whole(excess))) return infinity;
  if (const GaussParameters p = ending_first(c - a, c - b, c); is_pole(p.a)) {
    return std::pow(1 - x, excess) * gauss_polynomial(p, x);
  }
  if (x >= 1) return x == 1 && excess > 0 ? value_at_one(a, b, c) : infinity;
  if (x > 0) return continued_series({a, b, c}, x, 1 - x);
  const double low = std::min(a, b);
  return std::pow(1 - x, -low) *
         continued_series({low, c - std::max(a, b), c}, x / (x - 1), 1 / (1 - x));
}

}  // namespace weft::special::scalar

// How words become draws. gpu/variates.wgsl is the GPU's copy, in f32, which reads the same words.
// `Words` has next32() and next64(). Rejection ends after so many tries, whatever the parameters.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "sci/random/host_stream.h"

namespace weft::random {

constexpr int most_tries = 64;

/// log(1 + t) - t, without cancellation.
inline double log1p_shortfall(double t) {
  if (std::abs(t) > 1e-3) return std::log1p(t) - t;
  return t * t * (-0.5 + t * (1.0 / 3 + t * (-0.25 + t * 0.2)));
}

/// The logarithm of the Poisson probability of k = mean + excess, as in Loader (2000).
inline double log_poisson(double k, double mean, double excess) {
  if (k < 10) {
    double factorial = 1;
    for (int i = 2; i <= k; ++i) factorial *= i;
    return k * std::log(mean) - mean - std::log(factorial);
  }
  const double t = excess / mean;
  const double stirling = (1.0 / 12 - (1.0 / 360 - 1 / (1260 * k * k)) / (k * k)) / k;
  return -k * log1p_shortfall(t) - excess * t - 0.5 * std::log(2 * std::numbers::pi * k) - stirling;
}

template <class Words>
class Variates {
 public:
  explicit Variates(Words& words) : words_(words) {}

  /// In [0, 1).
  double uniform() { return static_cast<double>(words_.next64() >> 11) * 0x1p-53; }
  float narrow_uniform() { return static_cast<float>(words_.next32() >> 8) * 0x1p-24F; }
  // Both are above 0.
  double coarse() { return (words_.next32() + 0.5) * 0x1p-32; }
  double fine() { return (static_cast<double>(words_.next64()) + 0.5) * 0x1p-64; }
  double angle() { return 2 * std::numbers::pi * (coarse() - 0.5); }

  double exponential() { return -std::log1p(-std::min(fine(), 1 - 0x1p-53)); }
  bool bernoulli(double p) { return uniform() < p; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(coarse()));
    return radius * std::cos(angle());
  }

  double laplace() {
    const double size = exponential();
    return words_.next32() >> 31 != 0 ? size : -size;
  }

  /// log(x / shape) for a gamma draw x, which neither underflows for a tiny shape nor loses the
  /// spread of a huge one. By Marsaglia and Tsang (2000).
  double log_gamma_ratio(double shape) {
    const bool small = shape < 1;
    const double d = shape + (small ? 2.0 / 3 : -1.0 / 3);
    const double c = 1 / (3 * std::sqrt(d));
    double t = 0;
    for (int tries = 0; tries < most_tries; ++tries) {
      const double x = normal();
      const double u = coarse();
      t = c * x;
      if (t <= -1) continue;
      if (u < 1 - 0.0331 * x * x * x * x) break;
      if (std::log(u) < x * x / 6 + d * (3 * log1p_shortfall(t) - t * t * t)) break;
    }
    const double log_cube = 3 * std::log1p(t);
    if (!small) return log_cube + std::log1p(-1 / (3 * shape));
    return std::max(log_cube + std::log(d) - std::log(shape) - exponential() / shape, -1e300);
  }

  /// By Hörmann's transformed rejection (1993), from a mean of 10.
  int64_t poisson(double rate) {
    if (!(rate >= 10)) return inverted(std::exp(-rate), -std::expm1(-rate), rate, 0);
    const double whole = std::floor(rate = std::min(rate, 9.2e18));
    const double b = 0.931 + 2.53 * std::sqrt(rate);
    const Hat hat{-0.059 + 0.02483 * b, b, rate - whole + 0.43, 0.9277 - 3.6224 / (b - 2),
                  1.1239 + 1.1328 / (b - 3.4)};
    return static_cast<int64_t>(whole) + rejected(hat, -whole, 1e16, [&](double step) {
             return log_poisson(whole + step, rate, step - (rate - whole));
           });
  }

  int64_t binomial(int64_t trials, double p) {
    if (p > 0.5) return trials - binomial(trials, 1 - p);
    const auto n = static_cast<double>(trials);
    const double mean = n * p;
    if (!(mean >= 10)) {
      const double log_none = n * std::log1p(-p);
      return inverted(std::exp(log_none), -std::expm1(log_none), mean / (1 - p), p / (1 - p));
    }
    const double whole = std::floor(mean);
    const double part = mean - whole;
    const double deviation = std::sqrt(mean * (1 - p));
    const double b = 1.15 + 2.53 * deviation;
    const Hat hat{-0.0873 + 0.0248 * b + 0.01 * p, b, part + 0.5, 0.92 - 4.2 / b,
                  (2.83 + 5.1 / b) * deviation};
    // Up to a factor, the probability is that of two Poisson counts: successes and failures.
    const auto log_weight = [&](double step) {
      return log_poisson(whole + step, mean, step - part) +
             log_poisson(n - whole - step, n - mean, part - step);
    };
    return static_cast<int64_t>(whole) + rejected(hat, -whole, n - whole, [&](double step) {
             return log_weight(step) - log_weight(std::floor(part + p));
           });
  }

  /// From 0 to `highest`, by Lemire's method (2019), with NumPy's use of the words.
  uint64_t up_to(uint64_t highest) {
    if (highest == 0) return 0;
    if (highest == UINT64_MAX) return words_.next64();
    const uint64_t count = highest + 1;
    for (;;) {
      if (highest <= UINT32_MAX) {
        const uint64_t product = words_.next32() * count;
        const uint64_t rest = product & UINT32_MAX;
        if (rest >= count || rest >= (uint64_t{1} << 32) % count) return product >> 32;
      } else if (const uint64_t word = words_.next64(); word * count >= (0 - count) % count) {
        return high_product(word, count);
      }
    }
  }

  /// Walks down one row of Sampler::tree.
  template <class T>
  int64_t category(const T* tree, int64_t leaves) {
    int64_t node = 1;
    while (node < leaves) {
      const double left = tree[2 * node];
      const double right = tree[2 * node + 1];
      const bool lesser = bernoulli(std::min(left, right) / (left + right));
      node = 2 * node + (lesser == (right < left) ? 1 : 0);
    }
    return node - leaves;
  }

 private:
  /// A step is floor((2 a / (1/2 - |u|) + b) u + shift), for u within ±1/2.
  struct Hat {
    double a, b, shift, sure_below, height;
  };

  /// The count whose probabilities start at `mass` and grow by (gain - loss k) / (k + 1). Working
  /// from the tail, 1 - mass, keeps a tiny one exact.
  int64_t inverted(double mass, double tail, double gain, double loss) {
    const double u = fine();
    const double negligible = 1e-17 * tail;
    int k = 0;
    for (; u < tail && k < most_tries; ++k) {
      mass *= (gain - loss * k) / (k + 1);
      if (mass <= negligible) break;
      tail -= mass;
    }
    return k;
  }

  template <class LogWeight>
  int64_t rejected(const Hat& hat, double lowest, double highest, const LogWeight& log_weight) {
    for (int tries = 0; tries < most_tries; ++tries) {
      const double u = fine() - 0.5;
      const double v = coarse();
      const double edge = 0.5 - std::abs(u);
      const double step = std::floor((2 * hat.a / edge + hat.b) * u + hat.shift);
      if (!(step >= lowest && step <= highest)) continue;
      if ((edge >= 0.07 && v <= hat.sure_below) ||
          std::log(v * hat.height / (hat.a / (edge * edge) + hat.b)) <= log_weight(step)) {
        return static_cast<int64_t>(step);
      }
    }
    return 0;
  }

  Words& words_;
};

}  // namespace weft::random

// Polynomials as vectors of coefficients, the highest power first, and convolution. All but roots
// are composed of ops, so they run on either device. All are differentiable. A number counts as a
// vector of one.
#pragma once

#include <cstdint>
#include <optional>

#include "weft/tensor.h"

namespace weft {

/// By Horner's rule. If p has more axes, each p[i] broadcasts with x.
Tensor polyval(const Tensor& p, const Tensor& x);
Tensor polyadd(const Tensor& a, const Tensor& b);
Tensor polysub(const Tensor& a, const Tensor& b);

// These two drop leading zeros, of the factors and of the remainder, and so wait for a GPU. They
// keep those of a tracked tensor, which have derivatives.
Tensor polymul(const Tensor& a, const Tensor& b);
struct PolynomialDivision {
  Tensor quotient, remainder;
};
PolynomialDivision polydiv(const Tensor& dividend, const Tensor& divisor);

Tensor polyder(const Tensor& p, int64_t order = 1);
/// `constants` holds one for each integration, from the first, or one for all. By default zeros.
Tensor polyint(const Tensor& p, int64_t order = 1, const Tensor& constants = {});

/// The monic polynomial with these roots, or a square matrix's characteristic polynomial. It is
/// real if complex roots come in conjugate pairs, and are not tracked; to learn that waits for a
/// GPU.
Tensor poly(const Tensor& zeros);
/// The companion matrix's eigenvalues, computed on the host. They are real if p and all of them
/// are.
Tensor roots(const Tensor& p);

/// (n, columns): the powers of a vector, falling to the 0th unless `increasing`. By default square.
Tensor vander(const Tensor& x, std::optional<int64_t> columns = {}, bool increasing = false);

struct PolyfitOptions {
  Tensor weights;  ///< (n): each multiplies a point's error
  /// Relatively smaller singular values count as zero. By default n times the dtype's epsilon, up
  /// to 1e-5.
  std::optional<double> rcond;
  bool covariance = false;
};

struct PolyfitResult {
  Tensor coefficients;  ///< (degree + 1), or (degree + 1, k)
  Tensor residuals;     ///< (1), or (k): the sums of squared errors
  /// Of the Vandermonde matrix, with its columns scaled to length 1.
  Tensor rank, singular_values;
  double rcond;
  Tensor covariance;  ///< of the coefficients, for errors of variance 1; only if asked for
};

/// The least-squares fit to x (n) and y (n) or (n, k).
PolyfitResult polyfit(const Tensor& x, const Tensor& y, int64_t degree,
                      const PolyfitOptions& options = {});

/// For vectors of n and k ≤ n entries, the result has n + k - 1, n or n - k + 1.
enum class ConvolveMode : uint8_t { full, same, valid };

/// Long floating vectors go through the FFT, after a wait to see that they are finite.
Tensor convolve(const Tensor& a, const Tensor& v, ConvolveMode mode = ConvolveMode::full);
/// c[k] = Σ a[n + k] conj(v[n]).
Tensor correlate(const Tensor& a, const Tensor& v, ConvolveMode mode = ConvolveMode::valid);

}  // namespace weft

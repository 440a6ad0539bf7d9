// Any function of a matrix, by the blocked Schur-Parlett method. Eigenvalues that lie close
// together share a block, on which the function is a Taylor series. Cauchy's integral gives its
// coefficients, so the caller need supply no derivatives.
#include <algorithm>
#include <numbers>
#include <optional>

#include "sci/matrix_functions/triangular.h"

namespace weft::linalg {
namespace {

using host::Complex;

// Labels the chains of eigenvalues whose links are shorter than `gap`, which grows with large ones.
std::vector<int> eigenvalue_clusters(const std::vector<Complex>& values, double gap) {
  std::vector<int> labels(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    labels[i] = static_cast<int>(i);
    const double reach = gap * std::max(1.0, 1e-2 * std::abs(values[i]));
    for (size_t j = 0; j < i; ++j) {
      if (labels[i] == labels[j] || std::abs(values[i] - values[j]) > reach) continue;
      const auto [kept, merged] = std::minmax({labels[i], labels[j]});
      std::replace(labels.begin(), labels.begin() + i + 1, merged, kept);
    }
  }
  return labels;
}

// f's coefficients in powers of (z - centre) / radius, as far as they stand above rounding. Nothing
// if they do not die away, as when the circle meets a pole or a cut.
std::optional<std::vector<Complex>> taylor_on_circle(const PointValues& f, Complex centre,
                                                     double radius) {
  constexpr size_t count = 64;
  std::vector<Complex> turns(count), points(count), coefficients(count);
  for (size_t i = 0; i < count; ++i) {
    turns[i] = std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(i) / count);
    points[i] = centre + radius * turns[i];
  }
  points.push_back(centre);
  const std::vector<Complex> values = f(points);
  double largest = 0;
  for (size_t i = 0; i < count; ++i) {
    largest = std::max(largest, std::abs(values[i]));
    for (size_t k = 0; k < count; ++k) {
      coefficients[k] += values[i] * std::conj(turns[i * k % count]) / double{count};
    }
  }
  // The points themselves are rounded.
  const double noise = 1e-15 * (largest + std::abs(coefficients[1] * centre) / radius);
  if (!(std::abs(coefficients[0] - values.back()) <= 100 * noise)) return std::nullopt;
  while (coefficients.size() > 1 && std::abs(coefficients.back()) <= noise) coefficients.pop_back();
  if (coefficients.size() > count * 3 / 4) return std::nullopt;
  return coefficients;
}

std::optional<ComplexSquare> taylor_series(ComplexSquare block, const PointValues& f) {
  Complex centre = 0;
  for (int i = 0; i < block.n; ++i) centre += block(i, i) / static_cast<double>(block.n);
  block.shift(-centre);
  double spread = 0;
  for (int i = 0; i < block.n; ++i) spread = std::max(spread, std::abs(block(i, i)));
  const double least = std::max({1.5 * spread, 1e-6 * std::abs(centre), 1e-12});
  for (double radius = std::max({1.0, 2 * least}); radius >= least; radius /= 2) {
    const std::optional<std::vector<Complex>> coefficients = taylor_on_circle(f, centre, radius);
    if (!coefficients) continue;
    block.scale(1 / radius);
    ComplexSquare sum(block.n);
    for (size_t k = coefficients->size(); k-- > 0;) {
      sum = sum * block;
      sum.shift((*coefficients)[k]);
    }
    return sum;
  }
  return std::nullopt;
}

// `rounding` is the size of the entries above the diagonal that count as zero.
ComplexSquare by_clusters(const TriangularForm& form, const PointValues& f, double gap,
                          double rounding) {
  const auto on_block = [&](const ComplexSquare& block, int) {
    const TriangularForm inner(block);
    ComplexSquare above = block, diagonal(block.n);
    for (int i = 0; i < block.n; ++i) above(i, i) = 0;
    if (above.norm() <= rounding) {
      const std::vector<Complex> values = f(inner.eigenvalues());
      for (int i = 0; i < block.n; ++i) diagonal(i, i) = values[i];
      return diagonal;
    }
    if (std::optional<ComplexSquare> series = taylor_series(block, f)) return std::move(*series);
    if (gap < 1e-9) {
      fail<LinAlgError>("funm",
                        "the function is not analytic at {:.6g}{:+.6g}i, a defective eigenvalue",
                        block(0, 0).real(), block(0, 0).imag());
    }
    return by_clusters(inner, f, gap / 16, rounding);
  };
  return by_blocks(form, eigenvalue_clusters(form.eigenvalues(), gap), on_block);
}

}  // namespace

ComplexSquare analytic_function(const ComplexSquare& a, const PointValues& f) {
  const TriangularForm form(a);
  return by_clusters(form, f, 0.1, 8 * form.noise);
}

}  // namespace weft::linalg

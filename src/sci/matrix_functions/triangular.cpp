#include "sci/matrix_functions/triangular.h"

#include "sci/lapack.h"
#include "weft/ops/complex.h"
#include "weft/ops/layout.h"
#include "weft/sci/spectral.h"

namespace weft::linalg {
namespace {

using host::Complex;

// Makes the 2 × 2 block of a real Schur form at row k triangular, by a rotation whose first column
// is the block's eigenvector for `eigenvalue`.
void split_conjugate_pair(ComplexSquare& t, ComplexSquare& z, int k, Complex eigenvalue) {
  Complex x = eigenvalue - t(k + 1, k + 1), y = t(k + 1, k);
  const double length = std::hypot(std::abs(x), std::abs(y));
  x /= length;
  y /= length;
  const auto rotate = [](Complex& u, Complex& v, Complex c, Complex s) {
    const Complex first = c * u + s * v;
    v = std::conj(c) * v - std::conj(s) * u;
    u = first;
  };
  for (int j = k; j < t.n; ++j) rotate(t(k, j), t(k + 1, j), std::conj(x), std::conj(y));
  for (int i = 0; i <= k + 1; ++i) rotate(t(i, k), t(i, k + 1), x, y);
  for (int i = 0; i < t.n; ++i) rotate(z(i, k), z(i, k + 1), x, y);
  t(k, k) = eigenvalue;
  t(k + 1, k + 1) = std::conj(eigenvalue);
  t(k + 1, k) = 0;
}

}  // namespace

TriangularForm::TriangularForm(const ComplexSquare& a) : t(a), z(a.n, 1) {
  if (a.is_upper_triangular()) return;
  const bool is_real = std::ranges::all_of(a.values, [](Complex v) { return v.imag() == 0; });
  const Tensor matrix = transpose(Tensor::from(a.values, {a.n, a.n}));
  const SchurResult form = schur(is_real ? real(matrix) : matrix);
  t.values = transpose(form.t).to_vector<Complex>();
  z.values = transpose(form.z).to_vector<Complex>();
  const std::vector<Complex> values = form.values.to_vector<Complex>();
  for (int k = 0; k + 1 < t.n; ++k) {
    if (t(k + 1, k) != 0.0) split_conjugate_pair(t, z, k, values[k]);
  }
  if (a.transposed().is_upper_triangular()) return;
  for (const Complex value : values) noise = std::max(noise, std::abs(value));
  noise *= 2 * t.n * std::numeric_limits<double>::epsilon();
}

std::vector<Complex> TriangularForm::eigenvalues() const {
  std::vector<Complex> values(t.n);
  for (int i = 0; i < t.n; ++i) values[i] = t(i, i);
  return values;
}

void TriangularForm::sort(std::vector<int>& labels) {
  for (auto next = labels.begin(); next != labels.end(); ++next) {
    const auto place = std::upper_bound(labels.begin(), next, *next);
    if (place == next) continue;
    const auto from = static_cast<lapack_int>(next - labels.begin() + 1);
    const auto into = static_cast<lapack_int>(place - labels.begin() + 1);
    LAPACKE_ztrexc_work(LAPACK_COL_MAJOR, 'V', t.n, t.values.data(), t.n, z.values.data(), t.n,
                        from, into);
    std::rotate(place, next, next + 1);
  }
}

ComplexSquare TriangularForm::restore(const ComplexSquare& f) const {
  ComplexSquare inverse = z.transposed();
  for (Complex& value : inverse.values) value = std::conj(value);
  return z * f * inverse;
}

ComplexSquare by_blocks(TriangularForm form, std::vector<int> labels,
                        const std::function<ComplexSquare(const ComplexSquare&, int label)>& f) {
  form.sort(labels);
  const ComplexSquare& t = form.t;
  ComplexSquare result(t.n);
  for (int first = 0, end = 0; first < t.n; first = end) {
    while (end < t.n && labels[end] == labels[first]) ++end;
    result.set_block(first, f(t.block(first, end - first), labels[first]));
    // f t = t f gives the columns above the block, each from the bottom up.
    for (int j = first; j < end; ++j) {
      Complex* column = &result(0, j);
      const auto add = [&](const ComplexSquare& from, int k, int rows, Complex factor) {
        for (int i = 0; i < rows; ++i) column[i] += from(i, k) * factor;
      };
      for (int k = 0; k < j; ++k) add(result, k, std::min(k + 1, first), t(k, j));
      for (int k = first; k <= j; ++k) add(t, k, first, -result(k, j));
      for (int k = first - 1; k >= 0; --k) {
        column[k] /= t(k, k) - t(j, j);
        add(t, k, k, -column[k]);
      }
    }
  }
  return form.restore(result);
}

ComplexSquare matrix_sign(const ComplexSquare& a) {
  const TriangularForm form(a);
  std::vector<int> signs;
  signs.reserve(a.n);
  for (const Complex value : form.eigenvalues()) {
    signs.push_back(std::abs(value.real()) <= form.noise ? 0 : value.real() > 0 ? 1 : -1);
  }
  return by_blocks(form, signs, [](const ComplexSquare& block, int sign) {
    return ComplexSquare(block.n, sign);
  });
}

}  // namespace weft::linalg

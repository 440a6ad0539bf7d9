// The logarithm and fractional powers, which have a cut along the negative axis.
#include <numbers>

#include "sci/lapack.h"
#include "sci/matrix_functions/triangular.h"

namespace weft::linalg {
namespace {

using host::Complex;

// Whether a change in t as small as rounding gives it the eigenvalue z.
bool is_almost_eigenvalue(ComplexSquare t, Complex z, double epsilon) {
  const double size = t.norm();
  t.shift(-z);
  double inverse_condition = 0;
  LAPACKE_ztrcon(LAPACK_COL_MAJOR, '1', 'U', 'N', t.n, t.values.data(), t.n, &inverse_condition);
  return inverse_condition * t.norm() <= 8 * epsilon * size;
}

// A triangular matrix with no zero eigenvalue, and the branch that each eigenvalue takes.
struct Branches {
  // Rounding scatters a negative eigenvalue, above all a defective one, to both sides of the cut.
  // Those below it take an angle just over π, or the result would be huge and meaningless.
  Branches(ComplexSquare triangle, bool is_exact, double epsilon) : t(std::move(triangle)) {
    for (int i = 0; i < t.n; ++i) {
      const Complex value = t(i, i);
      const bool is_near = value.real() < 0 && std::abs(value.imag()) < -0.05 * value.real();
      const bool is_negative =
          is_near && (value.imag() == 0 ||
                      (!is_exact && is_almost_eigenvalue(t, value.real(), epsilon) &&
                       is_almost_eigenvalue(t, {value.real(), value.imag() / 2}, epsilon)));
      logs.push_back(is_negative ? std::log(-value) + Complex(0, std::numbers::pi)
                                 : std::log(value));
      roots.push_back(is_negative ? std::sqrt(-value) * Complex(0, 1) : std::sqrt(value));
      is_on_cut = is_on_cut || is_negative;
    }
  }

  ComplexSquare t;
  std::vector<Complex> logs, roots;
  bool is_on_cut = false;
};

// The triangular square root with this diagonal.
ComplexSquare triangular_root(ComplexSquare t, const std::vector<Complex>& diagonal) {
  for (int j = 0; j < t.n; ++j) {
    t(j, j) = diagonal[j];
    for (int k = j - 1; k >= 0; --k) {
      const Complex entry = t(k, j) /= diagonal[k] + diagonal[j];
      for (int i = 0; i < k; ++i) t(i, j) -= t(i, k) * entry;
    }
  }
  return t;
}

// Takes square roots until t is near the identity. There log(1 + x) is the integral of
// x / (1 + s x) over s from 0 to 1, for which 8 Gauss-Legendre points are exact.
ComplexSquare triangular_logarithm(std::string_view op, const Branches& branches) {
  constexpr std::pair<double, double> half_rule[] = {{0.1834346424956498, 0.3626837833783620},
                                                     {0.5255324099163290, 0.3137066458778873},
                                                     {0.7966664774136267, 0.2223810344533745},
                                                     {0.9602898564975363, 0.1012285362903763}};
  ComplexSquare x = branches.t;
  const auto distance = [](ComplexSquare from_identity) {
    from_identity.shift(-1);
    return from_identity.norm();
  };
  double factor = 1;
  for (std::vector<Complex> roots = branches.roots; !(distance(x) <= 0.3); factor *= 2) {
    if (!std::isfinite(factor * distance(x))) fail<LinAlgError>(op, "the result overflows");
    x = triangular_root(std::move(x), roots);
    for (Complex& root : roots) root = std::sqrt(root);
  }
  x.shift(-1);
  ComplexSquare sum(x.n);
  for (const auto& [node, weight] : half_rule) {
    for (const double s : {(1 - node) / 2, (1 + node) / 2}) {
      ComplexSquare denominator(x.n, 1);
      denominator.add(s, x);
      sum.add(factor * weight / 2, denominator.solve(op, x));
    }
  }
  for (int i = 0; i < x.n; ++i) sum(i, i) = branches.logs[i];
  return sum;
}

// Moves the eigenvalues that are zero but for rounding to the end, and counts the others.
int move_zeros_last(TriangularForm& form) {
  std::vector<int> is_zero;
  is_zero.reserve(form.t.n);
  for (const Complex value : form.eigenvalues()) is_zero.push_back(std::abs(value) <= form.noise);
  form.sort(is_zero);
  return static_cast<int>(std::ranges::count(is_zero, 0));
}

}  // namespace

BranchResult principal_logarithm(const ComplexSquare& a, double epsilon) {
  TriangularForm form(a);
  if (move_zeros_last(form) < a.n) {
    fail<LinAlgError>("logm", "the matrix is singular, and so has no logarithm");
  }
  const Branches branches(form.t, form.noise == 0, epsilon);
  return {form.restore(triangular_logarithm("logm", branches)), branches.is_on_cut};
}

BranchResult principal_power(std::string_view op, const ComplexSquare& a, double power,
                             double epsilon) {
  TriangularForm form(a);
  const int rank = move_zeros_last(form);
  if (rank < a.n && power < 0) fail<LinAlgError>(op, "the matrix is singular");
  const double rounding = 4 * a.n * std::numeric_limits<double>::epsilon() * a.norm();
  if (form.t.block(rank, a.n - rank).norm() > std::max(rounding, 2 * form.noise)) {
    fail<LinAlgError>(op, "the matrix is singular, and its zero eigenvalue is defective");
  }
  const Branches branches(form.t.block(0, rank), form.noise == 0, epsilon);
  ComplexSquare result(a.n);
  if (power == 0.5) {
    result.set_block(0, triangular_root(branches.t, branches.roots));
  } else {
    ComplexSquare exponent = triangular_logarithm(op, branches);
    exponent.scale(power);
    result.set_block(0, exponential(exponent));
  }
  if (rank < a.n) {  // [t u; 0 0]ᵖ = [tᵖ 0; 0 0] [t 0; 0 1]⁻¹ [t u; 0 0]
    ComplexSquare invertible(a.n, 1);
    invertible.set_block(0, branches.t);
    result = result * invertible.solve(op, form.t);
  }
  return {form.restore(result), branches.is_on_cut};
}

}  // namespace weft::linalg

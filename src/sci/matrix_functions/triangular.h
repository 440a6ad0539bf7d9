// Matrix functions by way of the complex Schur form.
#pragma once

#include <functional>

#include "sci/matrix_functions/square.h"

namespace weft::linalg {

/// a = z t zᴴ, with t upper triangular.
struct TriangularForm {
  /// If a's imaginary parts are zero, so are those of its real eigenvalues, exactly.
  explicit TriangularForm(const ComplexSquare& a);

  std::vector<host::Complex> eigenvalues() const;
  /// Reorders the eigenvalues by rising label, and the labels with them.
  void sort(std::vector<int>& labels);
  /// z f zᴴ.
  ComplexSquare restore(const ComplexSquare& f) const;

  ComplexSquare t, z;
  /// How far rounding may have moved a well-conditioned eigenvalue: 0 if `a` was triangular.
  double noise = 0;
};

/// f(a) from f's values on t's diagonal blocks, which gather the eigenvalues of one label. Labels
/// must differ only between eigenvalues that lie apart.
ComplexSquare by_blocks(TriangularForm form, std::vector<int> labels,
                        const std::function<ComplexSquare(const ComplexSquare&, int label)>& f);

/// A result, and whether it took a negative eigenvalue's branch, and so is complex for a real `a`.
struct BranchResult {
  ComplexSquare value;
  bool is_on_cut;
};

// `epsilon` is the precision that `a` was given in.
BranchResult principal_logarithm(const ComplexSquare& a, double epsilon);
BranchResult principal_power(std::string_view op, const ComplexSquare& a, double power,
                             double epsilon);

ComplexSquare matrix_sign(const ComplexSquare& a);

using PointValues = std::function<std::vector<host::Complex>(const std::vector<host::Complex>&)>;
ComplexSquare analytic_function(const ComplexSquare& a, const PointValues& f);

}  // namespace weft::linalg

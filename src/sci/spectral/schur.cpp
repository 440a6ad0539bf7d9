// The Schur, QZ and Hessenberg forms.
#include <vector>

#include "sci/spectral/operands.h"
#include "weft/ops/creation.h"
#include "weft/ops/layout.h"
#include "weft/sci/spectral.h"

namespace weft::linalg {
namespace {

using host::Complex;
using Selection = std::vector<lapack_logical>;

// One matrix's Schur form, and then, if a filter is given, its reordering.
struct SchurSteps {
  lapack_int n;
  Complex* values;
  lapack_int selected = 0;

  lapack_int reduce(Complex* t, Complex* z) {
    return LAPACKE_zgees(LAPACK_COL_MAJOR, 'V', 'N', nullptr, n, t, n, &selected, values, z, n);
  }
  lapack_int reduce(double* t, double* z) {
    return with_parts([&](double* re, double* im) {
      return LAPACKE_dgees(LAPACK_COL_MAJOR, 'V', 'N', nullptr, n, t, n, &selected, re, im, z, n);
    });
  }

  // The _work forms, because LAPACKE's own give LAPACK no integer workspace for this job.
  lapack_int reorder(const Selection& first, Complex* t, Complex* z) {
    double unused = 0;
    Complex work;
    return LAPACKE_ztrsen_work(LAPACK_COL_MAJOR, 'N', 'V', first.data(), n, t, n, z, n, values,
                               &selected, &unused, &unused, &work, 1);
  }
  lapack_int reorder(const Selection& first, double* t, double* z) {
    double unused = 0;
    std::vector<double> work(n);
    lapack_int integer_work = 0;
    return with_parts([&](double* re, double* im) {
      return LAPACKE_dtrsen_work(LAPACK_COL_MAJOR, 'N', 'V', first.data(), n, t, n, z, n, re, im,
                                 &selected, &unused, &unused, work.data(), n, &integer_work, 1);
    });
  }

  template <class T>
  struct Pencil {
    T *s, *t, *q, *z, *beta;
  };

  lapack_int reduce(const Pencil<Complex>& p) {
    return LAPACKE_zgges(LAPACK_COL_MAJOR, 'V', 'V', 'N', nullptr, n, p.s, n, p.t, n, &selected,
                         values, p.beta, p.q, n, p.z, n);
  }
  lapack_int reduce(const Pencil<double>& p) {
    return with_parts([&](double* re, double* im) {
      return LAPACKE_dgges(LAPACK_COL_MAJOR, 'V', 'V', 'N', nullptr, n, p.s, n, p.t, n, &selected,
                           re, im, p.beta, p.q, n, p.z, n);
    });
  }

  lapack_int reorder(const Selection& first, const Pencil<Complex>& p) {
    double unused[2] = {};
    Complex work;
    lapack_int integer_work = 0;
    return LAPACKE_ztgsen_work(LAPACK_COL_MAJOR, 0, 1, 1, first.data(), n, p.s, n, p.t, n, values,
                               p.beta, p.q, n, p.z, n, &selected, unused, unused, unused, &work, 1,
                               &integer_work, 1);
  }
  lapack_int reorder(const Selection& first, const Pencil<double>& p) {
    double unused[2] = {};
    const lapack_int work_size = 4 * n + 16;
    std::vector<double> work(work_size);
    lapack_int integer_work = 0;
    return with_parts([&](double* re, double* im) {
      return LAPACKE_dtgsen_work(LAPACK_COL_MAJOR, 0, 1, 1, first.data(), n, p.s, n, p.t, n, re, im,
                                 p.beta, p.q, n, p.z, n, &selected, unused, unused, unused,
                                 work.data(), work_size, &integer_work, 1);
    });
  }

  // The real routines give the eigenvalues' parts in two arrays.
  template <class Call>
  lapack_int with_parts(const Call& call) {
    std::vector<double> re(n), im(n);
    const lapack_int info = call(re.data(), im.data());
    for (lapack_int i = 0; i < n; ++i) values[i] = {re[i], im[i]};
    return info;
  }
};

void check_reordering(std::string_view op, lapack_int info, const Tensor& matrices, int64_t entry) {
  if (lapack::checked_info(op, info) > 0) {
    fail<LinAlgError>(op, "eigenvalues are too close together to be reordered{}",
                      host::batch_place(matrices, entry));
  }
}

Tensor matrices_like(const Tensor& a) { return lapack::empty_column_major(a.shape(), a.dtype()); }

}  // namespace

SchurResult schur(const Tensor& a, const SchurOptions& options) {
  const host::Home home("schur", a);
  const Tensor t = square_operand("schur", a, options.complex_form ? DType::c128 : home.dtype());
  const lapack_int n = lapack::checked_size(t.size(-1));
  const Tensor z = matrices_like(t), values = Tensor::empty(host::batch_shape(t, {n}), DType::c128);
  const Tensor selected = zeros(host::batch_shape(t), DType::i32);
  host::with_double(t.dtype(), [&]<class T>(T) {
    for (int64_t entry = 0; entry < filled_matrices(t); ++entry) {
      SchurSteps steps{n, host_pointer<Complex>(values) + entry * n};
      T *form = lapack::matrix_at<T>(t, entry), *vectors = lapack::matrix_at<T>(z, entry);
      check_iteration("schur", steps.reduce(form, vectors), t, entry);
      if (!options.first) continue;
      Selection first(n);
      std::transform(steps.values, steps.values + n, first.begin(), options.first);
      check_reordering("schur", steps.reorder(first, form, vectors), t, entry);
      host_pointer<int32_t>(selected)[entry] = steps.selected;
    }
  });
  return {home(t), home(z), home(values), to(selected, a.device())};
}

QzResult qz(const Tensor& a, const Tensor& b, const SchurOptions& options) {
  const host::Home home("qz", a, b);
  const DType dtype = options.complex_form ? DType::c128 : home.dtype();
  const Tensor s = square_operand("qz", a, dtype), t = pencil_operand("qz", a, b, dtype);
  const lapack_int n = lapack::checked_size(s.size(-1));
  const Tensor q = matrices_like(s), z = matrices_like(s);
  const Tensor alpha = Tensor::empty(host::batch_shape(s, {n}), DType::c128);
  const Tensor beta = Tensor::empty(alpha.shape(), s.dtype());
  host::with_double(dtype, [&]<class T>(T) {
    for (int64_t entry = 0; entry < filled_matrices(s); ++entry) {
      const auto at = [&](const Tensor& x) { return lapack::matrix_at<T>(x, entry); };
      SchurSteps steps{n, host_pointer<Complex>(alpha) + entry * n};
      const SchurSteps::Pencil<T> pencil{at(s), at(t), at(q), at(z),
                                         host_pointer<T>(beta) + entry * n};
      check_iteration("qz", steps.reduce(pencil), s, entry);
      if (!options.first) continue;
      Selection first(n);
      for (lapack_int i = 0; i < n; ++i) {
        first[i] = options.first(pencil_eigenvalue(steps.values[i], pencil.beta[i]));
      }
      check_reordering("qz", steps.reorder(first, pencil), s, entry);
    }
  });
  return {home(s), home(t), home(q), home(z), home(alpha), home(beta)};
}

HessenbergResult hessenberg(const Tensor& a) {
  constexpr std::string_view op = "hessenberg";
  const host::Home home(op, a);
  const Tensor h = square_operand(op, a, home.dtype()), q = matrices_like(h);
  const lapack_int n = lapack::checked_size(h.size(-1));
  host::with_double(h.dtype(), [&]<class T>(T) {
    std::vector<T> scales(n);
    for (int64_t entry = 0; entry < filled_matrices(h); ++entry) {
      T *form = lapack::matrix_at<T>(h, entry), *vectors = lapack::matrix_at<T>(q, entry);
      lapack::checked_info(
          op, WEFT_DOUBLE_LAPACK(T, gehrd)(LAPACK_COL_MAJOR, n, 1, n, form, n, scales.data()));
      std::copy_n(form, int64_t{n} * n, vectors);
      lapack::checked_info(op, WEFT_DOUBLE_LAPACK_EITHER(T, orghr, unghr)(
                                   LAPACK_COL_MAJOR, n, 1, n, vectors, n, scales.data()));
      for (int64_t j = 0; j + 2 < n; ++j) std::fill(form + j * n + j + 2, form + (j + 1) * n, T());
    }
  });
  return {home(h), home(q)};
}

}  // namespace weft::linalg

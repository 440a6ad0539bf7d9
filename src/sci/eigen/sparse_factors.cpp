#include "sci/eigen/sparse_factors.h"

#define EIGEN_MPL2_ONLY
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>
#include <Eigen/SparseQR>

namespace weft::sparse::eigen {
namespace {

using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;
template <class T>
using Csc = Eigen::SparseMatrix<T, Eigen::ColMajor, int>;

// Eigen's NaturalOrdering gives an empty permutation, which its LU then fails to post-order.
struct IdentityOrdering {
  void operator()(const auto& matrix, Permutation& order) const {
    order.setIdentity(matrix.cols());
  }
};

// The transpose of a matrix with sorted rows.
template <class T>
Csc<T> as_columns(const CsrPlaces& places, const std::vector<T>& values) {
  Csc<T> matrix(places.columns, places.rows());
  matrix.resizeNonZeros(std::ssize(places.indices));
  std::ranges::copy(places.starts, matrix.outerIndexPtr());
  std::ranges::copy(places.indices, matrix.innerIndexPtr());
  std::ranges::copy(values, matrix.valuePtr());
  return matrix;
}

template <class T>
Csc<T> to_eigen(const HostCsr<T>& a) {
  const HostCsr<T> columns = a.transposed();
  return as_columns(columns, columns.values);
}

template <class T>
HostCsr<T> from_eigen(const Csc<T>& matrix) {
  HostCsr<T> columns{{static_cast<int>(matrix.rows())}};
  for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
    for (typename Csc<T>::InnerIterator entry(matrix, j); entry; ++entry) {
      columns.append(entry.index(), entry.value());
    }
    columns.end_row();
  }
  return columns.transposed();
}

std::vector<int> indices_of(const Permutation& permutation) {
  return {permutation.indices().data(), permutation.indices().data() + permutation.size()};
}

Csc<double> pattern_by_columns(const CsrPlaces& transposed) {
  return as_columns(transposed, std::vector<double>(transposed.indices.size(), 1));
}

// Eigen keeps l, and the part of u that lies within a supernode, in dense panels padded with zeros.
template <class T, class Panels, class Rest>
Triangles<T> from_supernodes(const Panels& panels, const Rest& rest_of_u) {
  HostCsr<T> lower{{static_cast<int>(panels.rows())}}, upper = lower;
  for (int j = 0; j < lower.columns; ++j) {
    lower.append(j, 1);
    for (typename Panels::InnerIterator entry(panels, j); entry; ++entry) {
      const auto i = static_cast<int>(entry.index());
      if (i == j || entry.value() != 0.0) (i > j ? lower : upper).append(i, entry.value());
    }
    for (typename Rest::InnerIterator entry(rest_of_u, j); entry; ++entry) {
      if (entry.value() != 0.0) upper.append(entry.index(), entry.value());
    }
    lower.end_row();
    upper.end_row();
  }
  return {lower.transposed(), upper.transposed()};
}

}  // namespace

std::vector<int> minimum_degree(const CsrPlaces& graph) {
  Permutation order;
  Eigen::AMDOrdering<int>()(pattern_by_columns(graph), order);
  return indices_of(order);
}

std::vector<int> column_minimum_degree(const CsrPlaces& a) {
  Permutation places;
  Eigen::COLAMDOrdering<int>()(pattern_by_columns(a.transposed_places()), places);
  return inverse_order(indices_of(places));
}

template <class T>
std::optional<Triangles<T>> lu(const HostCsr<T>& a, double pivot_threshold, bool keep_order) {
  if (a.rows() == 0) return Triangles<T>{};
  Eigen::SparseLU<Csc<T>, IdentityOrdering> solver;
  solver.isSymmetric(keep_order);
  solver.setPivotThreshold(pivot_threshold);
  solver.compute(to_eigen(a));
  if (solver.lastErrorMessage().starts_with("UNABLE")) {
    fail<OutOfMemoryError>("lu", "there is no memory for the factors");
  }
  if (solver.info() != Eigen::Success) return std::nullopt;
  Triangles<T> triangles = from_supernodes<T>(solver.matrixU().m_mapL, solver.matrixU().m_mapU);
  triangles.rows = indices_of(solver.rowsPermutation());
  triangles.columns = indices_of(solver.colsPermutation());
  return triangles;
}

template <class T>
std::optional<Triangles<T>> cholesky(const HostCsr<T>& a) {
  if (a.rows() == 0) return Triangles<T>{};
  const Eigen::SimplicialLLT<Csc<T>, Eigen::Upper, Eigen::NaturalOrdering<int>> solver(to_eigen(a));
  if (solver.info() != Eigen::Success) return std::nullopt;
  const HostCsr<T> lower = from_eigen<T>(solver.matrixL().nestedExpression());
  return Triangles<T>{lower, lower.adjoint()};
}

template <class T>
QrFactors<T> qr(const HostCsr<T>& a, double tolerance) {
  if (a.values.empty()) return {a, natural_order(a.columns), 0, [](T*, bool) {}};
  const auto solver = std::make_shared<Eigen::SparseQR<Csc<T>, IdentityOrdering>>();
  solver->setPivotThreshold(tolerance);
  solver->compute(to_eigen(a));
  if (solver->info() != Eigen::Success) fail<LinAlgError>("qr", "{}", solver->lastErrorMessage());
  const auto apply_q = [solver](T* x, bool adjoint) {
    Eigen::VectorX<T> given(solver->rows()), result;
    std::copy_n(x, given.size(), given.data());
    if (adjoint) {
      result = solver->matrixQ().adjoint() * given;
    } else {
      result = solver->matrixQ() * given;
    }
    std::copy_n(result.data(), result.size(), x);
  };
  return {from_eigen(solver->matrixR()), indices_of(solver->colsPermutation()),
          static_cast<int>(solver->rank()), apply_q};
}

template std::optional<Triangles<double>> lu(const HostCsr<double>&, double, bool);
template std::optional<Triangles<host::Complex>> lu(const HostCsr<host::Complex>&, double, bool);
template std::optional<Triangles<double>> cholesky(const HostCsr<double>&);
template std::optional<Triangles<host::Complex>> cholesky(const HostCsr<host::Complex>&);
template QrFactors<double> qr(const HostCsr<double>&, double);
template QrFactors<host::Complex> qr(const HostCsr<host::Complex>&, double);

}  // namespace weft::sparse::eigen

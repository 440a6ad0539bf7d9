// Sparse matrices, as immutable values. weft/sparse wraps them in SciPy's classes.
#include "weft/sci/sparse.h"

#include "binding.h"
#include "weft/ops/layout.h"
#include "weft/sci/two_four.h"

namespace weft::python {
namespace {

using SparseMatrix = sparse::Matrix;

constexpr Row<SparseMatrix(const Tensor&, const Tensor&, const Tensor&, const Shape&)>
    sparse_makers[] = {
        {"coo", SparseMatrix::coo}, {"csr", SparseMatrix::csr}, {"csc", SparseMatrix::csc}};

constexpr Row<SparseMatrix(const SparseMatrix&)> sparse_unary[] = {
    {"sum_duplicates", sparse::sum_duplicates},
    {"sort_indices", sparse::sort_indices},
    {"eliminate_zeros", sparse::eliminate_zeros},
    {"transpose", sparse::transpose},
    {"conj", sparse::conj},
    {"negative", sparse::negative},
    {"abs", sparse::abs},
};

constexpr Row<SparseMatrix(const SparseMatrix&, const SparseMatrix&)> sparse_binary[] = {
    {"add", sparse::add}, {"subtract", sparse::subtract}, {"multiply", sparse::multiply}};

constexpr Row<SparseMatrix(const SparseMatrix&, const Operand&)> sparse_with_operand[] = {
    {"times", sparse::multiply}, {"divide", sparse::divide}, {"power", sparse::pow}};

constexpr Row<SparseMatrix(const SparseMatrix&, const Tensor&)> sparse_with_tensor[] = {
    {"scale_rows", sparse::scale_rows},
    {"scale_columns", sparse::scale_columns},
    {"with_values", [](const SparseMatrix& a, const Tensor& x) { return a.with_values(x); }},
};

constexpr Row<SparseMatrix(const SparseMatrix&, int64_t)> sparse_triangles[] = {
    {"triu", sparse::triu}, {"tril", sparse::tril}};

constexpr Row<Tensor(const SparseMatrix&)> sparse_parts[] = {
    {"to_dense", sparse::to_dense},
    {"frobenius_norm", sparse::frobenius_norm},
    {"values", [](const SparseMatrix& a) { return a.values(); }},
    // Copies, because kernels trust the matrix's own indices.
    {"rows", [](const SparseMatrix& a) { return clone(a.row_indices()); }},
    {"columns", [](const SparseMatrix& a) { return clone(a.column_indices()); }},
    {"indices", [](const SparseMatrix& a) { return clone(a.indices()); }},
    {"indptr", [](const SparseMatrix& a) { return clone(a.indptr()); }},
};

constexpr Row<Tensor(const SparseMatrix&, const Tensor&)> sparse_products[] = {
    {"matmul", sparse::matmul},
    {"rmatmul", [](const SparseMatrix& a, const Tensor& x) { return sparse::matmul(x, a); }},
};

constexpr Row<Tensor(const SparseMatrix&, std::optional<int>)> sparse_totals[] = {
    {"sum", sparse::sum}, {"mean", sparse::mean}, {"max", sparse::max}, {"min", sparse::min}};

constexpr Row<Tensor(const SparseMatrix&, int64_t)> sparse_diagonals[] = {
    {"diagonal", sparse::diagonal}, {"trace", sparse::trace}};

void bind_sparse_matrix(nb::module_& module) {
  nb::enum_<sparse::Format>(module, "Format")
      .value("coo", sparse::Format::coo)
      .value("csr", sparse::Format::csr)
      .value("csc", sparse::Format::csc);
  nb::class_<SparseMatrix> matrix(module, "Matrix");
  const auto methods = [&](const auto& rows) {
    for (const auto& row : rows) matrix.def(row.name, row.function, no_gil);
  };
  methods(sparse_unary);
  methods(sparse_binary);
  methods(sparse_with_operand);
  methods(sparse_with_tensor);
  methods(sparse_triangles);
  methods(sparse_parts);
  methods(sparse_products);
  methods(sparse_diagonals);
  for (const auto& row : sparse_totals) matrix.def(row.name, row.function, "axis"_a.none(), no_gil);
  for (const auto& row : sparse_makers) matrix.def_static(row.name, row.function, no_gil);
  matrix.def_static("from_dense", sparse::from_dense, no_gil)
      .def_static("eye", sparse::eye, no_gil)
      .def_static("diags", sparse::diags, no_gil)
      .def_prop_ro("format", &SparseMatrix::format)
      .def_prop_ro("shape", &SparseMatrix::shape)
      .def("is_canonical", &SparseMatrix::is_canonical, no_gil)
      .def("to_format", sparse::to_format, no_gil)
      .def("to", sparse::to, no_gil)
      .def("astype", sparse::cast, no_gil)
      .def("matrix_norm", sparse::matrix_norm, no_gil)
      .def("vector_norms", sparse::vector_norms, no_gil);
}

void bind_two_four(nb::module_& module) {
  using sparse::TwoFourMatrix;
  const auto to_dense = [](const TwoFourMatrix& a) { return sparse::to_dense(a); };
  const auto product = [](const TwoFourMatrix& a, const Tensor& x) { return sparse::matmul(a, x); };
  nb::class_<TwoFourMatrix>(module, "TwoFour")
      .def(nb::init<Tensor, const Tensor&>())
      .def_static("compress", sparse::compress_2_4, no_gil)
      .def_prop_ro("values", &TwoFourMatrix::values, nb::rv_policy::copy)
      .def_prop_ro("places", &TwoFourMatrix::places, nb::rv_policy::copy)
      .def_prop_ro("shape", &TwoFourMatrix::shape)
      .def("to_dense", to_dense, no_gil)
      .def("matmul", product, no_gil);
}

const Family sparse_family("sparse", [](nb::module_& module) {
  bind_sparse_matrix(module);
  bind_two_four(module);
});

}  // namespace
}  // namespace weft::python

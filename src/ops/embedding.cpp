#include "weft/ops/embedding.h"

#include "ops/shared.h"
#include "weft/ops/creation.h"

namespace weft {

using namespace ops;

namespace {

/// Rows of the table as `shape`, plus the residual if there is one. `ids` are checked.
Tensor gather(const Tensor& table, const Tensor& ids, const Tensor& residual, const Shape& shape,
              DType dtype);

void add_rows(const Tensor& table, const Tensor& ids, const Tensor& rows) {
  if (rows.numel() == 0) return;
  backend_of(table).scatter_add_rows({.rows = as_rows(rows), .ids = ids, .table = table});
}

/// A table of zeros with the rows added in: gather's transpose.
Tensor scatter(const Tensor& rows, const Tensor& ids, const Shape& shape, DType dtype) {
  Tensor table = zeros(shape, dtype, rows.device());
  add_rows(table, ids, rows);
  if (!any_tracked(rows)) return table;
  const auto backward = [](Backward& pass) {
    pass.give(0, gather(pass.gradient(), pass.saved(0), {}, pass.shape(0), pass.dtype(0)));
  };
  const auto tangent = [&](const Tensors& t) { return scatter(t[0], ids, shape, dtype); };
  return record(table, {"embedding", {rows}, {ids}, backward, tangent});
}

void gather_backward(Backward& pass) {
  const Tensor& g = pass.gradient();
  if (pass.wants(1)) pass.give(1, sum_to(g, pass.shape(1)));
  if (!pass.wants(0)) return;
  const Tensor sums = Backward::is_differentiated() ? Tensor() : pass.accumulator(0);
  if (sums.defined()) return add_rows(sums, pass.saved(0), g);
  pass.give(0, scatter(g, pass.saved(0), pass.shape(0), pass.dtype(0)));
}

Tensor gather(const Tensor& table, const Tensor& ids, const Tensor& residual, const Shape& shape,
              DType dtype) {
  Tensor result = Tensor::empty(shape, dtype, table.device());
  if (result.numel() > 0) {
    const Tensor addend = residual.defined() ? as_rows(view::broadcast(residual, shape)) : residual;
    backend_of(table).gather_rows(
        {.table = table, .ids = ids, .addend = addend, .out = as_rows(result)});
  }
  if (!any_tracked(table, residual)) return result;
  const auto tangent = [&](const Tensors& t) {
    return t[0].defined() ? gather(t[0], ids, t[1], shape, dtype) : broadcast_to(t[1], shape);
  };
  return record(result, {"embedding", {table, residual}, {ids}, gather_backward, tangent});
}

}  // namespace

Tensor embedding(const Tensor& table, const Tensor& ids, const EmbeddingOptions& options) {
  constexpr std::string_view op = "embedding";
  if (table.rank() != 2) fail<ShapeError>(op, "the table must be (V, C), not {}", table.shape());
  if (table.size(0) == 0 && ids.numel() > 0) fail<IndexError>(op, "the table has no rows");
  Shape shape = ids.shape();
  shape.push_back(table.size(1));

  const Tensor& residual = options.residual;
  if (is_quantized(table.dtype())) view::check_whole_rows(op, table);
  const DType row_dtype = is_quantized(table.dtype()) ? DType::f32 : table.dtype();
  const DType dtype = options.dtype.value_or(residual.defined() ? residual.dtype() : row_dtype);
  if (is_quantized(dtype) || is_floating(dtype) != is_floating(row_dtype)) {
    fail<ArgumentError>(op, "rows of {} cannot be given as {}", table.dtype(), dtype);
  }
  if (residual.defined()) {
    check_weight(op, "a table with a residual", table);
    check_floating(op, "the residual", residual);
    check_device(op, table, residual);
    if (!broadcasts_to(residual.shape(), shape)) {
      fail<ShapeError>(op, "the residual {} does not broadcast to {}", residual.shape(), shape);
    }
  }
  const Tensor flat_ids =
      checked_indices(op, ids, table.size(0), table.device(), NegativeIndices::refused);
  return gather(table, flat_ids, residual, shape, dtype);
}

}  // namespace weft

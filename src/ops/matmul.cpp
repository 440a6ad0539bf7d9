#include <array>
#include <complex>

#include "core/formulas.h"
#include "ops/contraction.h"
#include "ops/pairing.h"
#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/linear.h"

namespace weft {

using namespace ops;

namespace {

/// Complex matrices with the parts of each row side by side, unseen by autograd.
Tensor interleaved_parts(const Tensor& z) {
  return view::reshape(view::as_real(z), {z.size(0), z.size(1), 2 * z.size(2)});
}

/// One real product, after doubling b or the result, whichever is smaller.
void complex_product(const Tensor& a, const Tensor& b, const Tensor& out) {
  if (out.dtype() == DType::c128 && !out.device().is_cpu()) {
    fail<UnsupportedError>("matmul", "c128 is not available on {}", out.device().info().id);
  }
  const auto [batch, m, k, n] = std::array{a.size(0), a.size(1), a.size(2), b.size(2)};
  const std::complex<double> i(0, 1);
  const Tensor right = b.dtype() == out.dtype() ? b : view::contiguous(b, out.dtype());
  if (!is_complex(a.dtype())) {
    backend_of(a).matmul({.a = a, .b = interleaved_parts(right), .out = interleaved_parts(out)});
  } else if (m < k) {  // Re(a) b + i Im(a) b
    const Tensor rows =
        view::reshape(view::permute(view::as_real(a), {0, 3, 1, 2}), {batch, 2 * m, k});
    const Tensor halves = Tensor::empty({batch, 2 * m, n}, out.dtype(), out.device());
    complex_product(rows, right, halves);
    map_into(out, Formula::multiply_add,
             {view::narrow(halves, 1, m, m), i, view::narrow(halves, 1, 0, m)});
  } else {  // a's parts meet the rows of b and of i b in turn
    const Tensor turned = Tensor::empty({batch, 2 * k, n}, out.dtype(), out.device());
    view::copy(right, view::narrow(turned, 1, 0, k, 2));
    map_into(view::narrow(turned, 1, 1, k, 2), Formula::multiply, {right, i});
    complex_product(interleaved_parts(a), turned, out);
  }
}

/// (batch, M, K) times (batch, K, N).
Tensor batched_product(const Tensor& a, const Tensor& b) {
  Tensor result =
      Tensor::empty({a.size(0), a.size(1), b.size(2)}, promote(a.dtype(), b.dtype()), a.device());
  if (a.numel() == 0 || b.numel() == 0) {
    view::fill(result, 0);
  } else if (is_complex(result.dtype())) {
    complex_product(a, b, result);
  } else {
    backend_of(a).matmul({.a = a, .b = b, .out = result});
  }
  if (!any_tracked(a, b)) return result;
  const auto backward = [](Backward& pass) {
    if (pass.wants(0))
      pass.give(0, batched_product(pass.gradient(), transpose(conj(pass.saved(1)))));
    if (pass.wants(1))
      pass.give(1, batched_product(transpose(conj(pass.saved(0))), pass.gradient()));
  };
  const auto tangent = [&](const Tensors& t) {
    return autograd::combine(t[0].defined() ? batched_product(t[0], b) : t[0],
                             t[1].defined() ? batched_product(a, t[1]) : t[1], result.dtype());
  };
  const Tensors saved = {needs_grad(b) ? a : Tensor(), needs_grad(a) ? b : Tensor()};
  return record(result, {"matmul", {a, b}, saved, backward, tangent});
}

Shape batch_shape(const Tensor& matrices) {
  Shape shape = leading_shape(matrices);
  shape.erase(-1);
  return shape;
}

Tensor as_batch(const Tensor& matrices, Shape batch) {
  const Shape flat = {batch.numel(), matrices.size(-2), matrices.size(-1)};
  batch.push_back(flat[1]);
  batch.push_back(flat[2]);
  return reshape(broadcast_to(matrices, batch), flat);
}

}  // namespace

Tensor ops::over_matrices(std::string_view op, const Tensor& a, const Tensor& b,
                          const BatchedProduct& product) {
  check_device(op, a, b);
  if (a.rank() == 0 || b.rank() == 0) {
    fail<ShapeError>(op, "both sides need an axis: {} and {}", a.shape(), b.shape());
  }
  const int64_t inner = a.size(-1);
  if (inner != b.size(b.rank() == 1 ? 0 : -2)) {
    fail<ShapeError>(op, "inner sizes differ: {} and {}", a.shape(), b.shape());
  }
  if (b.rank() == 1) return squeeze(over_matrices(op, a, unsqueeze(b, 1), product), -1);
  if (b.rank() == 2) {  // all of a's leading axes become rows of one product
    Shape shape = leading_shape(a);
    const Tensor rows = reshape(a, {1, shape.numel(), inner});
    shape.push_back(b.size(1));
    return reshape(product(rows, unsqueeze(b, 0)), shape);
  }
  if (a.rank() == 1) return squeeze(over_matrices(op, unsqueeze(a, 0), b, product), -2);

  Shape shape;
  try {
    shape = broadcast_shapes(batch_shape(a), batch_shape(b));
  } catch (const ShapeError&) {
    fail<ShapeError>(op, "batches do not broadcast: {} and {}", a.shape(), b.shape());
  }
  const Tensor result = product(as_batch(a, shape), as_batch(b, shape));
  shape.push_back(a.size(-2));
  shape.push_back(b.size(-1));
  return reshape(result, shape);
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  check_not_quantized("matmul", a.dtype());
  check_not_quantized("matmul", b.dtype());
  const DType dtype = promote(a.dtype(), b.dtype());
  const auto is_whole = [](DType type) { return !is_floating(type) && !is_complex(type); };
  if (is_whole(dtype)) return over_matrices("matmul", a, b, integer_product);
  const auto operand = [&](const Tensor& x) { return is_whole(x.dtype()) ? cast(x, dtype) : x; };
  return over_matrices("matmul", operand(a), operand(b), batched_product);
}

}  // namespace weft

#include "weft/sci/two_four.h"

#include "core/rounding.h"
#include "ops/shared.h"
#include "sci/sparse/kernels.h"
#include "weft/ops/creation.h"
#include "weft/ops/index.h"
#include "weft/ops/linear.h"
#include "weft/ops/order.h"
#include "weft/ops/reduce.h"

namespace weft::sparse {
namespace {

constexpr int64_t places_a_word = 16;

Tensor shifts_in_word(const Device& device) {
  return arange(0, 2 * places_a_word, 2, DType::u32, device);
}

/// (m, runs, 2) places as words.
Tensor packed_places(const Tensor& places) {
  const int64_t rows = places.size(0), kept = 2 * places.size(1);
  const int64_t words = ceil_div(kept, places_a_word);
  const Tensor padded =
      pad(reshape(cast(places, DType::u32), {rows, kept}), {{0, words * places_a_word - kept}});
  const Tensor grouped = reshape(padded, {rows, words, places_a_word});
  return weft::sum(left_shift(grouped, shifts_in_word(places.device())), 2);
}

Tensor unpacked_places(const Tensor& words, int64_t runs) {
  const Tensor all =
      bitwise_and(right_shift(unsqueeze(words, 2), shifts_in_word(words.device())), 3);
  const Tensor rows = reshape(all, {words.size(0), words.size(1) * places_a_word});
  return cast(reshape(slice(rows, 1, 0, 2 * runs), {words.size(0), runs, 2}), DType::i32);
}

Tensor as_runs(const Tensor& matrix, int64_t length) {
  return reshape(matrix, {matrix.size(0), matrix.size(1) / length, length});
}

/// The values that stand at (m, runs, 2) places.
Tensor values_at_places(const Tensor& dense, const Tensor& places) {
  return reshape(take_along_axis(as_runs(dense, 4), places, 2), {dense.size(0), dense.size(1) / 2});
}

Tensor two_four_product(const TwoFourMatrix& a, const Tensor& x) {
  const Tensor& values = a.values();
  const DType dtype = promote(values.dtype(), x.dtype());
  const Tensor y = Tensor::empty({values.size(0), x.size(1)}, compute_dtype(dtype), x.device());
  if (values.numel() == 0 || y.numel() == 0) {
    view::fill(y, 0);
  } else {
    const auto ready = [&](const Tensor& operand) {
      const bool widened_as_read = !x.device().is_cpu() && byte_size(operand.dtype()) == 2;
      return view::contiguous(operand, widened_as_read ? operand.dtype() : y.dtype());
    };
    sci::run_kernel(x.device(), TwoFourProduct{ready(values), a.places(), ready(x), y});
  }
  Tensor result = view::contiguous(y, dtype);
  if (!ops::any_tracked(values, x)) return result;

  const auto backward = [](ops::Backward& pass) {
    const Tensor& g = pass.gradient();
    if (pass.wants(0)) {
      const Tensor whole = weft::matmul(g, weft::transpose(pass.saved(1)));
      pass.give(0, values_at_places(whole, unpacked_places(pass.saved(2), whole.size(1) / 4)));
    }
    if (pass.wants(1)) {
      const Tensor dense = to_dense(TwoFourMatrix(pass.saved(0), pass.saved(2)));
      pass.give(1, weft::matmul(weft::transpose(dense), g));
    }
  };
  const auto tangent = [&](const ops::Tensors& t) {
    return autograd::combine(t[0].defined() ? two_four_product({t[0], a.places()}, x) : t[0],
                             t[1].defined() ? two_four_product(a, t[1]) : t[1], dtype);
  };
  const ops::Tensors saved = {ops::needs_grad(x) ? values : Tensor(),
                              ops::needs_grad(values) ? x : Tensor(), a.places()};
  return ops::record(result, {"2:4 matmul", {values, x}, saved, backward, tangent});
}

}  // namespace

TwoFourMatrix::TwoFourMatrix(Tensor values, const Tensor& places)
    : values_(std::move(values)), places_(contiguous(places)) {
  ops::check_floating("2:4", "values", values_);
  ops::check_device("2:4", values_, places_);
  if (places.dtype() != DType::u32) {
    fail<ArgumentError>("2:4", "places must be u32, not {}", places.dtype());
  }
  if (values_.rank() != 2 || values_.size(1) % 2 != 0 ||
      places.shape() != Shape{values_.size(0), ceil_div(values_.size(1), places_a_word)}) {
    fail<ShapeError>("2:4", "values {} and places {} are not (m, k / 2) and (m, ⌈k / 32⌉)",
                     values_.shape(), places.shape());
  }
}

TwoFourMatrix compress_2_4(const Tensor& dense) {
  ops::check_floating("compress_2_4", "the matrix", dense);
  if (dense.rank() != 2 || dense.size(1) % 4 != 0) {
    fail<ShapeError>("compress_2_4", "{} is not a matrix whose columns 4 divides", dense.shape());
  }
  const Tensor ranked = argsort(weft::abs(as_runs(detach(dense), 4)), 2, Order::descending);
  const Tensor first = select(ranked, 2, 0), second = select(ranked, 2, 1);
  const Tensor places = stack({minimum(first, second), maximum(first, second)}, 2);
  return {values_at_places(dense, places), packed_places(places)};
}

Tensor prune_2_4(const Tensor& dense) { return to_dense(compress_2_4(dense)); }

Tensor to_dense(const TwoFourMatrix& a) {
  const Tensor values = as_runs(a.values(), 2);
  const Tensor places = unpacked_places(a.places(), values.size(1));
  const Tensor run = arange(4, DType::i32, values.device());
  const auto spread = [&](int64_t i) {
    return where(slice(places, 2, i, i + 1) == run, slice(values, 2, i, i + 1), 0);
  };
  return reshape(spread(0) + spread(1), a.shape());
}

Tensor matmul(const TwoFourMatrix& a, const Tensor& x) {
  ops::check_floating("matmul", "x", x);
  ops::check_device("matmul", a.values(), x);
  if ((x.rank() != 1 && x.rank() != 2) || x.size(0) != a.shape()[1]) {
    fail<ShapeError>("matmul", "{} and {} do not fit a 2:4 product", a.shape(), x.shape());
  }
  return x.rank() == 2 ? two_four_product(a, x) : squeeze(two_four_product(a, unsqueeze(x, 1)), 1);
}

}  // namespace weft::sparse

#include "weft/ops/quantize.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/thread_pool.h"
#include "core/fail.h"
#include "core/quantizers.h"
#include "core/storage.h"
#include "core/view.h"

namespace weft {
namespace {

constexpr std::string_view quantize_op = "quantize";

void check_arguments(const Tensor& x, DType dtype) {
  if (!can_quantize(dtype)) {
    fail<UnsupportedError>(quantize_op, "it writes q4_0, q5_0, q8_0, q4_k and q6_k, but not {}",
                           dtype);
  }
  if (!is_floating(x.dtype()) && !is_quantized(x.dtype())) {
    fail<ArgumentError>(quantize_op, "x must be floating or quantized, but is {}", describe(x));
  }
  if (!x.device().is_cpu()) {
    fail<ArgumentError>(quantize_op, "x must be on the CPU, but is {}", describe(x));
  }
  if (x.rank() == 0 || x.size(-1) % block_size(dtype) != 0) {
    fail<ShapeError>(quantize_op, "the rows of {} do not divide into {}'s blocks of {}", x.shape(),
                     dtype, block_size(dtype));
  }
}

void check_values(std::span<const float> values, int64_t first, const Quantizer& quantizer) {
  for (const float& value : values) {
    if (std::abs(value) <= quantizer.limit) continue;
    fail<ArgumentError>(quantize_op, "element {} is {}, but {} holds only finite values within ±{}",
                        first + (&value - values.data()), value, quantizer.dtype, quantizer.limit);
  }
}

}  // namespace

bool can_quantize(DType dtype) { return quantizer_for(dtype) != nullptr; }

Tensor quantize(const Tensor& x, DType dtype) {
  check_arguments(x, dtype);
  if (is_quantized(x.dtype())) view::check_whole_rows(quantize_op, x);
  if (x.dtype() == dtype) return x;

  const Quantizer& quantizer = *quantizer_for(dtype);
  const Tensor flat = view::reshape(x, {x.numel()});
  Tensor result = Tensor::empty(x.shape(), dtype);
  constexpr int64_t task_size = 8192;  // whole blocks of every type
  cpu::parallel_for(ceil_div(x.numel(), task_size), [&](int64_t task) {
    const int64_t first = task * task_size;
    const std::vector<float> values =
        view::narrow(flat, 0, first, std::min(task_size, x.numel() - first)).to_vector();
    check_values(values, first, quantizer);
    for (int64_t at = 0; at < std::ssize(values); at += block_size(dtype)) {
      quantizer.pack(&values[at], host_pointer(result) + byte_size(dtype, first + at));
    }
  });
  return result;
}

}  // namespace weft

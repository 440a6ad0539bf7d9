#include "kernel_cases.h"

#include "core/fail.h"
#include "weft/nn/kv_cache.h"
#include "weft/ops.h"
#include "weft/random.h"

namespace weft::cli {
namespace {

using Call = std::function<void()>;

constexpr int64_t width = 768, heads = 12, head_size = 64;

Tensor noise(const Shape& shape, const Device& device, DType dtype = DType::f32) {
  return uniform(shape, -1, 1, dtype, device);
}

double count(const Shape& shape) { return static_cast<double>(shape.numel()); }
double bytes(const Shape& shape, DType dtype = DType::f32) {
  return static_cast<double>(byte_size(dtype, shape.numel()));
}

KernelCase product(int64_t rows, int64_t in, int64_t out, DType dtype) {
  const auto prepare = [=](const Device& device) -> Call {
    return [x = noise({rows, in}, device, rows == 1 ? DType::f32 : dtype),
            weight = noise({out, in}, device, dtype)] { linear(x, weight); };
  };
  if (rows == 1) {
    return {message("mat-vec {} {}x{}", dtype, in, out), "GB/s", bytes({in, out}, dtype), prepare};
  }
  return {message("matmul {} {}x{}x{}", dtype, rows, in, out), "GFLOP/s",
          2 * count({rows, in, out}), prepare};
}

// Two products, of which the causal mask leaves half.
KernelCase causal_attention(int64_t batch, int64_t length, DType dtype) {
  return {message("attention {} {}x{}", dtype, batch, length), "GFLOP/s",
          2 * count({batch, length, length, width}), [=](const Device& device) -> Call {
            return [qkv = noise({batch, length, 3 * heads, head_size}, device, dtype)] {
              packed_attention(qkv, heads, {.causal = true});
            };
          }};
}

KernelCase decode_attention(int64_t length, DType dtype) {
  return {message("attention {} 1 of {}", dtype, length), "GB/s", 2 * bytes({length, width}, dtype),
          [=](const Device& device) -> Call {
            KvCache cache({1, heads, head_size, dtype}, length, device);
            cache.begin_step(length - 1);
            const Tensor past = noise({1, length - 1, heads, head_size}, device, dtype);
            cached_attention(past, past, past, cache.layer(0));
            cache.end_step();
            cache.begin_step(1);
            return [x = noise({1, 1, heads, head_size}, device, dtype), layer = cache.layer(0)] {
              cached_attention(x, x, x, layer);
            };
          }};
}

// `passes` counts the reads and writes of each element.
KernelCase streaming(std::string_view name, const Shape& shape, int passes,
                     Tensor (*op)(const Tensor&, const Tensor&)) {
  return {message("{} f32 {}x{}", name, shape[0], shape[1]), "GB/s", passes * bytes(shape),
          [=](const Device& device) -> Call {
            return [op, a = noise(shape, device), b = noise(shape, device)] { op(a, b); };
          }};
}

}  // namespace

std::vector<KernelCase> kernel_cases(const Device& device, std::string_view filter) {
  const bool small = device.is_cpu() || device.info().kind == DeviceKind::software_gpu;
  const int64_t side = small ? 256 : 4096;
  const int64_t tokens = small ? 32 : 512;
  const int64_t vocabulary = small ? 4096 : 50257;
  std::vector<KernelCase> cases;
  for (const DType dtype : {DType::f32, DType::f16}) {
    cases.push_back(product(side, side, side, dtype));
    for (const int64_t rows : {tokens, int64_t{1}}) {
      cases.push_back(product(rows, width, 3 * width, dtype));
      cases.push_back(product(rows, width, width, dtype));
      cases.push_back(product(rows, width, 4 * width, dtype));
      cases.push_back(product(rows, 4 * width, width, dtype));
    }
    cases.push_back(product(1, width, vocabulary, dtype));
    cases.push_back(causal_attention(1, small ? 64 : 512, dtype));
    if (!small) cases.push_back(causal_attention(8, 1024, dtype));
    cases.push_back(decode_attention(128, dtype));
    if (!small) cases.push_back(decode_attention(1024, dtype));
  }
  const Shape stream{small ? 256 : 32768, width};
  using In = const Tensor&;
  cases.push_back(streaming("layer norm", stream, 2, [](In a, In) { return layer_norm(a); }));
  cases.push_back(
      streaming("softmax", {tokens, vocabulary}, 2, [](In a, In) { return softmax(a); }));
  cases.push_back(streaming("gelu", stream, 2, [](In a, In) { return gelu_tanh(a); }));
  cases.push_back(streaming("add", stream, 3, [](In a, In b) { return a + b; }));
  std::erase_if(cases, [&](const auto& kernel) { return kernel.name.find(filter) == filter.npos; });
  if (cases.empty()) fail<ArgumentError>("kernels", "no kernel's name contains '{}'", filter);
  return cases;
}

}  // namespace weft::cli

#include <cmath>
#include <limits>

#include "core/blocks.h"
#include "core/storage.h"
#include "support/blocks.h"
#include "support/devices.h"
#include "support/oracle.h"
#include "support/tensors.h"
#include "weft/ops.h"

namespace weft::test {
namespace {

using enum DType;

struct Written {
  DType dtype;
  double error;  // root mean square, on normal values of size 1
  double limit;
};
constexpr Written written[] = {{q4_0, 0.088, 524032},
                               {q5_0, 0.044, 1048064},
                               {q8_0, 0.0055, 8319008},
                               {q4_k, 0.072, 4126752},
                               {q6_k, 0.0172, 266208256}};

Tensor bytes_of(const Tensor& x) {
  const size_t count = byte_size(x.dtype(), x.numel());
  return Tensor::from_bytes({host_pointer(x), count}, {x.size(0), int64_t(count) / x.size(0)}, u8);
}

double relative_error(const Tensor& x, DType dtype) {
  const Tensor error = cast(quantize(x, dtype), f64) - x;
  return std::sqrt(sum(square(error)).item<double>() / sum(square(cast(x, f64))).item<double>());
}

TEST(Quantize, KeepsTheErrorSmallAtAnyScale) {
  for (const auto& [dtype, error, limit] : written) {
    for (const float scale : {1.0F, 0.005F, 1000.0F}) {
      EXPECT_LT(relative_error(random_tensor({40, 256}, 1) * scale, dtype), error)
          << to_string(dtype) << " at " << scale;
    }
  }
}

TEST(Quantize, CopesWithAwkwardBlocks) {
  const Tensor noise = random_tensor({2, 256}, 2);
  const Tensor positions = broadcast_to(arange(256), {2, 256});
  for (const auto& [dtype, error, limit] : written) {
    SCOPED_TRACE(to_string(dtype));
    for (const Tensor& x :
         {full({2, 256}, 3), full({2, 256}, -0.25), noise + 50, noise - 50, abs(noise),
          where(positions == 7, 1000, noise), where(positions < 64, 0, noise), sign(noise) * limit,
          full({2, 256}, limit), full({2, 256}, -limit), noise * (limit / 4)}) {
      EXPECT_LT(relative_error(x, dtype), 1.5 * error) << x.to_vector()[0];
    }
    for (const double tiny : {0.0, 1e-12, 1e-22, 1e-40}) {
      EXPECT_TRUE(is_close(cast(quantize(noise * tiny, dtype), f32), zeros({2, 256}), 1e-11));
    }
  }
}

TEST(Quantize, TakesAnyFloatingViewOnAnyThreads) {
  const Tensor x = cast(cast(random_tensor({70, 256}, 3), bf16), f32);
  const Tensor expected = bytes_of(quantize(x, q4_k));
  for (const int threads : {1, 3}) {
    set_cpu_threads(threads);
    for (const Tensor& same : {cast(x, bf16), transpose(clone(transpose(cast(x, f64))))}) {
      EXPECT_TRUE(is_close(bytes_of(quantize(same, q4_k)), expected, 0));
    }
  }
  set_cpu_threads(0);

  const Tensor packed = quantize(x, q8_0);
  EXPECT_TRUE(quantize(packed, q8_0).shares_memory_with(packed));
  EXPECT_TRUE(is_close(quantize(packed, q4_0), quantize(cast(packed, f32), q4_0), 0));
  EXPECT_EQ(quantize(zeros({0, 32}), q4_0).shape(), Shape({0, 32}));
}

TEST(Quantize, RefusesByCause) {
  using Limits = std::numeric_limits<double>;
  for (const auto& [dtype, error, limit] : written) {
    EXPECT_TRUE(can_quantize(dtype));
    for (const double bad : {Limits::quiet_NaN(), -Limits::infinity(), limit * 1.01}) {
      const Tensor x = where(arange(10240) == 9000, bad, 0.0);
      EXPECT_TRUE(throws<ArgumentError>([&, dtype = dtype] { quantize(x, dtype); }, "9000"));
    }
  }
  EXPECT_FALSE(can_quantize(q3_k) || can_quantize(f16));
  EXPECT_TRUE(throws<UnsupportedError>([] { quantize(ones({256}), q3_k); }, "not q3_k"));
  EXPECT_TRUE(throws<ShapeError>([] { quantize(ones({4, 576}), q4_k); }, "blocks of 256"));
  EXPECT_TRUE(throws<ShapeError>([] { quantize(ones({}), q8_0); }, "blocks of 32"));
  EXPECT_TRUE(throws<ArgumentError>([] { quantize(arange(32), q8_0); }, "i32"));
  for (const std::string& form : gpu_forms()) {
    const Tensor x = to(ones({32}), device_for(form));
    EXPECT_TRUE(throws<ArgumentError>([&] { quantize(x, q8_0); }, "on the CPU"));
  }
}

// For tests/python/test_blocks.py.
TEST(Quantize, IsShownToTheOracle) {
  const Tensor x = random_tensor({12, 512}, 4) * exp(random_tensor({12, 1}, 5)) * 0.05;
  fill(slice(select(x, 0, 0), 0, 0, 64), 0);
  std::vector<std::pair<std::string, Tensor>> shown = {{"x", x}};
  for (const DType dtype : quantized_dtypes) {
    const std::string name(to_string(dtype));
    const Tensor blocks = random_blocks(dtype, {3, 768}, 6);
    const Tensor plain = Tensor::empty(blocks.shape());
    dequantize_blocks(dtype, host_pointer(blocks), blocks.numel(), host_pointer<float>(plain));
    EXPECT_TRUE(is_close(cast(blocks, f32), plain, 0)) << name;
    EXPECT_NEAR(sqrt(mean(square(plain))).item(), 1, 0.3) << name;
    shown.insert(shown.end(), {{name + ".random", bytes_of(blocks)}, {name + ".values", plain}});
    if (can_quantize(dtype)) shown.emplace_back(name + ".written", bytes_of(quantize(x, dtype)));
  }
  show_oracle("blocks", shown);
}

}  // namespace
}  // namespace weft::test

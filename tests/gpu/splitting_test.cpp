// Ops on tensors that pass the binding limit, against the CPU.
#include <functional>

#include "support/blocks.h"
#include "support/devices.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/ops.h"
#include "weft/random.h"

namespace weft::test {
namespace {

constexpr uint64_t binding_bytes = 64 << 10;

using Inputs = std::vector<Tensor>;

class Splitting : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    gpu = Device::gpu({.profile = GpuProfile::baseline, .max_binding_bytes = binding_bytes});
  }
  static void TearDownTestSuite() { gpu.reset(); }

  /// The result, and then the gradient of each input.
  static Inputs run_on(const Device& device, const std::vector<Shape>& shapes,
                       const std::function<Tensor(const Inputs&)>& op) {
    manual_seed(3, device);
    Inputs inputs;
    for (const Shape& shape : shapes) {
      inputs.push_back(random_tensor(shape, inputs.size(), device));
      set_requires_grad(inputs.back());
    }
    Inputs results = {op(inputs)};
    backward(sum(results[0] * random_tensor(results[0].shape(), 99, device)));
    for (const Tensor& input : inputs) results.push_back(grad(input));
    return results;
  }

  static void check(const std::vector<Shape>& shapes,
                    const std::function<Tensor(const Inputs&)>& op) {
    const Inputs expected = run_on(Device::cpu(), shapes, op);
    const Inputs actual = run_on(*gpu, shapes, op);
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(is_close(actual[i], expected[i], i == 0 ? 1e-4 : 1e-3)) << "result " << i;
    }
  }

  static inline std::optional<Device> gpu;
};

TEST_F(Splitting, TableRowsOnBothSidesOfACut) {
  const Tensor ids = Tensor::from<int32_t>({511, 512, 999, 0, 512}, {5});
  check({{1000, 32}}, [&](const Inputs& x) { return embedding(x[0], ids); });
}

TEST_F(Splitting, ElementwiseWithBroadcastAndTransposedViews) {
  check({{300, 200}, {200, 300}, {200}},
        [](const Inputs& x) { return x[0] * transpose(x[1], 0, 1) + x[2]; });
}

TEST_F(Splitting, Reductions) {
  check({{70000}}, [](const Inputs& x) { return mean(x[0]); });
  check({{700, 100}}, [](const Inputs& x) { return sum(x[0], {0}); });
  const Tensor x = random_tensor({70000}, 1);
  EXPECT_EQ(argmax(to(x, *gpu), 0).item<int>(), argmax(x, 0).item<int>());
}

TEST_F(Splitting, ProductsAlongEveryAxis) {
  check({{1, 32}, {1000, 32}}, [](const Inputs& x) { return linear(x[0], x[1]); });
  check({{40, 32}, {1000, 32}, {1000}},
        [](const Inputs& x) { return linear(x[0], x[1], {.bias = x[2]}); });
}

TEST_F(Splitting, FlipsReadBackwardsAcrossCuts) {
  check({{3, 200, 101}}, [](const Inputs& x) { return flip(x[0], {0, 2}); });
  check({{50001}}, [](const Inputs& x) { return flip(x[0], {0}); });
}

TEST_F(Splitting, SemiringAndIntegerProductsAlongEveryAxis) {
  const auto shortest = [](const Inputs& x) {
    return semiring_matmul(x[0], x[1], Semiring::min_plus);
  };
  check({{150, 130}, {130, 170}}, shortest);
  check({{2, 600}, {600, 40}}, shortest);
  const Tensor bytes = cast(random_tensor({3, 1001}, 1) * 30, DType::i8);
  const Tensor on_gpu = to(bytes, *gpu);
  EXPECT_EQ(matmul(on_gpu, transpose(on_gpu)).to_vector<int32_t>(),
            matmul(bytes, transpose(bytes)).to_vector<int32_t>());
}

TEST_F(Splitting, QuantizedRows) {
  const Tensor blocks = random_blocks(DType::q5_0, {2002, 96}, 1);
  const Tensor on_gpu = to(blocks, *gpu);
  const Tensor values = cast(blocks, DType::f32);
  const Tensor ids = Tensor::from<int32_t>({1023, 1024, 2001, 0}, {4});
  EXPECT_TRUE(is_close(embedding(on_gpu, ids), embedding(values, ids), 0));
  EXPECT_TRUE(is_close(cast(on_gpu, DType::f32), values, 0));
  for (const int64_t rows : {1, 9}) {
    const Tensor x = random_tensor({rows, 96}, 2) / 10;
    const LinearOptions gated{.activation = Activation::silu, .gated = true};
    EXPECT_TRUE(is_close(linear(to(x, *gpu), on_gpu, gated), linear(x, values, gated), 1e-4));
  }
}

TEST_F(Splitting, RowKernels) {
  check({{600, 64}, {64}, {64}},
        [](const Inputs& x) { return softmax(layer_norm(x[0], x[1], x[2])); });
  const Tensor targets = Tensor::from(std::vector<int32_t>(40, 777), {40});
  check({{40, 1000}},
        [&](const Inputs& x) { return cross_entropy(x[0], to(targets, x[0].device())); });
}

TEST_F(Splitting, RandomDrawsDoNotDependOnTheCuts) {
  check({{50000}}, [](const Inputs& x) { return dropout(x[0], 0.5); });
  check({{12, 32, 6, 8}}, [](const Inputs& x) {
    return packed_attention(x[0], 2, {.causal = true, .dropout = 0.25});
  });
}

TEST_F(Splitting, WhatCannotBeCutIsRefusedByName) {
  const Tensor row = random_tensor({1, 20000}, 1, *gpu);
  EXPECT_TRUE(throws<UnsupportedError>([&] { softmax(row); }, "bindings of 64.0 KiB"));
}

}  // namespace
}  // namespace weft::test

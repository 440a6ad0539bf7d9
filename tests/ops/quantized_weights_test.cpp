// What ops do with a quantized tensor: the same as with its values, or a refusal that names it.
#include <functional>

#include "support/blocks.h"
#include "support/devices.h"
#include "support/files.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/io/npy.h"
#include "weft/io/safetensors.h"
#include "weft/nn/state.h"
#include "weft/ops.h"
#include "weft/optim.h"
#include "weft/random.h"

namespace weft::test {
namespace {

using enum DType;
using Tensors = std::vector<Tensor>;

struct Use {
  const char* text;
  Tensor (*run)(const Tensor& w, const Tensor& x);
};
#define USE(...)                                                                           \
  Use {                                                                                    \
    #__VA_ARGS__, [](const Tensor& w [[maybe_unused]], const Tensor& x [[maybe_unused]]) { \
      return (__VA_ARGS__);                                                                \
    }                                                                                      \
  }

Tensor ids(const std::vector<int32_t>& values) {
  return Tensor::from(values, {std::ssize(values)});
}

Tensor with_rows_replaced(const Tensor& w) {
  Tensor copy = clone(w);
  assign(slice(copy, 0, 1, 4), slice(copy, 0, 0, 3));
  return copy;
}

class QuantizedWeights : public DeviceTest {
 protected:
  // Products are near 1.
  const Tensor x_ = random_tensor({6, 64}, 1, device(), f32, 0.125);
  const Tensor w_ = to(random_blocks(q4_0, {6, 64}, 2), device());
  const Tensor values_ = cast(to(w_, Device::cpu()), f32);

  // A loss, and its gradients for x, a norm's gain and a bias.
  Tensors trained(const Tensor& w) const {
    const Tensors leaves = {set_requires_grad(detach(to(x_, w.device()))),
                            set_requires_grad(full({64}, 0.125, f32, w.device())),
                            set_requires_grad(random_tensor({6}, 3, w.device()))};
    const NormOptions norm{.gain = leaves[1], .kind = NormKind::rms};
    const Tensor y =
        linear(leaves[0], w, {.norm = norm, .bias = leaves[2], .activation = Activation::silu});
    const Tensor gated = linear(leaves[0], w, {.activation = Activation::silu, .gated = true});
    Tensor loss = mean(square(y)) + mean(gated);
    for (const LossReduction reduction : {LossReduction::mean, LossReduction::none}) {
      loss = loss + mean(linear_cross_entropy(leaves[0], w, ids({1, 5, -1, 0, 2, 2}),
                                              {norm, leaves[2], reduction, 4}));
    }
    Tensors results = gradients(loss, leaves);
    results.push_back(loss);
    return results;
  }
};

// Nothing here differs among GPU forms, whose kernels have tests of their own.
std::vector<std::string> cpu_and_one_gpu() {
  std::vector<std::string> forms = device_forms();
  forms.resize(std::min<size_t>(forms.size(), 2));
  return forms;
}
WEFT_ON_FORMS(QuantizedWeights, cpu_and_one_gpu());

TEST_P(QuantizedWeights, ActAsTheirValues) {
  const Use uses[] = {
      USE(cast(w, f32)),
      USE(cast(w, f16)),
      USE(clone(w)),
      USE(slice(w, 0, 1, 4)),
      USE(slice(w, 0, 6)),
      USE(cast(select(w, 0, 3), f32)),
      USE(cast(slice(select(w, 0, 3), 0, 32), f32)),
      USE(cast(reshape(w, {2, 6, 32}), f32)),
      USE(cast(transpose(transpose(w)), f32)),
      USE(concat({slice(w, 0, 5), w})),
      USE(stack({w, w})),
      USE(with_rows_replaced(w)),
      USE(linear(x, w)),
      USE(linear(select(x, 0, 0), slice(w, 0, 3))),
      USE(linear(slice(x, 0, 0, 0), w)),
      USE(linear(x, slice(w, 0, 0, 0))),
      USE(linear(x, w, {.activation = Activation::silu, .gated = true})),
      USE(linear_cross_entropy(x, w, ids({0, 1, 2, 3, 4, -1}))),
      USE(embedding(w, ids({5, 0, 5}))),
      USE(embedding(slice(w, 0, 1), ids({0, 4}), {.residual = select(x, 0, 1)})),
  };
  for (const auto& [text, run] : uses) {
    const Tensor expected = run(values_, to(x_, Device::cpu()));
    const Tensor actual = run(w_, x_);
    EXPECT_TRUE(is_close(actual, expected, 4e-3)) << text;
    EXPECT_TRUE(actual.dtype() == expected.dtype() || actual.dtype() == q4_0) << text;
  }
  EXPECT_EQ(concat({w_, w_}).dtype(), q4_0);
}

TEST_P(QuantizedWeights, AreRefusedByNameElsewhere) {
  const Use uses[] = {
      // Arithmetic
      USE(-w),
      USE(floor(w)),
      USE(gelu(w)),
      USE(x + w),
      USE(w * 2),
      USE(w == w),
      USE(w < x),
      USE(isfinite(w)),
      USE(where(w, x, x)),
      USE(where(x > 0, w, x)),
      USE(clamp(w, 0, 1)),
      USE(w += 1, w),
      USE(x *= w, x),
      USE(fill(w, 0), w),
      USE(assign(w, x), w),
      USE(gate(w, {})),
      // Reductions
      USE(sum(w)),
      USE(mean(w)),
      USE(var(w)),
      USE(max(w, 0)),
      USE(argmin(w)),
      USE(logsumexp(w)),
      USE(softmax(w)),
      USE(log_softmax(w)),
      USE(rms_norm(w)),
      USE(layer_norm(x, select(w, 0, 0))),
      USE(normalize_into(w, x), w),
      // Making one
      USE(cast(x, q4_0)),
      USE(cast(w, q8_0)),
      USE(cast(w, i32)),
      USE(zeros_like(w)),
      USE(ones({32}, q4_0, x.device())),
      USE(arange(32, q4_0, x.device())),
      USE(normal({32}, 0, 1, q4_0, x.device())),
      USE(linear(x, x, {.dtype = q4_0})),
      USE(embedding(x, ids({0}), {.dtype = q4_0})),
      USE(embedding(w, ids({0}), {.dtype = i32})),
      USE(embedding(cast(x, i32), ids({0}), {.dtype = q4_0})),
      // Layout
      USE(concat({w, x})),
      USE(concat({x, w})),
      USE(concat({w, w}, 1)),
      USE(stack({w, w}, 1)),
      USE(pad(w, {{32, 0}})),
      USE(contiguous(transpose(w))),
      USE(flatten(transpose(w))),
      USE(cast(slice(w, 1, 32), f32)),
      USE(cast(slice(w, 0, 0, 6, 2), f32)),
      USE(cast(slice(flatten(w), 0, 16, 48), f32)),
      USE(cast(reshape(w, {24, 16}), f32)),
      USE(clone(broadcast_to(select(w, 0, 0), {2, 64}))),
      USE(cast(unfold(w, 1, 32), f32)),
      USE(Readback(select(w, 1, 0)).result()),
      USE(assign(slice(w, 1, 32), slice(w, 1, 0, 32)), w),
      USE(linear(slice(x, 1, 32), slice(w, 1, 32))),
      USE(linear(transpose(x), transpose(w))),
      USE(embedding(transpose(w), ids({0}))),
      // In the wrong role
      USE(matmul(x, transpose(w))),
      USE(matmul(w, transpose(x))),
      USE(linear(w, x)),
      USE(embedding(x, w)),
      USE(embedding(x, ids({0}), {.residual = select(w, 0, 0)})),
      USE(cross_entropy(w, ids({0, 0, 0, 0, 0, 0}))),
      USE(mse_loss(x, w)),
      USE(dropout(w, 0.5)),
      USE(conv1d(reshape(x, {1, 6, 64}), reshape(w, {1, 6, 64}))),
      USE(max_pool1d(w, 2)),
      USE(attention(reshape(x, {1, 6, 1, 64}), reshape(w, {1, 6, 1, 64}),
                    reshape(x, {1, 6, 1, 64}))),
      USE(set_requires_grad(w)),
      USE(set_data(set_requires_grad(detach(x)), w), w),
      USE(jvp([](const Tensors& in) { return cast(in[0], f32); }, {w}, {x}).value),
  };
  for (const Use& use : uses) {
    EXPECT_TRUE(throws<Error>([&] { use.run(w_, x_); }, "q4_0")) << use.text;
  }
  EXPECT_TRUE(is_close(w_, values_, 0));
}

TEST_P(QuantizedWeights, PassGradientsThrough) {
  const Tensors expected = trained(values_);
  for (const bool mixed : {false, true}) {
    const MixedPrecision scope(mixed);
    EXPECT_EQ(linear(x_, w_).dtype(), mixed ? f16 : f32);
    const Tensors actual = trained(w_);
    for (size_t i = 0; i < actual.size(); ++i) {
      EXPECT_TRUE(is_close(actual[i], expected[i], mixed || !device().is_cpu() ? 5e-3 : 1e-5)) << i;
    }
  }
}

TEST(QuantizedWeight, HasDerivativesOfAnyOrder) {
  const Tensor w = random_blocks(q8_0, {5, 32}, 1);
  const Tensor x = random_tensor({2, 32}, 2, Device::cpu(), f64, 0.2);
  const Tensor direction = random_tensor({2, 32}, 3, Device::cpu(), f64);
  const auto curvature = [&](const Tensor& weight) {
    return hvp([&](const Tensor& at) { return sum(sin(linear(at, weight))); }, x, direction);
  };
  EXPECT_TRUE(is_close(curvature(w), curvature(cast(w, f64)), 1e-12));
}

TEST(QuantizedWeight, IsNeverUnpackedWhole) {
  // Three runs of rows, the last a short one.
  const Tensor w = concat(Tensors(65, random_blocks(q4_0, {33, 4096}, 1)));
  const Tensor x = set_requires_grad(random_tensor({2, 4096}, 2));
  const Tensor seed = random_tensor({2, 65 * 33}, 3, Device::cpu(), f32, 0.02);
  const Tensor expected = matmul(seed, cast(w, f32));

  const Device cpu = Device::cpu();
  cpu.set_max_memory(cpu.counters().bytes_in_use + byte_size(f32, w.numel()) * 6 / 10);
  EXPECT_NO_THROW(backward(linear(x, w), {seed}));
  cpu.set_max_memory(0);
  EXPECT_TRUE(is_close(grad(x), expected, 1e-5));
}

TEST(QuantizedWeight, IsWidenedOrRefusedByFileWriters) {
  const TempDir folder;
  const Tensor w = random_blocks(q4_k, {2, 256}, 1);
  save_npy(folder.path() / "blocks", w);
  save_npy(folder.path() / "values", cast(w, f32));
  EXPECT_EQ(read_file(folder.path() / "blocks"), read_file(folder.path() / "values"));
  const auto refused = folder.path() / "refused";
  EXPECT_TRUE(throws<UnsupportedError>([&] { save_npy(refused, transpose(w)); }, "q4_k"));
  EXPECT_TRUE(throws<UnsupportedError>([&] { save_safetensors(refused, {{"w", w}}); }, "q4_k"));
  EXPECT_FALSE(std::filesystem::exists(refused));
}

struct Layer : nn::Module {
  Layer() {
    add_parameter("weight", weight);
    add_parameter("bias", bias);
  }
  Tensor weight = random_blocks(q8_0, {4, 32}, 1);
  Tensor bias = zeros({4});
};

TEST(QuantizedWeight, StaysFrozenInAModule) {
  Layer layer;
  layer.unfreeze();
  optim::AdamW optimizer(layer.parameters());
  backward(sum(linear(ones({32}), layer.weight, {.bias = layer.bias})));
  optimizer.step();
  EXPECT_LT(max(layer.bias).item(), 0);
  EXPECT_TRUE(is_close(layer.weight, Layer().weight, 0));

  const auto load = [&](const Tensor& w) {
    nn::load_state(layer, {{"bias", ones({4})}, {"weight", w}});
  };
  EXPECT_TRUE(
      throws<FormatError>([&] { load(random_blocks(q4_0, {4, 32}, 2)); }, "q4_0, not q8_0"));
  EXPECT_TRUE(throws<FormatError>([&] { load(ones({4, 32})); }, "f32, not q8_0"));
  load(random_blocks(q8_0, {4, 32}, 2));
  EXPECT_TRUE(is_close(layer.weight, random_blocks(q8_0, {4, 32}, 2), 0));
}

}  // namespace
}  // namespace weft::test

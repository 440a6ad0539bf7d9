// What decoding and training steps rely on: random numbers, precision, memory and replay.
#include "support/devices.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/ops.h"
#include "weft/random.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

using Tensors = std::vector<Tensor>;

class Steps : public DeviceTest {
 protected:
  static Tensor draw(const Shape& shape = {9}) {
    return uniform(shape, 0, 1, DType::f32, device());
  }
};
WEFT_ON_EVERY_DEVICE(Steps);

/// One transformer block with a tied head, whose gradients are views of one buffer.
class TinyModel {
 public:
  explicit TinyModel(const Device& device)
      : ids_(Tensor::from<int32_t>({1, 1, 3, 1, 9, 0, 2, 10, 4, 5}, {2, 5}, device)) {
    const Shape shapes[] = {{11, 16}, {48, 16}, {16, 16}, {32, 16}, {16, 32}, {32}, {16}};
    int64_t total = 0;
    for (const Shape& shape : shapes) total += shape.numel();
    buffer = zeros({total}, DType::f32, device);
    int64_t start = 0;
    for (const Shape& shape : shapes) {
      p_.push_back(set_requires_grad(random_tensor(shape, start, device, DType::f32, 0.3)));
      set_grad(p_.back(), reshape(slice(buffer, 0, start, start + shape.numel()), shape));
      start += shape.numel();
    }
  }

  void step(bool checkpointed = false, bool mixed = false) const {
    const TensorFunction block = [this](const Tensors& in) { return run_block(in[0]); };
    fill(buffer, 0);
    Tensor loss;
    {
      const MixedPrecision precision(mixed);
      const Tensor x = embedding(p_[0], slice(ids_, 1, 0, -1));
      loss = linear_cross_entropy(checkpointed ? checkpoint(block, {x}) : block({x}), p_[0],
                                  slice(ids_, 1, 1), {.norm = NormOptions{p_[6]}, .chunk_rows = 5});
    }
    backward(loss);
  }

  Tensor buffer;

 private:
  Tensor run_block(Tensor x) const {
    const Tensor qkv = reshape(linear(x, p_[1], {.norm = NormOptions{p_[6]}}), {2, 4, 6, 8});
    const Tensor heads = packed_attention(qkv, 2, {.causal = true, .dropout = 0.2});
    x = dropout(linear(flatten(heads, 2), p_[2]), 0.2, x);
    const Tensor up = linear(
        x, p_[3], {.norm = NormOptions(), .bias = p_[5], .activation = Activation::gelu_tanh});
    return linear(up, p_[4], {.residual = x});
  }

  Tensor ids_;
  Tensors p_;
};

Tensor seeded_gradients(const Device& device, bool checkpointed, bool mixed) {
  const TinyModel model(device);
  manual_seed(3, device);
  model.step(checkpointed, mixed);
  return model.buffer;
}

TEST_P(Steps, DrawsAreTheSameOnEveryDevice) {
  manual_seed(uint64_t{7} << 33, device());
  const Tensor here = concat({draw(), normal({7}, 1, 2, DType::f32, device())});
  manual_seed(uint64_t{7} << 33, Device::cpu());
  EXPECT_TRUE(is_close(here, concat({uniform({9}), normal({7}, 1, 2)}), 1e-4));
}

TEST_P(Steps, DrawsFollowTheirDistributions) {
  manual_seed(1, device());
  const Tensor flat = uniform({20000}, -1, 3, DType::f32, device());
  EXPECT_GE(min(flat).item(), -1);
  EXPECT_LT(max(flat).item(), 3);
  EXPECT_NEAR(mean(flat).item(), 1, 0.03);
  const Tensor bell = normal({20000}, 5, 2, DType::f32, device());
  EXPECT_NEAR(mean(bell).item(), 5, 0.05);
  EXPECT_NEAR(var(bell).item(), 4, 0.15);
  const Tensor dropped = dropout(ones_like(flat), 0.25);
  EXPECT_NEAR(mean(dropped == 0).item(), 0.25, 0.01);
  EXPECT_FLOAT_EQ(max(dropped).item(), 1 / 0.75);
}

TEST_P(Steps, AGeneratorResumesFromItsState) {
  const Generator::State outside = default_generator(device()).state();
  {
    const Generator generator(42, device());
    const GeneratorScope scope(generator);
    const Tensor first = draw();
    const Generator::State state = generator.state();
    const Tensor second = draw();
    EXPECT_FALSE(is_close(second, first, 0));
    generator.set_state(state);
    EXPECT_TRUE(is_close(draw(), second, 0));

    const GeneratorScope other_stream(Generator(42, device(), 1));
    EXPECT_FALSE(is_close(draw(), first, 0));
  }
  EXPECT_EQ(default_generator(device()).state(), outside);
}

TEST_P(Steps, CheckpointsChangeNoBitOfTheGradients) {
  for (const bool mixed : {false, true}) {
    const Tensor plain = seeded_gradients(device(), false, mixed);
    const Generator::State after = default_generator(device()).state();
    EXPECT_TRUE(is_close(seeded_gradients(device(), true, mixed), plain, 0));
    EXPECT_EQ(default_generator(device()).state(), after);
  }
}

TEST_P(Steps, MixedPrecisionStaysNearF32) {
  const Tensor exact = seeded_gradients(Device::cpu(), false, false);
  const Tensor mixed = seeded_gradients(device(), false, true);
  EXPECT_TRUE(is_close(seeded_gradients(device(), false, false), exact, 1e-4));
  EXPECT_TRUE(is_close(mixed, exact, 2e-3));
  EXPECT_FALSE(is_close(mixed, exact, 1e-6));
}

TEST_P(Steps, MixedPrecisionUsesTheHalfCopy) {
  const Tensor x = ones({1, 2}, DType::f32, device());
  const Tensor weight = set_requires_grad(ones({2, 2}, DType::f32, device()));
  set_half_copy(weight, full({2, 2}, 3, DType::f16, device()));
  EXPECT_EQ(max(linear(x, weight)).item(), 2);
  const MixedPrecision mixed;
  const Tensor y = linear(x, weight);
  EXPECT_EQ(y.dtype(), DType::f16);
  EXPECT_EQ(max(y).item(), 6);
  EXPECT_EQ(linear(x, weight, {.residual = x}).dtype(), DType::f32);
  EXPECT_EQ(gradients(sum(y), {weight})[0].dtype(), DType::f32);
}

TEST_P(Steps, AReplayedStepDrawsNewMasksAndMatchesEagerSteps) {
  const TinyModel model(device());
  Tensors eager;
  manual_seed(3, device());
  for (int step = 0; step < 3; ++step) {
    model.step(true);
    eager.push_back(clone(model.buffer));
  }
  EXPECT_FALSE(is_close(eager[2], eager[1], 1e-3));

  manual_seed(3, device());
  Replay replay(device(), [&] { model.step(true); });
  for (const Tensor& expected : eager) {
    replay.run();
    EXPECT_TRUE(is_close(model.buffer, expected, 0));
  }
  EXPECT_EQ(replay.is_captured(), !device().is_cpu());
}

TEST_P(Steps, CachedAttentionMatchesAttention) {
  const Tensors qkv = split_sizes(random_tensor({1, 5, 4, 8}, 1, device()), {2, 1, 1}, 2);
  const PagedKv cache{.keys = zeros({1, 64, 8}, DType::f32, device()),
                      .values = zeros({1, 64, 8}, DType::f32, device()),
                      .page_table = zeros({1, 1}, DType::i32, device()),
                      .lengths = zeros({1}, DType::i32, device()),
                      .max_length = 5};
  const auto attend = [&](int64_t start, int64_t stop) {
    fill(cache.lengths, static_cast<double>(start));
    const auto part = [&](int which) { return slice(qkv[which], 1, start, stop); };
    return cached_attention(part(0), part(1), part(2), cache);
  };
  EXPECT_TRUE(is_close(concat({attend(0, 4), attend(4, 5)}, 1),
                       attention(qkv[0], qkv[1], qkv[2], {.causal = true}), 1e-5));
}

/// The most memory that `work` takes on the CPU beyond what was in use.
template <class Work>
uint64_t extra_bytes(const Work& work) {
  const Device cpu = Device::cpu();
  cpu.release_cached_memory();
  cpu.reset_peak_memory();
  const uint64_t before = cpu.counters().peak_bytes_reserved;
  work();
  return cpu.counters().peak_bytes_reserved - before;
}

TEST(StepMemory, DecodingOpsAllocateOnlyTheirResult) {
  const Tensor weight = ones({1024, 1024});
  const Tensor x = select(ones({4, 3, 1024}), 1, -1);
  const LinearOptions options{
      .norm = NormOptions(), .bias = ones({1024}), .activation = Activation::gelu, .residual = x};
  const Tensor ids = arange(4);
  const uint64_t result = extra_bytes([&] { clone(x); });
  EXPECT_EQ(extra_bytes([&] { linear(x, weight, options); }), result);
  EXPECT_EQ(extra_bytes([&] { embedding(weight, ids, {.residual = x}); }), result);
}

TEST(StepMemory, WeightGradientsNeedNoTemporary) {
  const Tensor weight = set_requires_grad(ones({512, 512}));
  set_grad(weight, zeros_like(weight));
  const Tensor loss = sum(linear(embedding(weight, arange(2)), weight));
  EXPECT_LT(extra_bytes([&] { backward(loss); }), 512 * 512 / 4);
  EXPECT_EQ(min(grad(weight)).item(), 2);
  EXPECT_EQ(max(grad(weight)).item(), 514);
}

TEST(StepMemory, TheHeadNeverHoldsAllLogits) {
  const Tensor x = set_requires_grad(ones({1024, 4}));
  const Tensor weight = set_requires_grad(ones({1000, 4}));
  const Tensor targets = zeros({1024}, DType::i32);
  for (const LossReduction reduction : {LossReduction::mean, LossReduction::none}) {
    const LinearCrossEntropyOptions options{.reduction = reduction, .chunk_rows = 32};
    EXPECT_LT(
        extra_bytes([&] { backward(sum(linear_cross_entropy(x, weight, targets, options))); }),
        1024 * 1000 * sizeof(float) / 4);
  }
}

}  // namespace
}  // namespace weft::test

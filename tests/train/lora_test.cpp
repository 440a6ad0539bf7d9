#include "weft/nn/lora.h"

#include <algorithm>

#include "support/devices.h"
#include "support/models.h"
#include "weft/models/adapter.h"
#include "weft/ops.h"
#include "weft/optim/rules.h"
#include "weft/train/trainer.h"

namespace weft {
namespace {

using test::is_close;
using test::random_tensor;

constexpr int64_t in = 32, out = 12;

/// Rows 4 and 5 have none.
std::vector<nn::LoraPart> some_parts() {
  return {{random_tensor({2, in}, 1) * 0.2, random_tensor({4, 2}, 2), 3, 0},
          {random_tensor({3, in}, 3) * 0.2, random_tensor({6, 3}, 4), 1.5, 6}};
}

Tensor with_parts(const Tensor& weight, const std::vector<nn::LoraPart>& parts) {
  Tensor sum = cast(weight, DType::f32);
  for (const auto& [down, up, alpha, first] : parts) {
    const Tensor change = matmul(up, down) * (alpha / static_cast<double>(down.size(0)));
    sum = sum + pad(change, {{first, out - first - up.size(0)}, {0, 0}});
  }
  return sum;
}

TEST(Lora, EqualsTheChangedWeightUnderEveryFusedStep) {
  nn::LayerNorm norm(random_tensor({in}, 5), random_tensor({in}, 6));
  const Tensor x = set_requires_grad(random_tensor({2, 3, in}, 7));
  const Tensor bias = random_tensor({out}, 8);
  const nn::LinearCall calls[] = {
      {},
      {.norm = &norm, .residual = random_tensor({2, 3, out}, 9)},
      {.norm = &norm, .activation = Activation::gelu, .residual = random_tensor({2, 3, out}, 10)},
      {.norm = &norm, .activation = Activation::silu, .gated = true}};
  for (const DType dtype : {DType::f32, DType::f16, DType::bf16}) {
    const Tensor weight = cast(random_tensor({out, in}, 11) * 0.2, dtype);
    const std::vector<nn::LoraPart> parts = some_parts();
    nn::Linear layer(weight, bias);
    layer.freeze();
    layer.adapt(parts);
    const std::vector<Tensor> stacked = layer.lora()->parameters();
    const Tensor down = set_requires_grad(parts[1].down), up = set_requires_grad(parts[1].up);
    for (const nn::LinearCall& call : calls) {
      const Tensor expected =
          linear(x, with_parts(weight, parts),
                 {call.norm != nullptr ? std::optional(norm.options()) : std::nullopt, bias,
                  call.activation, call.gated, call.residual});
      const Tensor y = layer(x, call), seed = random_tensor(y.shape(), 12);
      EXPECT_TRUE(is_close(y, expected, 1e-4));
      const auto wanted = gradients(expected, {x, down, up}, {.seed = seed});
      const auto got = gradients(y, {x, stacked[0], stacked[1]}, {.seed = seed});
      EXPECT_TRUE(is_close(got[0], wanted[0], 1e-4));
      EXPECT_TRUE(is_close(slice(got[1], 0, 2, 5), wanted[1], 1e-4));
      EXPECT_TRUE(is_close(slice(got[2], 0, 4, out), pad(wanted[2], {{2, 0}, {2, 0}}), 1e-4));
      const NoGrad no_grad;
      EXPECT_TRUE(is_close(layer(x, call), expected, 1e-4));
    }
  }
}

TEST(Lora, MergesAndRefusesWhatDoesNotFit) {
  const Tensor weight = random_tensor({out, in}, 1);
  nn::Linear layer(clone(weight));
  std::vector<nn::LoraPart> parts = some_parts();
  layer.adapt(parts);
  EXPECT_THROW(layer.adapt(parts, 1), ArgumentError);
  parts[1].first_row = 7;
  EXPECT_THROW(layer.adapt(parts), ShapeError);
  layer.merge_lora();
  EXPECT_TRUE(is_close(layer.weight, with_parts(weight, some_parts()), 1e-5));
  EXPECT_EQ(layer.lora(), nullptr);
  EXPECT_EQ(layer.parameter_count(), out * in);
}

TEST(Lora, ANewAdapterChangesNothingAndIsNotSavedAsWeights) {
  const auto model = test::tiny_gpt2(Device::cpu());
  const Tensor ids = Tensor::from(test::some_ids(5), {1, 5});
  const Tensor before = model->logits(ids);
  add_adapter(*model, {.rank = 2, .targets = {"c_attn"}});
  EXPECT_EQ(adapter_size(*model), 2 * 2 * (32 + 96));
  EXPECT_TRUE(is_close(model->logits(ids), before, 1e-5));
  const test::TempDir folder;
  EXPECT_TRUE(test::throws<ArgumentError>([&] { model->save(folder.path()); }, "merge_adapter"));
}

std::vector<double> losses_on_a_quantized_base(const Device& device, bool checkpoints) {
  const auto model = test::tiny_gpt2(Device::cpu());
  for (const Tensor& weight : model->parameters()) {
    if (weight.rank() == 2) set_data(weight, quantize(weight, DType::q4_0));
  }
  model->to(device);
  add_adapter(*model, {.rank = 4, .dropout = 0.1});
  model->checkpoint_activations(checkpoints);
  optim::AdamW optimizer(*model, {.learning_rate = 0.02,
                                  .mixed_precision = !device.is_cpu() && device.info().has("f16")});
  Trainer trainer(*model, optimizer, {.batch = {2, 8}});
  const TokenBatch batch = shuffled_batch(TokenData(test::some_ids(100)), {2, 8}, 0, 0);
  while (trainer.steps() < 12) trainer.step(batch);

  for (const nn::NamedTensor& parameter : model->named_parameters()) {
    const bool adapts = nn::is_lora_parameter(parameter);
    EXPECT_EQ(grad(parameter.tensor).defined(), adapts) << parameter.name;
    EXPECT_EQ(is_quantized(parameter.tensor.dtype()), !adapts && parameter.tensor.rank() == 2);
  }
  std::vector<double> losses;
  for (const StepMetrics& step : trainer.take_metrics()) losses.push_back(step.loss);
  return losses;
}

class LoraTraining : public test::DeviceTest {};

TEST_P(LoraTraining, LowersTheLossOfAQuantizedBaseWithOrWithoutCheckpointing) {
  const std::vector<double> losses = losses_on_a_quantized_base(device(), false);
  EXPECT_LT(losses.back(), 0.7 * losses.front());
  EXPECT_EQ(losses_on_a_quantized_base(device(), true), losses);
}

std::vector<std::string> cpu_and_richest_form() {
  std::vector<std::string> forms = test::device_forms();
  std::erase_if(forms, [](const std::string& form) { return form != "cpu" && form != "full"; });
  return forms;
}

WEFT_ON_FORMS(LoraTraining, cpu_and_richest_form());

TEST(ChatBatches, CountOnlyRepliesAndVisitEachConversationOnceAnEpoch) {
  const std::vector<ChatExample> two = {{{1, 2, 3}, {1, 0, 1}}, {{4, 5, 6, 7, 8}, {0, 1, 0, 1, 1}}};
  const TokenBatch batch = consecutive_batch(two, {3, 3});
  EXPECT_EQ(batch.ids, (std::vector<int32_t>{1, 2, 0, 4, 5, 6, 0, 0, 0}));
  EXPECT_EQ(batch.targets, (std::vector<int32_t>{-1, 3, -1, 5, -1, 7, -1, -1, -1}));

  std::vector<ChatExample> many;
  std::vector<int32_t> firsts;
  for (int32_t count = 1; count < 20; ++count) {
    many.push_back({{count, 0}, {0, 1}});
    firsts.push_back(count);
    const auto epoch = [&](int step) { return shuffled_batch(many, {count, 1}, 7, step).ids; };
    EXPECT_TRUE(std::ranges::is_permutation(epoch(1), firsts));
    EXPECT_TRUE(count < 8 || epoch(0) != epoch(1));
  }
  many[0].assistant_mask.pop_back();
  EXPECT_THROW(consecutive_batch(many, {1, 1}), ShapeError);
}

}  // namespace
}  // namespace weft

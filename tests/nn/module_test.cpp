#include "support/devices.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/nn/layers.h"
#include "weft/ops.h"

namespace weft::test {
namespace {

struct TiedNet : nn::Module {
  TiedNet() {
    add_buffer("steps", steps);
    add_child("table", table);
    add_child("norm", norm);
    add_child("head", head);
  }
  using Module::add_child;

  Tensor steps = zeros({1}, DType::i32);
  nn::Embedding table{5, 3};
  nn::LayerNorm norm{3, {.bias = false}};
  nn::Linear head{table.weight, zeros({5})};
};

std::string names(const std::vector<nn::NamedTensor>& tensors) {
  std::string text;
  for (const auto& [name, tensor] : tensors) text += name + " ";
  return text;
}

TEST(Module, ListsTiedParametersOnceAndAbsentOnesNever) {
  const TiedNet net;
  EXPECT_EQ(names(net.named_parameters()), "table.weight norm.weight head.bias ");
  EXPECT_EQ(names(net.named_buffers()), "steps ");
  EXPECT_EQ(net.parameter_count(), 15 + 3 + 5);
  EXPECT_EQ(net.children().size(), 3);
}

TEST(Module, ModeAndFreezingReachEveryChild) {
  TiedNet net;
  EXPECT_TRUE(net.head.is_training() && requires_grad(net.head.bias));
  net.eval();
  net.freeze();
  EXPECT_FALSE(net.head.is_training() || requires_grad(net.head.bias));
  net.norm.unfreeze();
  EXPECT_TRUE(requires_grad(net.norm.weight));
  EXPECT_FALSE(requires_grad(net.table.weight) || requires_grad(net.steps));
}

TEST(Module, RefusesARepeatedNameACycleAndAWrongBias) {
  TiedNet net;
  EXPECT_TRUE(throws<ArgumentError>([&] { net.add_child("steps", net.norm); }, "is taken"));
  EXPECT_TRUE(throws<ArgumentError>([&] { net.add_child("self", net); }, "its own child"));
  EXPECT_TRUE(throws<ShapeError>([] { nn::Linear(zeros({2, 3}), zeros({3})); }, "bias"));
}

class Layers : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(Layers);

TEST_P(Layers, MovingKeepsValuesAndTies) {
  TiedNet net;
  const Tensor ids = Tensor::from<int32_t>({4, 0}, {2});
  const Tensor before = net.head(net.table(ids), {.norm = &net.norm});
  net.to(device());
  EXPECT_EQ(net.steps.device(), device());
  EXPECT_TRUE(net.head.weight.shares_memory_with(net.table.weight));
  EXPECT_TRUE(is_close(net.head(net.table(ids), {.norm = &net.norm}), before, 1e-4));
}

TEST_P(Layers, LinearFusesItsCallOptions) {
  const nn::Linear layer(8, 4, {.device = device()});
  const nn::LayerNorm norm(random_tensor({8}, 1, device()), random_tensor({8}, 2, device()));
  const Tensor x = random_tensor({3, 8}, 3, device());
  const Tensor residual = random_tensor({3, 4}, 4, device());
  EXPECT_TRUE(
      is_close(layer(x, {.norm = &norm, .activation = Activation::relu, .residual = residual}),
               relu(matmul(norm(x), transpose(layer.weight)) + layer.bias) + residual, 1e-4));
  EXPECT_LE(max(abs(layer.weight)).item(), 0.3536);  // 1 / √8
}

TEST_P(Layers, HalfWeightsGiveHalfResultsOnlyForMatrixUnits) {
  const Tensor x = random_tensor({2, 8}, 1, device());
  const nn::Linear half(random_tensor({8, 8}, 2, device(), DType::f16));
  EXPECT_EQ(half(x).dtype(), GetParam() == "full" ? DType::f16 : DType::f32);
  EXPECT_EQ(half(x, {.residual = x}).dtype(), DType::f32);
  EXPECT_EQ(half(x, {.dtype = DType::f32}).dtype(), DType::f32);
  EXPECT_EQ(nn::Embedding(half.weight)(Tensor::from<int32_t>({1}, {1})).dtype(), DType::f32);
}

}  // namespace
}  // namespace weft::test

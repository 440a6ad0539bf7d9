#include <cmath>
#include <map>

#include "support/devices.h"
#include "support/files.h"
#include "support/oracle.h"
#include "support/tensors.h"
#include "weft/nn.h"
#include "weft/ops.h"
#include "weft/random.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

using namespace nn;

struct LayerCase {
  Shape input;
  std::function<void(Sequential&)> build;
};

template <class L, class... Args>
LayerCase layer(const Shape& input, const Args&... arguments) {
  return {input, [=](Sequential& net) { net.add<L>(arguments...); }};
}

/// The first two positions attend to the rest, of which one is hidden.
struct CrossAttention : MultiheadAttention {
  CrossAttention() : MultiheadAttention(8, 2) {}
  Tensor operator()(const Tensor& x) const {
    const Tensor mask = Tensor::from<int32_t>({1, 0, 1, 1, 1, 1}, {2, 3}, x.device());
    return MultiheadAttention::operator()(slice(x, 1, 0, 2), {slice(x, 1, 2), mask});
  }
};

/// tests/python/test_training_parts.py has the same table.
std::map<std::string, LayerCase> layer_cases() {
  const Shape rows = {2, 5, 8};
  const Shape images = {2, 4, 7, 6};
  return {
      {"linear", layer<Linear>(rows, 8, 3)},
      {"layer_norm", layer<LayerNorm>(rows, 8)},
      {"rms_norm", layer<RMSNorm>(rows, 8)},
      {"group_norm", layer<GroupNorm>(images, 2, 4)},
      {"batch_norm_1d", layer<BatchNorm>({5, 3}, 3)},
      {"batch_norm_2d", layer<BatchNorm>(images, 4, LayerOptions{}, 1e-2, 0.3)},
      {"conv1d", layer<Conv1d>({2, 4, 9}, 4, 6, 3, Conv1dLayerOptions{2, 1, 2, 2, false})},
      {"conv2d",
       layer<Conv2d>(images, 4, 6, Size2d(3, 2), Conv2dLayerOptions{{2, 1}, 1, {1, 2}, 2})},
      {"max_pool1d", layer<MaxPool1d>(rows, 3, Pool1dOptions{2, 1})},
      {"max_pool2d", layer<MaxPool2d>(images, 2)},
      {"avg_pool1d", layer<AvgPool1d>(rows, 2)},
      {"avg_pool2d", layer<AvgPool2d>(images, 3, Pool2dOptions{2, 1})},
      {"flatten", layer<Flatten>(images)},
      {"attention",
       layer<MultiheadAttention>(rows, 8, 2, MultiheadAttentionOptions{.causal = true})},
      {"cross_attention", layer<CrossAttention>(rows)},
      {"relu", layer<ReLU>(rows)},
      {"leaky_relu", layer<LeakyReLU>(rows, 0.3)},
      {"elu", layer<ELU>(rows, 0.7)},
      {"gelu", layer<GELU>(rows)},
      {"gelu_tanh", layer<GELU>(rows, GeluForm::tanh)},
      {"silu", layer<SiLU>(rows)},
      {"sigmoid", layer<Sigmoid>(rows)},
      {"tanh", layer<Tanh>(rows)},
      {"softmax", layer<Softmax>(rows, 1)},
      {"softplus", layer<Softplus>(rows)},
  };
}

using Results = std::vector<std::pair<std::string, Tensor>>;

/// One pass in training mode with its gradients, and then one in eval mode.
Results run_layer(const LayerCase& test, const Device& device, DType dtype) {
  Sequential net;
  test.build(net);
  uint32_t seed = 0;
  for (const Tensor& weight : net.parameters()) {
    set_data(weight, random_tensor(weight.shape(), ++seed, device, dtype, 0.5F));
  }
  for (const auto& [name, buffer] : net.named_buffers()) {
    set_data(buffer, to(is_floating(buffer.dtype()) ? cast(buffer, dtype) : buffer, device));
  }
  const Tensor x = set_requires_grad(random_tensor(test.input, 10, device, dtype));
  const Tensor y = net(x);
  const Tensor d_y = random_tensor(y.shape(), 11, device, dtype);
  backward(y, {.seed = d_y});
  net.eval();
  Results results = {{"x", x}, {"y", y}, {"d_y", d_y}, {"grad/x", grad(x)}, {"eval", net(x)}};
  for (const auto& [name, tensor] : state(net)) {
    results.emplace_back("state/" + name, tensor);
    if (requires_grad(tensor)) results.emplace_back("grad/" + name, grad(tensor));
  }
  return results;
}

class EveryLayer : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(EveryLayer);

TEST_P(EveryLayer, MatchF64) {
  for (const auto& [name, test] : layer_cases()) {
    const Results exact = run_layer(test, Device::cpu(), DType::f64);
    const Results found = run_layer(test, device(), DType::f32);
    for (size_t i = 0; i < exact.size(); ++i) {
      EXPECT_TRUE(is_close(found[i].second, exact[i].second, 1e-4))
          << name << " " << exact[i].first;
    }
    show_oracle(name, exact);
  }
}

TEST_P(EveryLayer, BatchNormTracksOnceAtEachReplay) {
  const BatchNorm norm(1, {.device = device()}, 1e-5, 0.5);
  const Tensor x = Tensor::from<float>({6, 10}, {2, 1}, device());
  Replay step(device(), [&] {
    backward(sum(checkpoint([&](const std::vector<Tensor>& in) { return norm(in[0]); }, {x})));
  });
  for (int i = 0; i < 3; ++i) step.run();
  EXPECT_EQ(step.is_captured(), !device().is_cpu());
  EXPECT_EQ(norm.num_batches_tracked.item<int>(), 3);
  fill(x, INFINITY);
  step.run();
  EXPECT_FLOAT_EQ(norm.running_mean.item(), 7);
  EXPECT_FLOAT_EQ(norm.running_var.item(), 7.125);
}

TEST_P(EveryLayer, DropoutActsOnlyInTraining) {
  Dropout layer(0.25);
  const Tensor x = ones({4000}, DType::f32, device());
  EXPECT_NEAR(mean(layer(x) == 0).item(), 0.25, 0.03);
  layer.eval();
  EXPECT_TRUE(is_close(layer(x), x, 0));
}

TEST_P(EveryLayer, SaveAndLoadThroughAFile) {
  const auto build = [](Sequential& net, int64_t width) {
    net.add<Linear>(3, width).add(relu).add<BatchNorm>(width);
  };
  Sequential trained, fresh, wider, longer;
  build(trained, 4);
  build(fresh, 4);
  build(wider, 5);
  build(longer, 4);
  longer.add<Linear>(4, 1);
  trained(random_tensor({6, 3}, 1));
  const TempDir folder;
  const auto path = folder.path() / "net.safetensors";
  save(trained, path);

  fresh.to(device());
  load(fresh, path);
  for (size_t i = 0; i < state(fresh).size(); ++i) {
    EXPECT_TRUE(is_close(state(fresh)[i].tensor, state(trained)[i].tensor, 0));
  }
  const std::vector<float> kept = longer.at<Linear>(0).weight.to_vector();
  EXPECT_TRUE(throws<FormatError>([&] { load(longer, path); }, "'3.weight' is missing"));
  EXPECT_EQ(longer.at<Linear>(0).weight.to_vector(), kept);
  EXPECT_TRUE(throws<FormatError>([&] { load(wider, path); }, "has shape (4, 3), not (5, 3)"));
  save(longer, path);
  EXPECT_TRUE(throws<FormatError>([&] { load(fresh, path); }, "'3.bias' is not expected"));
}

TEST(Attention, SharedKeyHeadsEqualRepeatedOnes) {
  const MultiheadAttention shared(8, 2, {.kv_heads = 1, .bias = false});
  MultiheadAttention repeated(8, 2, {.bias = false});
  const std::vector<Tensor> rows = split_sizes(shared.in_proj_weight, {8, 4, 4});
  load_state(repeated, {{"in_proj_weight", concat({rows[0], rows[1], rows[1], rows[2], rows[2]})},
                        {"out_proj.weight", shared.out_proj.weight}});
  const Tensor x = random_tensor({2, 5, 8}, 1);
  EXPECT_TRUE(is_close(shared(x), repeated(x), 1e-6));
  EXPECT_TRUE(is_close(shared(x, {.context = x}), repeated(x), 1e-6));
}

TEST(Init, GivesTheStatedSpread) {
  const GeneratorScope seeded(Generator(1));
  const Tensor weight = Conv2d(50, 100, 2).weight;  // fans of 200 in and 400 out
  const auto expect_spread = [&](double variance, bool is_uniform) {
    EXPECT_NEAR(mean(square(weight)).item() / variance, 1, 0.04);
    EXPECT_EQ(max(square(weight)).item() <= 3.0001 * variance, is_uniform);
  };
  expect_spread(1.0 / 600, true);
  init::he_normal(weight);
  expect_spread(2.0 / 200, false);
  init::he_uniform(weight, 1);
  expect_spread(1.0 / 200, true);
  init::xavier_normal(weight, 2);
  expect_spread(8.0 / 600, false);
  init::xavier_uniform(weight);
  expect_spread(2.0 / 600, true);
  init::normal(weight, 0, 3);
  expect_spread(9, false);
  init::constant(weight, 0.5);
  EXPECT_TRUE(is_close(weight, full(weight.shape(), 0.5), 0));
}

TEST(LayerErrors, NameTheirCause) {
  const auto refuses = [](const auto& call, const char* text) {
    EXPECT_TRUE(throws<InputError>(call, text));
  };
  refuses([] { Conv2d(3, 4, 3, {.groups = 2}); }, "3 input channels cannot be split into 2");
  refuses([] { Conv1d(3, 4, 3, {.stride = 0}); }, "stride");
  refuses([] { GroupNorm(0, 4); }, "4 channels");
  refuses([] { MultiheadAttention(8, 3); }, "3 head");
  refuses([] { Dropout{1.5}; }, "from 0 to 1");
  refuses([] { BatchNorm(3)(ones({1, 3})); }, "more than one value");
  refuses([] { BatchNorm(3)(ones({2, 4})); }, "(N, 3, …)");
  refuses([] { init::he_normal(ones({3})); }, "(out, in, …)");
  refuses([] { Sequential().add<ReLU>().at<Linear>(0); }, "another type");
  refuses([] { Sequential().at(0); }, "no layer 0");
}

}  // namespace
}  // namespace weft::test

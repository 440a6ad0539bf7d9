// tests/python/test_c_api.py holds the files that these tests save to PyTorch.
#include "weft/nn/network.h"

#include <random>

#include "support/files.h"
#include "support/oracle.h"
#include "support/tensors.h"
#include "weft/nn.h"
#include "weft/ops.h"
#include "weft/random.h"

namespace weft::test {
namespace {

// Between them, these two have every layer, and no setting at its default.
Tensor build_image_network(nn::Sequential& net) {
  using namespace nn;
  net.add<Conv2d>(2, 4, Size2d(3, 2),
                  Conv2dLayerOptions{{2, 1}, {1, 2}, {1, 2}, /*groups=*/2, /*bias=*/false});
  net.add<BatchNorm>(4, LayerOptions{}, 0.01, 0.6).add<LeakyReLU>(0.3);
  net.add<MaxPool2d>(Size2d(2, 3), Pool2dOptions{Size2d(1, 2), Size2d(0, 1)});
  const auto inner = std::make_shared<Sequential>();
  inner->add<GroupNorm>(2, 4, LayerOptions{}, 0.02).add<ELU>(0.7).add<AvgPool2d>(2);
  net.add(inner).add<Flatten>(1, 2).add<nn::Softmax>(1).add<Flatten>().add<Dropout>(0.3);
  net.add<Linear>(16, 5).add<Tanh>();
  return random_tensor({3, 2, 9, 8}, 1);
}

Tensor build_text_network(nn::Sequential& net) {
  using namespace nn;
  const auto shared = std::make_shared<Linear>(12, 12, LayerOptions{.bias = false});
  net.add<Embedding>(7, 12).add<LayerNorm>(12, LayerOptions{}, 0.03).add(shared);
  net.add<GELU>(GeluForm::tanh).add(shared).add<GELU>().add<RMSNorm>(12, LayerOptions{}, 0.04);
  net.add<Conv1d>(3, 4, 3, Conv1dLayerOptions{.padding = 2, .dilation = 2}).add<SiLU>();
  net.add<MaxPool1d>(2).add<AvgPool1d>(3, Pool1dOptions{1, 1}).add<LayerNorm>(Tensor());
  net.add<ReLU>().add<Softplus>().add<Sigmoid>();
  return Tensor::from<int32_t>({0, 6, 2, 3, 3, 1}, {2, 3});
}

class SavedNetwork : public testing::Test {
 protected:
  std::unique_ptr<nn::Sequential> load_described(const std::string& description) const {
    save_safetensors(path, tensors, {{"weft.network", description}});
    return nn::load_network(path);
  }
  template <class E = FormatError>
  testing::AssertionResult refuses(const std::string& layers, const std::string& complaint) const {
    return throws<E>([&] { load_described(R"({"version": 1, "layers": [)" + layers + "]}"); },
                     complaint);
  }
  testing::AssertionResult cannot_save(const nn::Sequential& net, const std::string& why) const {
    return throws<UnsupportedError>([&] { nn::save_network(net, path); }, why);
  }

  TempDir folder;
  std::filesystem::path path = folder.path() / "net.safetensors";
  std::vector<std::pair<std::string, Tensor>> tensors;
};

TEST_F(SavedNetwork, GivesTheSameOutputs) {
  for (const auto& [name, build] :
       {std::pair("images", &build_image_network), std::pair("text", &build_text_network)}) {
    nn::Sequential net;
    const Tensor x = build(net);
    const NoGrad no_grad;
    uint32_t seed = 1;
    for (const Tensor& weight : net.parameters())
      weight += random_tensor(weight.shape(), ++seed) / 4;
    net(x);  // moves the running statistics
    net.eval();
    nn::save_network(net, path);

    const Generator::State before = default_generator(Device::cpu()).state();
    const auto loaded = nn::load_network(ByteSource::from_memory("net", read_file(path)));
    EXPECT_EQ(default_generator(Device::cpu()).state(), before);
    EXPECT_EQ((*loaded)(x).to_vector(), net(x).to_vector());
    nn::save_network(*loaded, folder.path() / "again");
    EXPECT_EQ(read_file(folder.path() / "again"), read_file(path));

    show_oracle(std::string(name) + "_values", {{"x", x}, {"y", net(x)}});
    if (const char* oracle = std::getenv("WEFT_ORACLE_DIR")) {
      nn::save_network(net, std::filesystem::path(oracle) / name);
    }
  }
}

TEST_F(SavedNetwork, KeepsOrConvertsTheDtype) {
  nn::Sequential net;
  net.add<nn::Linear>(3, 2, nn::LayerOptions{.dtype = DType::f16});
  nn::save_network(net, path);
  EXPECT_EQ(nn::load_network(path)->parameters()[0].dtype(), DType::f16);
  const Tensor wide = nn::load_network(path, {.dtype = DType::f32})->parameters()[0];
  EXPECT_EQ(wide.dtype(), DType::f32);
  EXPECT_EQ(wide.to_vector(), net.parameters()[0].to_vector());
}

struct Doubled : nn::Linear {
  using Linear::Linear;
  Tensor operator()(const Tensor& x) const { return 2 * Linear::operator()(x); }
};

TEST_F(SavedNetwork, OtherLayersAreRefusedByName) {
  nn::Sequential with_lambda, with_subclass, too_wide;
  const auto inner = std::make_shared<nn::Sequential>();
  inner->add([](const Tensor& x) { return x; });
  EXPECT_TRUE(cannot_save(with_lambda.add<nn::ReLU>().add(inner), "layer 1.0 "));
  EXPECT_TRUE(cannot_save(with_lambda, "nn::Lambda"));
  EXPECT_TRUE(cannot_save(with_subclass.add<Doubled>(2, 2), "Doubled"));
  EXPECT_TRUE(cannot_save(too_wide.add<nn::MaxPool2d>(2000), "window of 2000"));
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(SavedNetwork, BadFilesAreRefused) {
  nn::save(nn::Linear(2, 2), path);
  EXPECT_TRUE(throws<FormatError>([&] { nn::load_network(path); }, "no layers"));
  EXPECT_TRUE(throws<UnsupportedError>([&] { load_described(R"({"version": 2})"); }, "version 2"));
  EXPECT_TRUE(refuses<UnsupportedError>(R"({"type": "LSTM"})", "layer 0 is a 'LSTM'"));
  EXPECT_TRUE(refuses(R"({"type": "ReLU", "cap": 6})", "'layers[0].cap' is not a setting"));
  EXPECT_TRUE(refuses(R"({"type": "ELU"})", "alpha"));
  EXPECT_TRUE(refuses(R"({"type": "Dropout", "rate": 2})", "layer 0: [Dropout]"));
  EXPECT_TRUE(refuses(R"({"type": "AvgPool1d", "window": 1e9, "stride": 1, "padding": 0})",
                      "from 1 to 65536"));

  const std::string linear = R"({"type": "Linear", "bias": false})";
  EXPECT_TRUE(refuses(linear, "'0.weight' is missing"));
  tensors = {{"0.weight", zeros({int64_t{1} << 40, 0})}};
  EXPECT_TRUE(refuses(linear, "not empty"));
  tensors = {{"0.weight", zeros({2, 3})}, {"0.bias", zeros({2})}};
  EXPECT_TRUE(refuses(linear, "'0.bias' is not expected"));

  std::string many = R"({"type": "ReLU"})", deep = many;
  for (int i = 0; i < 4096; ++i) many += R"(, {"type": "ReLU"})";
  for (int i = 0; i < 17; ++i) deep = R"({"type": "Sequential", "layers": [)" + deep.append("]}");
  EXPECT_TRUE(refuses(many, "4096 layers"));
  EXPECT_TRUE(refuses(deep, "16 deep"));
  EXPECT_TRUE(refuses(std::string(1 << 20, ' '), "1.0 MiB"));
}

TEST_F(SavedNetwork, ADamagedHeaderWorksOrIsBadInput) {
  nn::Sequential net;
  const Tensor x = build_image_network(net);
  nn::save_network(net, path);
  const std::string whole = read_file(path);
  std::vector<size_t> digits;
  for (size_t i = 8; i < whole.find("}}"); ++i) {
    if (whole[i] >= '0' && whole[i] <= '9') digits.push_back(i);
  }
  std::mt19937 random(5);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    std::string bytes = whole;
    bytes[digits[random() % digits.size()]] = "0123456789-"[random() % 11];
    try {
      (*nn::load_network(ByteSource::from_memory("net", bytes)))(x);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
  EXPECT_LT(refused, 300);
}

}  // namespace
}  // namespace weft::test

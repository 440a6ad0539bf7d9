#include <algorithm>
#include <cmath>

#include "support/devices.h"
#include "support/files.h"
#include "support/tensors.h"
#include "weft/io/idx.h"
#include "weft/nn.h"
#include "weft/ops.h"
#include "weft/optim.h"
#include "weft/random.h"
#include "weft/train/fit.h"

namespace weft::test {
namespace {

/// Points labelled by their largest coordinate.
Examples three_classes(int64_t count) {
  const Tensor points = random_tensor({count, 3}, 1);
  return {points, cast(argmax(points, 1), DType::i64)};
}

struct Classifier : nn::Sequential {
  explicit Classifier(const Device& device = Device::cpu()) {
    const GeneratorScope seeded(Generator(1));
    add<nn::Linear>(3, 8, nn::LayerOptions{.bias = false}).add<nn::BatchNorm>(8);
    add<nn::Tanh>().add<nn::Linear>(8, 3);
    to(device);
  }
};

class Fit : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(Fit);

TEST_P(Fit, LearnsAndFollowsTheCpu) {
  const auto run = [](const Device& where) {
    Classifier net(where);
    optim::Adam optimizer(net, {.learning_rate = 0.03});
    const FitHistory history = fit(net, optimizer, nn::CrossEntropyLoss(), three_classes(150),
                                   {.epochs = 5, .batch_size = 32, .validation_split = 0.2});
    EXPECT_EQ(optimizer.steps(), 5 * 4);
    EXPECT_EQ(net.at<nn::BatchNorm>(1).num_batches_tracked.item<int>(), 5 * 4);
    EXPECT_EQ(history.end, FitEnd::completed);
    return history.epochs.at(4);
  };
  const FitEpoch found = run(device());
  const FitEpoch expected = run(Device::cpu());
  EXPECT_NEAR(found.training.loss, expected.training.loss, 1e-4);
  EXPECT_NEAR(found.validation.value().loss, expected.validation.value().loss, 1e-4);
  EXPECT_EQ(found.training.accuracy, expected.training.accuracy);
  EXPECT_GT(found.validation.value().accuracy, 0.85);
  EXPECT_NEAR(found.learning_rate, 0.03, 1e-7);
}

TEST_P(Fit, LearnsXorUntilACallbackStopsIt) {
  const GeneratorScope seeded(Generator(1));
  nn::Sequential net;
  net.add<nn::Linear>(2, 8).add<nn::Tanh>().add<nn::Linear>(8, 1).to(device());
  net.eval();
  optim::Adam optimizer(net, {.learning_rate = 0.1});
  const Examples table{Tensor::from<float>({0, 0, 0, 1, 1, 0, 1, 1}, {4, 2}),
                       Tensor::from<float>({0, 1, 1, 0}, {4, 1})};
  const auto until_learned = [](const FitHistory& history) {
    return history.epochs.back().training.loss < 0.1 ? FitAction::stop : FitAction::proceed;
  };
  const FitHistory history = fit(net, optimizer, nn::BCEWithLogitsLoss(), table,
                                 {.epochs = 300, .callbacks = {until_learned}});
  EXPECT_EQ(history.end, FitEnd::stopped);
  EXPECT_EQ(history.epochs.back().training.accuracy, 1);
  EXPECT_FALSE(net.at(0).is_training());
  EXPECT_TRUE(is_close(cast(predict(net, table.inputs, 3) > 0, DType::f32), table.targets, 0));
}

TEST_P(Fit, RefusesABadLabelBeforeAnyStep) {
  Classifier net(device());
  optim::Sgd optimizer(net);
  const Examples examples = three_classes(100);
  fill(select(examples.targets, 0, 77), 3);
  EXPECT_TRUE(throws<IndexError>([&] { fit(net, optimizer, nn::CrossEntropyLoss(), examples); },
                                 "index 3"));
  EXPECT_EQ(optimizer.steps(), 0);
  EXPECT_TRUE(net.is_training());
}

/// The examples 0 to 9, in the order that training sees them.
std::vector<float> seen_by(const FitOptions& options) {
  nn::Linear line(1, 1);
  std::vector<float> seen;
  const auto spy = [&](const Tensor& x) {
    if (line.is_training()) std::ranges::copy(x.to_vector(), std::back_inserter(seen));
    return line(x);
  };
  optim::Sgd optimizer(line);
  const Tensor numbers = unsqueeze(arange(10, DType::f32), 1);
  fit({line, spy}, optimizer, nn::MSELoss(), {numbers, numbers}, options);
  return seen;
}

TEST(FitOrder, IsASeededPermutationOfTheTrainingPart) {
  const std::vector<float> eight = {0, 1, 2, 3, 4, 5, 6, 7};
  FitOptions options{.epochs = 2, .batch_size = 3, .seed = 5, .validation_split = 0.2};
  const std::vector<float> seen = seen_by(options);
  ASSERT_EQ(seen.size(), 16U);
  const std::span first = std::span(seen).first(8);
  const std::span second = std::span(seen).last(8);
  EXPECT_TRUE(std::ranges::is_permutation(first, eight));
  EXPECT_TRUE(std::ranges::is_permutation(second, eight));
  EXPECT_FALSE(std::ranges::equal(first, second));
  EXPECT_EQ(seen_by(options), seen);
  options.seed = 6;
  EXPECT_NE(seen_by(options), seen);
  EXPECT_EQ(seen_by({.batch_size = 4, .shuffle = false, .drop_last = true}), eight);
}

TEST(Measure, WeighsBatchesAndIgnoresNegativeLabels) {
  nn::Lambda identity([](const Tensor& x) { return x; });
  const Examples numbers{Tensor::from<float>({1, 1, 4}, {3}), zeros({3})};
  const FitMetrics squares = measure(identity, nn::MSELoss(), numbers, {.batch_size = 2});
  EXPECT_DOUBLE_EQ(squares.loss, 6);
  EXPECT_FALSE(squares.accuracy);
  const Examples scores{Tensor::from<float>({1, 0, 1, 0, 1, 0}, {3, 2}),
                        Tensor::from<int32_t>({0, -1, 1}, {3})};
  EXPECT_EQ(measure(identity, nn::CrossEntropyLoss(), scores).accuracy, 0.5);
}

TEST(FitEnds, EarlyOrWhenTheLossIsNotFinite) {
  nn::Linear line(1, 1);
  optim::Sgd still(line, {.learning_rate = 0});
  const Examples examples{ones({4, 1}), ones({4, 1})};
  const FitOptions options{.epochs = 9, .validation = examples, .callbacks = {stop_early(2)}};
  EXPECT_EQ(fit(line, still, nn::MSELoss(), examples, options).epochs.size(), 3U);
  const FitHistory history = fit(line, still, nn::MSELoss(), {ones({4, 1}), full({4, 1}, NAN)});
  EXPECT_EQ(history.end, FitEnd::diverged);
  EXPECT_TRUE(std::isfinite(line.weight.item()));
}

TEST(FitErrors, NameTheirCause) {
  Classifier net;
  optim::Sgd optimizer(net);
  const auto refuses = [&](const Examples& examples, const FitOptions& options, const char* text) {
    EXPECT_TRUE(throws<InputError>(
        [&] { fit(net, optimizer, nn::CrossEntropyLoss(), examples, options); }, text));
  };
  const Examples good = three_classes(10);
  refuses({good.inputs, slice(good.targets, 0, 1)}, {}, "10 inputs but 9 targets");
  refuses({}, {}, "no example");
  refuses({good.inputs, good.targets + (int64_t{1} << 32)}, {}, "range of i32");
  refuses(good, {.batch_size = 0}, "batch_size");
  refuses(good, {.drop_last = true}, "no batch");
  refuses(good, {.validation_split = 0.99}, "validation_split");
  refuses(good, {.validation_split = 0.5, .validation = good}, "not both");
  refuses(good, {.accuracy = Accuracy::logits}, "accuracy");
}

// The network and the settings of examples/mnist_cnn.cpp.
TEST(Mnist, TheCnnGets97PercentOfTheLast2000) {
  const auto images = shared_data("t10k-images-idx3-ubyte.gz");
  const auto labels = shared_data("t10k-labels-idx1-ubyte.gz");
  if (!images || !labels) GTEST_SKIP() << "../shared/data is absent";
  const Examples digits{unsqueeze(read_idx(*images), 1) / 255, read_idx(*labels)};
  ASSERT_EQ(digits.inputs.shape(), (Shape{10000, 1, 28, 28}));
  ASSERT_EQ(slice(digits.targets, 0, 0, 5).to_vector<int>(), (std::vector{7, 2, 1, 0, 4}));

  using namespace nn;
  const GeneratorScope seeded(Generator(0));
  Sequential net;
  const Conv2dLayerOptions halving{.stride = 2, .bias = false};
  net.add<Conv2d>(1, 16, 5, halving).add<BatchNorm>(16).add<ReLU>();
  net.add<Conv2d>(16, 32, 5, halving).add<BatchNorm>(32).add<ReLU>();
  net.add<Flatten>().add<Linear>(32 * 4 * 4, 10);
  const optim::Schedule rates =
      optim::cosine({.peak = 0.01, .warmup_steps = 30, .total_steps = 500});
  optim::AdamW optimizer(net, {.learning_rate = rates, .weight_decay = 0.05});
  const FitHistory history =
      fit(net, optimizer, CrossEntropyLoss(), digits, {.epochs = 2, .validation_split = 0.2});
  EXPECT_EQ(optimizer.steps(), 2 * 8000 / 32);
  EXPECT_GE(history.epochs.back().validation.value().accuracy, 0.97);
}

}  // namespace
}  // namespace weft::test

// Learns XOR with `fit`, and a callback that stops it once the loss is small.
// Usage: xor [DEVICE]
#include <weft/weft.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace weft;
  const Examples table{.inputs = Tensor::from<float>({0, 0, 0, 1, 1, 0, 1, 1}, {4, 2}),
                       .targets = Tensor::from<float>({0, 1, 1, 0}, {4, 1})};

  nn::Sequential net;
  net.add<nn::Linear>(2, 8).add<nn::Tanh>().add<nn::Linear>(8, 1).add<nn::Sigmoid>();
  net.to(Device::open(argc > 1 ? argv[1] : "auto"));
  optim::Adam optimizer(net, {.learning_rate = 0.05});

  const auto until_learned = [](const FitHistory& history) {
    return history.epochs.back().training.loss < 0.01 ? FitAction::stop : FitAction::proceed;
  };
  const FitHistory history =
      fit(net, optimizer, nn::BCELoss(), table, {.epochs = 1000, .callbacks = {until_learned}});

  std::cout << to_string(history.epochs.back()) << "\n";
  const std::vector<float> outputs = predict(net, table.inputs).to_vector();
  for (int i = 0; i < 4; ++i) std::cout << i / 2 << " xor " << i % 2 << " = " << outputs[i] << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

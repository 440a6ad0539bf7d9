// What the two MNIST examples share: reading the digits, and training on their first four fifths.
#pragma once

#include <weft/weft.h>

#include <iostream>

/// The whole program, for a network from images (N, 1, 28, 28) to logits (N, 10).
inline int train_on_mnist(int argc, char** argv, void (*build)(weft::nn::Sequential&),
                          int64_t epochs) try {
  using namespace weft;
  if (argc < 3 || argc > 5) {
    std::cerr << "usage: " << argv[0] << " IMAGES LABELS [DEVICE [SAVE_AS]]\n"
              << "such as t10k-images-idx3-ubyte.gz and t10k-labels-idx1-ubyte.gz\n";
    return 2;
  }
  const Examples digits{.inputs = unsqueeze(read_idx(argv[1]), 1) / 255,
                        .targets = read_idx(argv[2])};

  nn::Sequential net;
  build(net);
  net.to(Device::open(argc > 3 ? argv[3] : "auto"));

  constexpr int64_t batch_size = 32;
  const int64_t steps = epochs * digits.inputs.size(0) * 4 / 5 / batch_size;
  const optim::Schedule rates =
      optim::cosine({.peak = 0.01, .warmup_steps = 30, .total_steps = steps});
  optim::AdamW optimizer(net, {.learning_rate = rates, .weight_decay = 0.05});

  const auto print = [](const FitHistory& history) {
    std::cout << to_string(history.epochs.back()) << "\n" << std::flush;
    return FitAction::proceed;
  };
  fit(net, optimizer, nn::CrossEntropyLoss(), digits,
      {.epochs = epochs, .batch_size = batch_size, .validation_split = 0.2, .callbacks = {print}});
  if (argc > 4) nn::save_network(net, argv[4]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

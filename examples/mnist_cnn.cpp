// Classifies MNIST's digits with two convolutions.
#include "mnist.h"

int main(int argc, char** argv) {
  using namespace weft::nn;
  const auto build = [](Sequential& net) {
    const Conv2dLayerOptions halving{.stride = 2, .bias = false};
    net.add<Conv2d>(1, 16, 5, halving).add<BatchNorm>(16).add<ReLU>();   // (N, 16, 12, 12)
    net.add<Conv2d>(16, 32, 5, halving).add<BatchNorm>(32).add<ReLU>();  // (N, 32, 4, 4)
    net.add<Flatten>().add<Linear>(32 * 4 * 4, 10);
  };
  return train_on_mnist(argc, argv, build, /*epochs=*/2);
}

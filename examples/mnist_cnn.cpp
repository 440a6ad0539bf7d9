// Classifies MNIST's digits with two convolutions.
#include "mnist.h"

int main(int argc, char** argv) {
  using namespace weft::nn;
  const auto build = [](Sequential& net) {
    net.add<Conv2d>(1, 8, 5).add<MaxPool2d>(2).add<BatchNorm>(8).add<ReLU>();    // (N, 8, 12, 12)
    net.add<Conv2d>(8, 16, 5).add<MaxPool2d>(2).add<BatchNorm>(16).add<ReLU>();  // (N, 16, 4, 4)
    net.add<Flatten>().add<Linear>(16 * 4 * 4, 10);
  };
  return train_on_mnist(argc, argv, build, /*epochs=*/3);
}

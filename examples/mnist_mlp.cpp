// Classifies MNIST's digits with one hidden layer.
#include "mnist.h"

int main(int argc, char** argv) {
  using namespace weft::nn;
  const auto build = [](Sequential& net) {
    net.add<Flatten>().add<Linear>(28 * 28, 256).add<ReLU>().add<Dropout>(0.2);
    net.add<Linear>(256, 10);
  };
  return train_on_mnist(argc, argv, build, /*epochs=*/8);
}

// Recovers y = 2 x₀ - 3 x₁ + 0.5 from noisy samples, with a training loop written by hand.
// Usage: linear_regression [DEVICE]
#include <weft/weft.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace weft;
  const Device device = Device::open(argc > 1 ? argv[1] : "auto");
  const Tensor x = normal({256, 2}, 0, 1, DType::f32, device);
  const Tensor noise = normal({256, 1}, 0, 0.05, DType::f32, device);
  const Tensor y = matmul(x, Tensor::from<float>({2, -3}, {2, 1}, device)) + 0.5 + noise;

  const nn::Linear line(2, 1, {.device = device});
  optim::Sgd optimizer(line, {.learning_rate = 0.05}, {.momentum = 0.8});
  Replay step(device, [&] { optimizer.minimize([&] { return mse_loss(line(x), y); }); });
  for (int i = 1; i <= 100; ++i) {
    step.run();
    if (i % 20 == 0)
      std::cout << "step " << i << ": loss " << optimizer.report().result().loss << "\n";
  }

  const std::vector<float> slopes = line.weight.to_vector();
  std::cout << "slopes " << slopes[0] << " and " << slopes[1] << ", intercept " << line.bias.item()
            << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

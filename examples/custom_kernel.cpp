// A kernel of your own: the snake activation x + sin²(αx) / α, with a CPU form and a gradient.
// Usage: custom_kernel [DEVICE]
#include <weft/weft.h>

#include <iostream>

namespace {

using namespace weft;
using Tensors = std::vector<Tensor>;

constexpr const char* snake_source = R"(
#include "include/math/trigonometric.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = group_index(id) * 256u + thread;
  if i >= p.x_size0 { return; }
  let value = x_load(x_at(i));
  let wave = precise_sin(p.alpha * value);
  y_store(y_at(i), value + wave * wave / p.alpha);
}
)";

double alpha_of(const KernelCall& call) { return std::get<double>(call.parameters.at("alpha")); }

Tensor snake(const Tensor& x, double alpha) {
  static const CustomKernel kernel({
      .name = "snake",
      .source = snake_source,
      .inputs = {"x"},
      .outputs = {"y"},
      .cpu = [](const Tensors& in, const KernelCall& call) -> Tensors {
        return {in[0] + square(sin(alpha_of(call) * in[0])) / alpha_of(call)};
      },
      .gradient = [](const Tensors& in, const Tensors& /*outputs*/, const Tensors& gradients,
                     const KernelCall& call) -> Tensors {
        return {gradients[0] * (1 + sin(2 * alpha_of(call) * in[0]))};
      },
  });
  const Tensors outputs = kernel({flatten(x)}, {.outputs = {{{x.numel()}, x.dtype()}},
                                                .grid = {(x.numel() + 255) / 256, 1, 1},
                                                .parameters = {{"alpha", alpha}}});
  return reshape(outputs[0], x.shape());
}

}  // namespace

int main(int argc, char** argv) try {
  const Tensor x =
      Tensor::from<float>({-1, 0, 1, 2}, {4}, Device::open(argc > 1 ? argv[1] : "auto"));
  set_requires_grad(x, true);
  const Tensor y = snake(x, 0.5);
  const std::vector<float> values = y.to_vector();
  const std::vector<float> slopes = gradients(sum(y), {x})[0].to_vector();
  for (int i = 0; i < 4; ++i) {
    std::cout << "snake(" << i - 1 << ") = " << values[i] << ", slope " << slopes[i] << "\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

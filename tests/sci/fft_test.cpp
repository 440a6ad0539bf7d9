// What the Python tests cannot reach. They hold the CPU against SciPy.
#include "weft/sci/fft.h"

#include "support/devices.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/ops/complex.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"

namespace weft::test {
namespace {

void expect_spectrum_as_on_cpu(const Tensor& x, int axis) {
  const fft::Options options = {.axis = axis, .norm = fft::Norm::ortho};
  EXPECT_TRUE(is_close(view_as_real(fft::fft(x, options)),
                       view_as_real(fft::fft(to(x, Device::cpu()), options)), 1e-5));
}

TEST(Fft, FitsTheBaselineProfile) {
  if (gpu_forms().empty()) return;
  const Device gpu = device_for("baseline");
  expect_spectrum_as_on_cpu(random_tensor({2, 4096}, 1, gpu), 1);
  expect_spectrum_as_on_cpu(random_tensor({1024, 5}, 2, gpu), 0);
}

TEST(Fft, CutsBatchesToFitBindings) {
  if (gpu_forms().empty()) return;
  const Device gpu = Device::gpu({.max_binding_bytes = 1 << 14});
  const Tensor x = random_tensor({37, 64, 4}, 3, gpu);
  expect_spectrum_as_on_cpu(x, 0);
  expect_spectrum_as_on_cpu(x, 1);
  expect_spectrum_as_on_cpu(select(x, 2, 1), 1);
}

TEST(Fft, ComposesALineThatPassesABinding) {
  if (gpu_forms().empty()) return;
  const Device gpu = Device::gpu({.max_binding_bytes = 1 << 14});
  for (const int64_t n : {4096, 2039}) {
    const Tensor x = random_tensor({n}, 4, gpu);
    expect_spectrum_as_on_cpu(x, 0);
    EXPECT_TRUE(is_close(fft::irfft(fft::rfft(x), {.n = n}), x, 1e-5));
  }
}

TEST(Fft, HasTangentsAndSecondDerivatives) {
  const Tensor x = random_tensor({3, 10}, 5);
  const Tensor direction = random_tensor({3, 10}, 6);
  const TensorFunction round_trip = [](const std::vector<Tensor>& inputs) {
    return fft::irfft2(fft::rfft2(inputs[0]));
  };
  EXPECT_TRUE(is_close(jvp(round_trip, {x}, {direction}).tangent, direction, 1e-5));

  // By Parseval's theorem this is the sum of squares, whose Hessian is twice the identity.
  const Tensor leaf = clone(x);
  set_requires_grad(leaf, true);
  const Tensor energy = sum(square(view_as_real(fft::fft(leaf, {.norm = fft::Norm::ortho}))));
  const Tensor slope = gradients(energy, {leaf}, {.create_graph = true})[0];
  EXPECT_TRUE(is_close(gradients(sum(slope * direction), {leaf})[0], 2 * direction, 1e-5));
}

}  // namespace
}  // namespace weft::test

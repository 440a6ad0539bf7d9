// Distances between points that pass the binding limit, against the CPU.
#include "weft/sci/distance.h"

#include "support/devices.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"

namespace weft::test {
namespace {

/// Weighted distances of column-major points, and the gradient of their sum.
std::vector<Tensor> weighted_distances(const Shape& points, const Device& device) {
  const Tensor x = transpose(random_tensor({points[1], points[0]}, 1, device));
  set_requires_grad(x);
  const Tensor distances = spatial::cdist(x, x, {.weights = abs(random_tensor({points[1]}, 2))});
  backward(sum(distances));
  return {distances, grad(x)};
}

TEST(Distances, AreCutAlongPointsAndCoordinates) {
  if (gpu_forms().empty()) return;
  const Device gpu = Device::gpu({.profile = GpuProfile::baseline, .max_binding_bytes = 64 << 10});
  for (const Shape& points : {Shape{150, 130}, Shape{40, 600}}) {
    const std::vector<Tensor> expected = weighted_distances(points, Device::cpu());
    const std::vector<Tensor> actual = weighted_distances(points, gpu);
    EXPECT_TRUE(is_close(actual[0], expected[0], 1e-5));
    EXPECT_TRUE(is_close(actual[1], expected[1], 1e-4));
  }
}

}  // namespace
}  // namespace weft::test

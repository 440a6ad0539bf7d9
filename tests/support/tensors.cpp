#include "support/tensors.h"

#include <algorithm>
#include <cmath>

#include "core/philox.h"
#include "core/view.h"

namespace weft::test {

Tensor random_tensor(const Shape& shape, uint32_t seed, const Device& device, DType dtype,
                     float scale) {
  std::vector<float> values(shape.numel());
  std::array<float, 4> block{};
  for (size_t i = 0; i < values.size(); ++i) {
    if (i % 4 == 0) block = normal_block(i / 4, {seed, 0, 0, 0});
    values[i] = scale * block[i % 4];
  }
  return view::to_device(view::contiguous(Tensor::from(values, shape), dtype), device);
}

testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.shape() != expected.shape()) {
    return testing::AssertionFailure() << describe(actual) << " against " << describe(expected);
  }
  const std::vector<double> got = actual.to_vector<double>();
  const std::vector<double> wanted = expected.to_vector<double>();
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const double bound = tolerance * std::max(1.0, std::abs(wanted[i]));
    if (!std::isfinite(wanted[i]) || !(std::abs(got[i] - wanted[i]) <= bound)) {
      return testing::AssertionFailure() << "element " << i << " of " << describe(actual) << " is "
                                         << got[i] << ", not " << wanted[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace weft::test

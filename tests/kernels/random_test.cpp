#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

constexpr PhiloxWords key = {0x9E3779B9, 2, 3, 0xFFFFFFFF};

class Random : public KernelTest {};
WEFT_ON_EVERY_DEVICE(Random);

TEST_P(Random, EveryDeviceDrawsTheSameNumbers) {
  for (const DType dtype : float_dtypes()) {
    for (const int64_t n : {1, 6, 2051}) {
      Values uniform(n);
      Values normal(n);
      for (int64_t i = 0; i < n; ++i) {
        uniform[i] = 3.0 * uniform_block(i / 4, key)[i % 4] - 1;
        normal[i] = 0.5 * normal_block(i / 4, key)[i % 4] + 2;
      }
      const Tensor out = output({n}, dtype, offset);
      backend().random({Distribution::uniform, key_tensor(key), -1, 3, out});
      EXPECT_TRUE(matches(out, uniform, tolerance_of(dtype)));
      backend().random({Distribution::normal, key_tensor(key), 2, 0.5, out});
      EXPECT_TRUE(matches(out, normal, tolerance_of(dtype) + 1e-4));  // a GPU's sine is coarse
    }
  }
}

TEST_P(Random, Dropout) {
  for (const DType dtype : float_dtypes()) {
    for (const int64_t n : {1, 13, 2051}) {
      for (const bool adds : {false, true}) {
        const DropoutArgs args{input({n}, dtype, offset),
                               {key_tensor(key), 0.3},
                               adds ? input({n}, dtype) : Tensor(),
                               output({n}, dtype, offset)};
        const Values x = values_of(args.x);
        Values expected = adds ? values_of(args.residual) : Values(n);
        for (int64_t i = 0; i < n; ++i) expected[i] += x[i] * dropout_factor(key, 0.3, 0, i);
        backend().dropout(args);
        EXPECT_TRUE(matches(args.out, expected, tolerance_of(dtype))) << describe(args.x);
      }
    }
  }
}

TEST_P(Random, DropoutWithoutAKeyKeepsEverything) {
  const Tensor out = output({3});
  backend().dropout({tensor({1, 2, 3}, {3}), {}, tensor({10, 20, 30}, {3}), out});
  EXPECT_TRUE(matches(out, {11, 22, 33}, 0));
}

}  // namespace
}  // namespace weft::test

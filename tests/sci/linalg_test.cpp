// The baseline profile and small bindings. The Python tests hold the CPU against NumPy.
#include "weft/sci/linalg.h"

#include "support/devices.h"
#include "support/tensors.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/grids.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"

namespace weft::test {
namespace {

void expect_factors_as_on_cpu(const Tensor& a, bool with_spectra) {
  const auto compare = [&](Tensor (*function)(const Tensor&)) {
    return is_close(function(a), function(to(a, Device::cpu())), 2e-4);
  };
  EXPECT_TRUE(compare([](const Tensor& x) { return linalg::lu_factor(x).lu; }));
  EXPECT_TRUE(compare([](const Tensor& x) { return linalg::slogdet(x).logabsdet; }));
  EXPECT_TRUE(compare([](const Tensor& x) { return linalg::qr(x).q; }));
  EXPECT_TRUE(compare([](const Tensor& x) {
    const Tensor gram = matmul(x, transpose(x)) + eye(x.size(-1), x.dtype(), x.device());
    return linalg::inv(linalg::cholesky(gram));
  }));
  if (!with_spectra) return;
  EXPECT_TRUE(compare([](const Tensor& x) { return linalg::eigvalsh(x); }));
  EXPECT_TRUE(compare([](const Tensor& x) { return linalg::svdvals(x); }));
}

TEST(Linalg, FitsTheBaselineProfile) {
  if (gpu_forms().empty()) return;
  const Device gpu = device_for("baseline");
  expect_factors_as_on_cpu(random_tensor({37, 6, 6}, 1, gpu), true);
  expect_factors_as_on_cpu(random_tensor({2, 40, 40}, 2, gpu), true);
}

TEST(Linalg, CutsBatchesAndColumnsToFitBindings) {
  if (gpu_forms().empty()) return;
  const Device gpu = Device::gpu({.max_binding_bytes = 1 << 15});
  expect_factors_as_on_cpu(random_tensor({300, 6, 6}, 3, gpu), true);
  const Tensor large = random_tensor({100, 100}, 4, gpu);
  expect_factors_as_on_cpu(large, false);
  EXPECT_TRUE(throws<UnsupportedError>([&] { linalg::eigvalsh(large); }, "fit"));
}

}  // namespace
}  // namespace weft::test

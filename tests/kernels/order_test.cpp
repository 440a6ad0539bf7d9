#include <numeric>

#include "core/order_kernel_args.h"
#include "kernels/fixture.h"

namespace weft::test {
namespace {

class Ordering : public KernelTest {};
WEFT_ON_EVERY_DEVICE(Ordering);

/// Small whole numbers, so that sums are exact and ties are many.
Values whole_values(int64_t count, int range) {
  Values values(count);
  uint32_t state = 7;
  for (double& value : values) {
    state = state * 1664525 + 1013904223;
    value = static_cast<int>((state >> 8) % (2 * range + 1)) - range;
  }
  return values;
}

void check_running_sum(const Device& device, const Shape& shape) {
  Values expected = whole_values(shape.numel(), 9);
  const Tensor x =
      view::to_device(view::contiguous(Tensor::from(expected, shape), DType::f32), device);
  for (int64_t i = 0; i < shape.numel(); ++i) {
    if (i / shape[2] % shape[1] > 0) expected[i] += expected[i - shape[2]];
  }
  const Tensor out = Tensor::empty(shape, DType::f32, device);
  device.backend().scan({Running::sum, x, out});
  EXPECT_TRUE(values_of(out) == expected) << to_string(shape);
}

void check_stable_sort(const Device& device, int64_t rows, int64_t n, bool descending) {
  Values values = whole_values(rows * n, 3000);
  for (size_t i = 0; i < values.size(); i += 97) values[i] = i % 2 == 0 ? -0.0 : -not_a_number;
  const Tensor x =
      view::to_device(view::contiguous(Tensor::from(values, {rows, n}), DType::f32), device);
  const SortArgs args = {x, Tensor::empty(x.shape(), DType::f32, device),
                         Tensor::empty(x.shape(), DType::i32, device), descending};
  device.backend().sort(args);

  const auto key = [](double value) { return std::isnan(value) ? inf : value; };
  Values order(values.size());
  for (int64_t start = 0; start < rows * n; start += n) {
    std::iota(&order[start], &order[start] + n, 0);
    std::stable_sort(&order[start], &order[start] + n, [&](int64_t a, int64_t b) {
      return key(values[start + (descending ? b : a)]) < key(values[start + (descending ? a : b)]);
    });
  }
  ASSERT_TRUE(values_of(args.indices) == order) << rows << " rows of " << n;
  const Values sorted = values_of(args.values);
  for (int64_t i = 0; i < rows * n; ++i) {
    ASSERT_EQ(key(sorted[i]), key(values[i / n * n + static_cast<int64_t>(order[i])]));
  }
}

TEST_P(Ordering, RunningSums) {
  for (const Shape& shape : {Shape{300, 7, 1}, {3, 129, 2}, {2, 70001, 1}, {2, 301, 21}}) {
    check_running_sum(device(), shape);
  }
}

TEST_P(Ordering, SortsStably) {
  check_stable_sort(device(), 700, 3, false);
  check_stable_sort(device(), 19, 201, true);
  check_stable_sort(device(), 3, 1000, true);
  check_stable_sort(device(), 3, 1025, false);
  check_stable_sort(device(), 2, 9001, true);
}

TEST_P(Ordering, RowsLargerThanABinding) {
  if (GetParam() != "baseline") return;
  const Device small = Device::gpu({.profile = GpuProfile::baseline, .max_binding_bytes = 1 << 16});
  check_running_sum(small, {2, 40001, 1});
  check_running_sum(small, {1, 901, 50});
  check_stable_sort(small, 2, 35001, false);
}

TEST(CpuSort, SharesALongRowAmongThreads) {
  const int threads = cpu_threads();
  set_cpu_threads(4);
  check_stable_sort(Device::cpu(), 1, 270000, true);
  set_cpu_threads(threads);
}

}  // namespace
}  // namespace weft::test

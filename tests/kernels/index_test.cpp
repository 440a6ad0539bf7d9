// The indexing kernels in every GPU form, and cut to small bindings. The CPU's, which the Python
// suite holds against NumPy, are the reference. Values are whole numbers, so that sums are exact.
#include <functional>

#include "kernels/fixture.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/index.h"
#include "weft/ops/layout.h"
#include "weft/ops/mask.h"
#include "weft/ops/order.h"
#include "weft/ops/search.h"

namespace weft::test {
namespace {

using IndexInputs = std::vector<Tensor>;

/// From `least` to below `limit`.
Tensor drawn_integers(const Shape& shape, int32_t least, int32_t limit, DType dtype = DType::i32) {
  std::vector<int32_t> values(shape.numel());
  auto state = static_cast<uint32_t>(shape.numel() + limit);
  for (int32_t& value : values) {
    state = state * 1664525 + 1013904223;
    value = least + static_cast<int32_t>((state >> 8) % (limit - least));
  }
  return cast(Tensor::from(values, shape), dtype);
}

Tensor drawn_data(const Shape& shape, DType dtype = DType::f32) {
  return drawn_integers(shape, -50, 50, dtype);
}

void expect_as_on_cpu(const Device& device, const char* what, const IndexInputs& inputs,
                      const std::function<Tensor(const IndexInputs&)>& op) {
  IndexInputs moved;
  for (const Tensor& input : inputs) moved.push_back(to(input, device));
  EXPECT_TRUE(op(moved).to_vector<double>() == op(inputs).to_vector<double>()) << what;
}

/// Vectors have n elements, and tables about as many.
void check_indexing(const Device& device, int32_t n) {
  const int32_t rows = n / 25;
  const Tensor data = drawn_data({n});
  const Tensor places = drawn_integers({n}, -n, n);
  const Tensor table = drawn_data({rows, 25});
  const Tensor row_numbers = drawn_integers({rows}, 0, rows);

  expect_as_on_cpu(device, "take", {data, places}, [](auto& x) { return take(x[0], x[1]); });
  expect_as_on_cpu(device, "rows", {table, row_numbers},
                   [](auto& x) { return take(x[0], x[1], 0); });
  expect_as_on_cpu(device, "scatter", {data, places},
                   [](auto& x) { return scatter(x[0], 0, x[1], -x[0]); });
  expect_as_on_cpu(device, "index_add", {table, row_numbers},
                   [](auto& x) { return index_add(x[0], 0, x[1], x[0]); });
  expect_as_on_cpu(device, "along rows", {table, drawn_integers(table.shape(), 0, 25)},
                   [](auto& x) { return scatter_reduce(x[0], 1, x[1], -x[0], Combine::max); });
  const Tensor crowded = drawn_integers({n}, -1, 4);
  expect_as_on_cpu(device, "long runs", {crowded, data},
                   [](auto& x) { return count_bins(x[0], 3, x[1]); });
  expect_as_on_cpu(device, "tally", {crowded}, [](auto& x) { return count_bins(x[0], 3); });
  expect_as_on_cpu(device, "many bins", {places}, [n](auto& x) { return count_bins(x[0], n); });
  expect_as_on_cpu(device, "argwhere", {drawn_integers({rows, 51}, 0, 2, DType::boolean)},
                   [](auto& x) { return argwhere(x[0]); });
  expect_as_on_cpu(device, "searchsorted", {sort(data), drawn_integers({n}, -60, 60, DType::f32)},
                   [](auto& x) { return searchsorted(x[0], x[1], Side::right); });
}

class Indexing : public KernelTest {};
WEFT_ON_EVERY_GPU(Indexing);

TEST_P(Indexing, MatchesTheCpu) { check_indexing(device(), 5003); }

TEST_P(Indexing, OperandsLargerThanABinding) {
  if (GetParam() != "baseline") return;
  check_indexing(Device::gpu({.profile = GpuProfile::baseline, .max_binding_bytes = 1 << 16}),
                 35003);
}

TEST_P(Indexing, ClampsWhatTheHostCannotSee) {
  const Tensor x = tensor({10, 20, 30}, {3});
  const Tensor far = ints({-100, 1, 100}, {3}) * 1;
  EXPECT_EQ(values_of(take(x, far)), (Values{10, 20, 30}));
  EXPECT_EQ(values_of(index_add(x, 0, far, 1)), (Values{11, 21, 31}));
  EXPECT_TRUE(throws<IndexError>([&] { check_index_range(far, 3); }, "-100"));
}

}  // namespace
}  // namespace weft::test

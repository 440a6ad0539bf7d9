// Sparse products in every kernel form and past the size of a binding, and solvers' statuses.
#include "weft/sci/sparse.h"

#include <random>

#include "support/devices.h"
#include "support/tensors.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"
#include "weft/sci/solvers.h"
#include "weft/sci/two_four.h"

namespace weft::test {
namespace {

/// Small whole numbers, whose sums are exact in any order.
Tensor whole_numbers(const Shape& shape, uint32_t seed) {
  return floor(random_tensor(shape, seed));
}

/// Mostly short rows, a stretch of empty ones, and one of `longest` entries.
sparse::Matrix skewed_matrix(int32_t rows, int32_t columns, int32_t longest) {
  std::mt19937 random(0);
  std::vector<int32_t> indptr = {0}, indices;
  for (int32_t row = 0; row < rows; ++row) {
    const auto length = row == 7 ? longest : row > rows / 8 && row < rows - 50 ? 0 : random() % 9;
    for (size_t i = 0; i < length; ++i) indices.push_back(static_cast<int32_t>(random() % columns));
    indptr.push_back(static_cast<int32_t>(indices.size()));
  }
  const int64_t count = std::ssize(indices);
  return sparse::Matrix::csr(whole_numbers({count}, 1), Tensor::from(indices, {count}),
                             Tensor::from(indptr, {rows + 1}), {rows, columns});
}

void expect_products_as_on_cpu(const sparse::Matrix& a, const Device& device,
                               std::initializer_list<int64_t> widths) {
  const sparse::Matrix moved = to(a, device);
  for (const int64_t width : widths) {
    const Tensor x = whole_numbers({a.columns(), width}, 2);
    EXPECT_TRUE(is_close(matmul(moved, to(x, device)), matmul(a, x), 0)) << width;
  }
}

void expect_two_four_as_dense(const Device& device, int64_t m, int64_t k, int64_t n) {
  const Tensor dense = whole_numbers({m, k}, 3), x = whole_numbers({k, n}, 4);
  const sparse::TwoFourMatrix a = sparse::compress_2_4(dense);
  const sparse::TwoFourMatrix moved(to(a.values(), device), to(a.places(), device));
  EXPECT_TRUE(is_close(matmul(moved, to(x, device)), matmul(to_dense(a), x), 0)) << n;
}

class SparseOnGpu : public DeviceTest {};
WEFT_ON_EVERY_GPU(SparseOnGpu);

TEST_P(SparseOnGpu, MultipliesAsTheCpuDoes) {
  expect_products_as_on_cpu(skewed_matrix(3000, 100, 70000), device(), {1, 6});
  expect_two_four_as_dense(device(), 9, 300, 1);
  expect_two_four_as_dense(device(), 70, 36, 68);
}

TEST(Sparse, SplitsOperandsThatNoBindingHolds) {
  if (gpu_forms().empty()) return;
  const Device device = Device::gpu({.max_binding_bytes = 65536});
  const sparse::Matrix a = skewed_matrix(20000, 17000, 40000);
  expect_products_as_on_cpu(a, device, {1, 6});
  expect_products_as_on_cpu(transpose(a), device, {1});
  expect_products_as_on_cpu(skewed_matrix(300, 40, 500), device, {150});
  expect_two_four_as_dense(device, 9, 20000, 1);
  expect_two_four_as_dense(device, 300, 400, 68);
}

TEST(Sparse, GivesOneResultOnAnyNumberOfThreads) {
  const sparse::Matrix pattern = skewed_matrix(3000, 100, 200000);
  const sparse::Matrix a = pattern.with_values(random_tensor({pattern.nnz()}, 5));
  const Tensor x = random_tensor({100}, 6);
  set_cpu_threads(3);
  const Tensor shared = matmul(a, x);
  set_cpu_threads(1);
  EXPECT_TRUE(is_close(matmul(a, x), shared, 0));
  set_cpu_threads(0);
}

TEST(Solvers, ReadTheGpuOnlyNowAndThen) {
  if (gpu_forms().empty()) return;
  const Device device = device_for(gpu_forms().front());
  const Tensor side = full({1}, -1, DType::f32, device);
  const sparse::Matrix a = sparse::diags({side, side * -2, side}, {-1, 0, 1}, {200, 200});
  const Tensor b = random_tensor({200}, 7, device);
  matmul(a, b);
  const uint64_t before = device.counters().bytes_downloaded;
  const sparse::SolverResult result = sparse::cg(a, b, {.max_iterations = 40});
  EXPECT_EQ(result.status, sparse::SolverStatus::iteration_limit);
  EXPECT_EQ(result.iterations, 40);
  EXPECT_LT(device.counters().bytes_downloaded - before, 40 * sizeof(float));
  EXPECT_TRUE(sparse::lgmres(a, b, {.rtol = 0.3}).converged());
}

}  // namespace
}  // namespace weft::test

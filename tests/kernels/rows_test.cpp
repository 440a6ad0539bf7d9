#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

class Rows : public KernelTest {
 protected:
  static void check_gather(const Tensor& table, const Values& ids, const Tensor& addend,
                           DType dtype) {
    SCOPED_TRACE(message("{}, strides {}", describe(table), table.strides()));
    const int64_t count = std::ssize(ids);
    const int64_t n = table.size(1);
    const Values all = values_of(table);
    Values expected = addend.defined() ? values_of(addend) : Values(count * n);
    for (int64_t i = 0; i < count * n; ++i) {
      expected[i] += all[std::clamp<int64_t>(ids[i / n], 0, table.size(0) - 1) * n + i % n];
    }
    const Tensor out = output({count, n}, dtype, offset);
    backend().gather_rows({table, ints(ids, {count}), addend, out});
    EXPECT_TRUE(matches(out, expected, addend.defined() ? tolerance_of(dtype) : 0));
  }

  static void check_scatter(const Tensor& rows, const Values& ids, const Tensor& table) {
    SCOPED_TRACE(message("{} into {}", describe(rows), describe(table)));
    const int64_t n = table.size(1);
    const Values added = values_of(rows);
    Values expected = values_of(table);
    for (int64_t i = 0; i < rows.numel(); ++i) {
      const auto id = static_cast<int64_t>(ids[i / n]);
      if (id >= 0 && id < table.size(0)) expected[id * n + i % n] += added[i];
    }
    backend().scatter_add_rows({rows, ints(ids, {rows.size(0)}), table});
    EXPECT_TRUE(matches(table, expected, 3 * tolerance_of(table.dtype())));
  }
};
WEFT_ON_EVERY_DEVICE(Rows);

TEST_P(Rows, GatherClampsAndAdds) {
  const Values ids = {3, 0, 10, 3, -1, 11, 2e9};
  for (const DType dtype : float_dtypes()) {
    for (const int64_t n : {1, 37, 264}) {
      check_gather(input({11, n}, dtype, transposed), ids, {}, dtype);
      check_gather(input({11, n}, dtype), ids, input({7, n}, f32, padded), compute_dtype(dtype));
    }
  }
}

TEST_P(Rows, GatherKeepsIntegers) {
  check_gather(ints({16777217, -5, 2147483647, 4}, {2, 2}), {1, 0, 1}, {}, i32);
  check_gather(tensor({1, 2, 3, 253, 254, 255}, {2, 3}, u8), {1, 0, 1}, {}, u8);
}

TEST_P(Rows, ScatterSumsRepeatsAndSkipsStrangers) {
  const Values ids = {1, 1, 3, 1, -1, 5, 0};
  for (const DType dtype : float_dtypes()) {
    for (const int64_t n : {1, 37, 264}) {
      check_scatter(input({7, n}, dtype, padded), ids, input({5, n}, dtype, offset));
    }
  }
  check_scatter(input({7, 8}, f16, transposed), ids, input({5, 8}));
}

TEST_P(Rows, ScatterManyRows) {
  Values ids(1100);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = i * i % 67;
  check_scatter(input({1100, 40}), ids, input({70, 40}));
}

}  // namespace
}  // namespace weft::test

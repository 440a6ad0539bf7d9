// The kernel suite calls each Backend method directly on every device, and compares it with plain
// loops in double precision.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/backend.h"
#include "core/fail.h"
#include "core/philox.h"
#include "core/view.h"
#include "support/devices.h"
#include "support/tensors.h"

namespace weft::test {

using Values = std::vector<double>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// How a tensor lies in its storage. The rest of the storage holds a marker (NaN, for floats), so
/// that reading or writing outside the view shows.
enum class Layout {
  dense,
  offset,      // contiguous, from an odd element
  padded,      // from an odd element, with gaps between rows
  aligned,     // the same, with an offset and gaps of 8 elements
  transposed,  // the last two axes are stored in the other order
  spaced,      // every second element
};
std::string to_string(Layout layout);

/// Row-major, read without running any kernel on the tensor's device. Empty if it is undefined.
Values values_of(const Tensor& x);

/// is_close, and the storage around the view still holds its markers.
testing::AssertionResult matches(const Tensor& actual, const Values& expected, double tolerance);

/// What rounding a short computation to this dtype may cost.
double tolerance_of(DType dtype);

double log_sum_exp(const Values& x);
/// Zeros for a row of nothing but -inf.
Values softmax_of(const Values& x);
Values row_of(const Values& x, int64_t row, int64_t n);
/// The norm of each row of n values.
Values norm_of(const Values& x, int64_t n, const RowNorm& norm);
/// 0 or 1 / (1 - rate).
double dropout_factor(const PhiloxWords& key, double rate, int64_t row, int64_t index);

class KernelTest : public DeviceTest {
 protected:
  static Backend& backend() { return device().backend(); }
  /// f32, f16 and bf16, and f64 on the CPU.
  static std::vector<DType> float_dtypes();

  static Tensor tensor(const Values& values, const Shape& shape, DType dtype = DType::f32,
                       Layout layout = Layout::dense);
  static Tensor ints(const Values& values, const Shape& shape) {
    return tensor(values, shape, DType::i32);
  }
  static Tensor key_tensor(const PhiloxWords& key) {
    return tensor(Values(key.begin(), key.end()), {4}, DType::u32);
  }
  /// Full of markers.
  static Tensor output(const Shape& shape, DType dtype = DType::f32, Layout layout = Layout::dense);
  /// Seeded N(0, 1) values times `scale`, new on each call.
  Tensor input(const Shape& shape, DType dtype = DType::f32, Layout layout = Layout::dense,
               double scale = 1);

 private:
  uint32_t seed_ = 0;
};

}  // namespace weft::test

// Looking values up, counting them and finding the distinct ones. Values are ordered as `sort`
// orders them: NaN is the largest, and -0 equals 0. Positions and counts are i32.
#pragma once

#include <cstdint>

#include "weft/tensor.h"

namespace weft {

/// Where a value goes among its equals.
enum class Side { left, right };

/// The places at which `values` would keep `sorted` in ascending order. `sorted` is a vector, with
/// values of any shape, or a batch (…, n) with values (…, m). If it is not sorted, `sorter` holds
/// the indices that sort it. The two dtypes promote.
Tensor searchsorted(const Tensor& sorted, const Tensor& values, Side side = Side::left,
                    const Tensor& sorter = {});
/// The i for which bins[i - 1] <= x < bins[i], or with `right`, bins[i - 1] < x <= bins[i]. The
/// bins rise or fall; they are read on the host to tell which.
Tensor digitize(const Tensor& x, const Tensor& bins, bool right = false);
/// Whether each element equals one of `candidates`. NaN equals nothing.
Tensor isin(const Tensor& x, const Tensor& candidates);

/// How often each number from 0 up occurs in a vector of integers, or the sum of its weights. The
/// length is the largest number plus one, and at least `min_length`, so it waits for a GPU.
Tensor bincount(const Tensor& x, const Tensor& weights = {}, int64_t min_length = 0);
/// The same for the numbers from 0 to length - 1, ignoring all others. It does not wait.
Tensor count_bins(const Tensor& x, int64_t length, const Tensor& weights = {});

struct Unique {
  Tensor values;   ///< in ascending order
  Tensor indices;  ///< the first place of each value
  Tensor inverse;  ///< for each element of x, and in its shape, the place of its value
  Tensor counts;
};

/// The distinct elements, in ascending order. NaNs count as one value. These wait for a GPU.
Tensor unique(const Tensor& x, bool equal_nan = true);
Unique unique_all(const Tensor& x, bool equal_nan = true);
/// The distinct entries of an axis, in lexicographic order. `inverse` is a vector.
Unique unique_along(const Tensor& x, int axis);

}  // namespace weft

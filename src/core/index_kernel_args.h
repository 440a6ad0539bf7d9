// What the kernels for indexing and searching compute, on the terms of kernel_args.h.
#pragma once

#include "weft/combine.h"
#include "weft/tensor.h"

namespace weft {

/// Elements that indices choose: at each position, the one that lies index · stride elements after
/// that of `first`. A negative index has `size` added, and the result is clamped below `size`.
struct IndexedElements {
  Tensor first;    // the elements that index 0 chooses, of any plain dtype
  Tensor indices;  // i32, of the same shape
  int64_t size;
  int64_t stride;
};

/// It keeps every bit.
struct GatherArgs {
  IndexedElements source;
  Tensor out;  // of the source's shape and dtype
};

/// Combines values into the destination, in place. Combine::replace keeps every bit, and the last
/// value in row-major order wins. The others need a dtype that is its own compute_dtype, and real.
/// Two positions can choose one element only if they differ along axes where `first` has stride 0.
struct ScatterArgs {
  Combine combine;  // not the mean
  IndexedElements destination;
  Tensor values;               // of the destination's shape and dtype
  bool distinct = false;       // no element is chosen twice
  bool skips_outside = false;  // an index that is negative or reaches `size` chooses nothing
};

/// Lists the coordinates of the true elements, in row-major order.
struct CompactArgs {
  Tensor mask;  // boolean and contiguous, with at least one axis; its count of elements fits i32
  Tensor out;   // (the mask's rank, its count of true elements) i32
};

/// Counts the entries of a sorted row that are below each value. NaN is the largest value.
struct SearchSortedArgs {
  Tensor sorted;       // (rows, n), real, of a dtype that is its own compute_dtype
  Tensor values;       // (rows, m), of the same dtype
  bool counts_equals;  // and those that equal it
  Tensor out;          // (rows, m) i32
};

}  // namespace weft

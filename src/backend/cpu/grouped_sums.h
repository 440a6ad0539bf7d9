#pragma once

#include "backend/cpu/block.h"

namespace weft::cpu {

/// out (m, n) = the sum over all `rows` of what add(begin, end, sums) adds to a Block of that
/// shape. Each group of rows has its own sums, whatever thread runs it.
template <class T, class Add>
void sum_in_groups(int64_t rows, const Tensor& out, const Add& add) {
  const int64_t m = out.size(0), n = out.size(1);
  const int64_t group_rows = std::max<int64_t>(32, ceil_div(rows, 64));
  const int64_t groups = ceil_div(rows, group_rows);
  const Block<T> partials(groups * m, n);
  parallel_for(groups, [&](int64_t group) {
    const Block<T> sums(m, n);
    sums.clear(m);
    add(group * group_rows, std::min(rows, (group + 1) * group_rows), sums);
    std::copy_n(sums.row(0), m * sums.stride(), partials.row(group * m));
  });
  for (int64_t i = m; i < groups * m; ++i) {
    T* const total = partials.row(i % m);
    primitives<T>().apply(Formula::add, total, partials.row(i), total, n);
  }
  partials.unpack(m, n, matrix_of(out));
}

}  // namespace weft::cpu

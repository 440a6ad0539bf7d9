#include "train/fit_data.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/fail.h"
#include "core/storage.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"

namespace weft::fitting {

Tensor on_host(std::string_view where, std::string_view name, const Tensor& x) {
  if (!x.defined() || x.rank() == 0 || x.numel() == 0) {
    fail<ShapeError>(where, "the {} hold no example: {}", name, describe(x));
  }
  Tensor host = contiguous(to(detach(x), Device::cpu()));
  if (is_integer(x.dtype()) &&
      (min(host).item<double>() < INT32_MIN || max(host).item<double>() > INT32_MAX)) {
    fail<ArgumentError>(where, "the {} hold an integer outside the range of i32", name);
  }
  return host;
}

Examples on_host(std::string_view where, const Examples& examples) {
  Examples host{on_host(where, "inputs", examples.inputs),
                on_host(where, "targets", examples.targets)};
  if (host.inputs.size(0) != host.targets.size(0)) {
    fail<ShapeError>(where, "there are {} inputs but {} targets", host.inputs.size(0),
                     host.targets.size(0));
  }
  return host;
}

Tensor take_rows(const Tensor& x, std::span<const int64_t> rows) {
  Shape shape = x.shape();
  shape[0] = std::ssize(rows);
  const Tensor taken = Tensor::empty(shape, x.dtype());
  const size_t row_bytes = byte_size(x.dtype(), x.numel() / x.size(0));
  for (size_t i = 0; i < rows.size(); ++i) {
    std::memcpy(host_pointer(taken) + i * row_bytes, host_pointer(x) + rows[i] * row_bytes,
                row_bytes);
  }
  return is_integer(x.dtype()) ? cast(taken, DType::i32) : taken;
}

Examples take_rows(const Examples& examples, std::span<const int64_t> rows, const Device& device) {
  return {to(take_rows(examples.inputs, rows), device),
          to(take_rows(examples.targets, rows), device)};
}

std::vector<int64_t> extreme_rows(const Examples& examples) {
  std::vector<int64_t> rows = {0};
  for (const Tensor& x : {examples.inputs, examples.targets}) {
    if (!is_integer(x.dtype())) continue;
    const Tensor table = reshape(x, {x.size(0), -1});
    rows.push_back(argmin(min(table, 1)).item<int64_t>());
    rows.push_back(argmax(max(table, 1)).item<int64_t>());
  }
  return rows;
}

std::vector<int64_t> all_rows(int64_t count) {
  std::vector<int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::vector<std::span<const int64_t>> batches_of(std::span<const int64_t> rows,
                                                 int64_t batch_size) {
  if (batch_size < 1) fail<ArgumentError>("fit", "batch_size must be positive, not {}", batch_size);
  std::vector<std::span<const int64_t>> batches;
  while (!rows.empty()) {
    batches.push_back(rows.first(std::min<uint64_t>(rows.size(), batch_size)));
    rows = rows.subspan(batches.back().size());
  }
  return batches;
}

}  // namespace weft::fitting

// The examples of `fit` on the host, and batches of them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "weft/train/fit.h"

namespace weft::fitting {

/// x on the CPU, contiguous and outside any graph. Throws unless it has an example.
Tensor on_host(std::string_view where, std::string_view name, const Tensor& x);
/// The same for both tensors, which must count the same examples.
Examples on_host(std::string_view where, const Examples& examples);

/// The given rows of a host tensor, with integers as i32.
Tensor take_rows(const Tensor& x, std::span<const int64_t> rows);
/// The same for both tensors, on a device.
Examples take_rows(const Examples& examples, std::span<const int64_t> rows, const Device& device);

/// The rows that hold the least and the greatest element of each integer tensor, and row 0.
std::vector<int64_t> extreme_rows(const Examples& examples);

/// 0 to count - 1.
std::vector<int64_t> all_rows(int64_t count);
/// Runs of `batch_size` rows; the last may be shorter.
std::vector<std::span<const int64_t>> batches_of(std::span<const int64_t> rows, int64_t batch_size);

}  // namespace weft::fitting

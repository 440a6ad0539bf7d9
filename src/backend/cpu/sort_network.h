// Sorts many short rows at once, one in each lane of a vector.
#pragma once

#include <cstdint>

namespace weft::cpu {

/// How many rows go side by side.
constexpr int64_t network_rows = 16;
constexpr int64_t longest_network_row = 256;

/// Entry i of row r is records[i * network_rows + r].
void sort_side_by_side(uint32_t* records, int64_t n);
void sort_side_by_side(uint64_t* records, int64_t n);

}  // namespace weft::cpu

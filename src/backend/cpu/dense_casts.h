// Vector loops for the commonest conversions of convert.h, between dense arrays.
#pragma once

#include <cstdint>

#include "weft/dtype.h"

namespace weft::cpu {

/// Converts the elements that fill whole vectors, and returns how many those are.
using DenseCast = int64_t (*)(const void* source, int64_t count, void* destination);

/// Null for most pairs.
DenseCast dense_cast(DType from, DType to);

}  // namespace weft::cpu

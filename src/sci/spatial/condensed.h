#pragma once

#include <cstdint>
#include <functional>

#include "weft/tensor.h"

namespace weft::spatial {

/// The condensed form of matrices (…, n, n) that never exist whole. strip(top, bottom) gives those
/// rows, from column top + 1 on.
Tensor condense_strips(int64_t n, const std::function<Tensor(int64_t top, int64_t bottom)>& strip);

}  // namespace weft::spatial

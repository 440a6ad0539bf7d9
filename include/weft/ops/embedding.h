#pragma once

#include <optional>

#include "weft/tensor.h"

namespace weft {

struct EmbeddingOptions {
  Tensor residual;  ///< added to the rows; broadcasts to the result's shape
  /// The result's dtype. Default: the residual's, else the table's (f32 if that is quantized).
  std::optional<DType> dtype;
};

/// The rows of table (V, C) that integer ids (…) name, as (…, C). The ids may be on the CPU or on
/// the table's device. One outside the table throws IndexError, unless a GPU computed it: checking
/// would then mean waiting, so it is clamped.
Tensor embedding(const Tensor& table, const Tensor& ids, const EmbeddingOptions& options = {});

}  // namespace weft

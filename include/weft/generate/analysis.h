#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "weft/models/transformer.h"

namespace weft {

/// What a model makes of T tokens. The tensors are on its device, and f32 but for the ids.
struct Analysis {
  Tensor surprisals;              ///< (T - 1): -log p in nats of each token but the first
  Tensor next_ids;                ///< (T, K): after each token, the likeliest ones, from the top
  Tensor next_probabilities;      ///< (T, K)
  std::vector<Tensor> attention;  ///< (H, T, T) for each block, with a row for each query
};

/// Starts one pass over `ids`, and waits for nothing. K is `top`, or the size of the vocabulary if
/// that is less. Throws an InputError if there are no ids or more than the model's context.
Analysis analyze(const Transformer& model, std::span<const int32_t> ids, int64_t top = 10);

}  // namespace weft

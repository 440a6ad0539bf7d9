#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/io/safetensors.h"

namespace weft {

struct ModelSummary {
  std::string architecture;  ///< config.json's model_type; empty if there is none
  /// Counts tied weights once, and leaves out saved masks and other buffers.
  int64_t parameters = 0;
  DType dtype = DType::f32;         ///< of most parameters
  uint64_t bytes = 0;               ///< of all the tensors
  std::vector<TensorInfo> tensors;  ///< all that are stored, buffers too
};

/// Reads config.json and the headers of the weights, but no weights.
ModelSummary summarize_model(const ModelFiles& files);

}  // namespace weft

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "weft/io/gguf_metadata.h"
#include "weft/io/model_files.h"
#include "weft/shape.h"

namespace weft {

/// Types are given by name, since a GGUF file may hold one that has no DType.
struct TensorSummary {
  std::string name;
  std::string dtype;
  Shape shape;
};

struct ModelSummary {
  /// config.json's model_type, or GGUF's general.architecture; empty if there is none.
  std::string architecture;
  /// Counts tied weights once, and leaves out saved masks and other buffers.
  int64_t parameters = 0;
  std::string dtype = "f32";           ///< of most parameters
  uint64_t bytes = 0;                  ///< of all the tensors
  std::vector<TensorSummary> tensors;  ///< all that are stored, buffers too
  GgufMetadata metadata;               ///< empty unless the model is a GGUF file
};

/// Reads config.json and the headers of the weights, but no weights.
ModelSummary summarize_model(const ModelFiles& files);

}  // namespace weft

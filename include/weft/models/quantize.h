#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "weft/io/safetensors.h"

namespace weft {

struct QuantizeOptions {
  /// Of the matrices: f32, f16, bf16, or a type that can_quantize(). A matrix whose rows do not
  /// divide into its blocks takes a wider type. Gains, biases and position tables are f32.
  DType dtype = DType::q8_0;
  /// Of the head, and so of a tied embedding. Default: `dtype`, but no narrower than q6_k.
  std::optional<DType> head_dtype;
  /// An exception from it stops the work, and leaves no file.
  std::function<void(int64_t elements_done, int64_t elements)> on_progress;
};

struct QuantizeResult {
  std::vector<TensorInfo> tensors;  ///< as written
  int64_t parameters = 0;
  int64_t widened = 0;       ///< the matrices that took a wider type
  uint64_t input_bytes = 0;  ///< of the tensors that were read
  uint64_t file_bytes = 0;
};

/// Writes a model from a folder or a GGUF file as one GGUF file that llama.cpp runs too, with its
/// tokenizer and chat template. It holds a few megabytes of weights at a time, and a failure leaves
/// an old file at `path` whole. `path` must end in ".gguf", and not be the model's own file.
QuantizeResult quantize_model(const ModelFiles& files, const std::filesystem::path& path,
                              const QuantizeOptions& options = {});

}  // namespace weft

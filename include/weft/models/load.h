#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "weft/models/transformer.h"

namespace weft {

class ModelFiles;

struct LoadOptions {
  Device device = Device::cpu();
  /// Of the matrices: f32, f16 or bf16. By default bf16 and quantized ones stay as they are, and
  /// the rest become f16. A matrix with a value outside f16's range never becomes f16. Gains and
  /// biases are f32.
  std::optional<DType> dtype;
};

/// The model that config.json or a GGUF file describes, frozen and in eval mode. Throws
/// NotFoundError, FormatError, or UnsupportedError for an architecture or a setting that Weft
/// lacks.
std::unique_ptr<Transformer> load_model(const ModelFiles& files, const LoadOptions& options = {});
/// The same for a folder, a GGUF file or a hub name; see resolve_model().
std::unique_ptr<Transformer> load_model(std::string_view model, const LoadOptions& options = {});

}  // namespace weft

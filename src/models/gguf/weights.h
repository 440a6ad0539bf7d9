#pragma once

#include "models/gguf/layout.h"
#include "models/weights.h"
#include "weft/io/gguf.h"

namespace weft::gguf {

/// A GGUF file's tensors under transformers' names and in its order of rows.
class Weights final : public StoredWeights {
 public:
  /// `config` is read_config()'s. Throws UnsupportedError for a
  /// tensor or a type that Weft does not know.
  Weights(Gguf file, const Json& config, const LoadOptions& options);

 private:
  Tensor read_rows(const TensorInfo& tensor, int64_t first, int64_t count) const override;
  bool keeps_transposes() const override { return false; }
  std::string name_in_file(const std::string& name) const override {
    return layout_.to_gguf(name).value_or(name);
  }

  Gguf file_;
  TensorLayout layout_;
};

}  // namespace weft::gguf

// How every command that runs a model names and loads it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "command.h"
#include "weft/models/transformer.h"
#include "weft/text/tokenizer.h"

namespace weft::cli {

struct LoadedModel {
  /// Throws InputError if the model has none that Weft can read.
  Tokenizer tokenizer() const { return Tokenizer::load(*files); }

  std::shared_ptr<const ModelFiles> files;  ///< with the tokenizer and the chat template
  std::unique_ptr<Transformer> model;
};

class ModelFlags {
 public:
  /// MODEL and the flags that say how to load it. A command whose MODEL is optional gives its help.
  void declare(Flags& flags, const std::optional<std::string>& optional_model_help = std::nullopt);
  /// Opens the device and fetches the model, showing both on standard error.
  LoadedModel load(const Context& context, ModelParts parts = ModelParts::all) const;

  /// MODEL as it was typed.
  const std::string& name() const { return name_; }
  std::optional<DType> dtype() const { return parse_dtype(dtype_); }

 private:
  std::string name_, dtype_;
};

}  // namespace weft::cli
